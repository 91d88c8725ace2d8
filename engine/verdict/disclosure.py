"""Results as a report may show them: nothing that rests on fewer than 5 patients."""

import re
from dataclasses import replace

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.headcount import headcount
from engine.data.neighbours import Booleans
from engine.data.numeric import variables
from engine.methods.correlation import column_pairs
from engine.methods.utility import class_patients
from engine.methods.visits import likely_owners
from engine.study.results import Results
from engine.study.withheld import Withheld
from engine.verdict.scoreboard import SCORES
from engine.verdict.thin_pairs import most_rows_of_few, thin_pairs

ROW_COUNT = re.compile(r" \((\d[\d,]*) rows\)")
ON_TRAINING_ROWS_ALONE = {"correlation_distance", "unique_matches", "impossible_rows"}


def disclosable(results: Results, dataset: Dataset) -> Results:
    """Patients are counted in the rows, not in what was stored, so any stored run is covered."""
    if dataset.patients is not None and dataset.test_patients is None:
        dataset = replace(dataset, test_patients=likely_owners(dataset, dataset.test))
    schema, pairs, patients = dataset.schema, thin_pairs(dataset), headcount(dataset)
    levels = schema.column(schema.target).levels if schema.target else ()
    classes = {
        level for level, n in zip(levels, patients.classes, strict=True) if n < FEWEST_PATIENTS
    }
    shown = zip(variables(schema.used), ~pairs.diagonal(), strict=True)
    telling = {variable.column.name for variable, is_shown in shown if is_shown}
    if len(levels) - len(classes) < 2:
        telling.clear()
    withheld = Withheld(
        patients=patients,
        pairs=pairs,
        classes=frozenset(classes),
        predictors=frozenset({column.name for column in schema.predictors} - telling),
        scores=_thin_scores(dataset, pairs),
        fewest_test_rows=most_rows_of_few(dataset.test_owners) + 1,
    )
    most = most_rows_of_few(np.r_[dataset.train_owners, patients.train + dataset.test_owners])
    notes = tuple(_without_small_counts(note, most) for note in schema.notes)
    return replace(results, schema=schema.model_copy(update={"notes": notes}), withheld=withheld)


def _thin_scores(dataset: Dataset, pairs: Booleans) -> frozenset[str]:
    schema, patients, thin = dataset.schema, headcount(dataset), set()
    if patients.train < FEWEST_PATIENTS:
        return frozenset(SCORES)
    if 0 < patients.test < FEWEST_PATIENTS:
        thin |= SCORES.keys() - ON_TRAINING_ROWS_ALONE
    if pairs[column_pairs(schema)].all():
        thin |= {name for name in SCORES if name.startswith(("correlation_", "target_"))}
    if schema.target and patients.test:
        tested = class_patients(dataset.test, dataset.test_owners, schema)
        if np.count_nonzero(np.minimum(tested, patients.classes) >= FEWEST_PATIENTS) < 2:
            thin |= {name for name in SCORES if name.startswith(("f1_", "auc_"))}
    return frozenset(thin)


def _without_small_counts(note: str, most: int) -> str:
    """A note counts rows, and up to `most` of those could all be a few patients'."""
    return ROW_COUNT.sub(lambda count: count[0] * (int(count[1].replace(",", "")) > most), note)
