"""Results as a report may show them: nothing that rests on fewer than 5 patients."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Kind
from engine.data.dataset import Dataset
from engine.data.headcount import Headcount, headcount
from engine.data.neighbours import Booleans
from engine.data.numeric import variables
from engine.methods.correlation import column_pairs
from engine.scores.correlation import CORRELATION, DISTANCE
from engine.scores.effects import EFFECTS
from engine.scores.family import Score
from engine.scores.intervals import INTERVAL_DISTANCE
from engine.scores.prediction import CLASSIFIERS
from engine.scores.privacy import UNIQUE_MATCHES
from engine.scores.registry import FAMILY_OF
from engine.scores.rules import IMPOSSIBLE_ROWS
from engine.study.results import Results
from engine.study.withheld import Withheld
from engine.verdict.thin_pairs import most_rows_of_few, thin_pairs

ROW_COUNT = re.compile(r" \((\d[\d,]*) rows\)")
ON_TRAINING_ROWS_ALONE = {DISTANCE, INTERVAL_DISTANCE, UNIQUE_MATCHES, IMPOSSIBLE_ROWS}


def disclosable(results: Results, dataset: Dataset) -> Results:
    """Withhold what few patients stand behind. They are counted in the rows, so any run will do."""
    if dataset.patients is not None and dataset.test_patients is None:
        from engine.methods.visits import likely_owners

        dataset = replace(dataset, test_patients=likely_owners(dataset, dataset.test))
    schema, pairs, patients = dataset.schema, thin_pairs(dataset), headcount(dataset)
    levels = schema.outcome.classes if schema.outcome else ()
    held = zip(levels, patients.classes, strict=True)
    classes = {level for level, holders in held if holders < FEWEST_PATIENTS}
    shown = zip(variables(schema.correlated), ~pairs.diagonal(), strict=True)
    telling = {variable.column.name for variable, is_shown in shown if is_shown}
    if levels and len(levels) - len(classes) < 2:
        telling.clear()
    withheld = Withheld(
        patients=patients,
        pairs=pairs,
        classes=frozenset(classes),
        predictors=frozenset({column.name for column in schema.predictors} - telling),
        effects=_thin_effects(results, dataset, telling),
        scores=_thin_scores(dataset, patients, pairs),
        fewest_test_rows=most_rows_of_few(dataset.test_owners) + 1,
    )
    most = most_rows_of_few(np.r_[dataset.train_owners, patients.train + dataset.test_owners])
    notes = tuple(_without_small_counts(note, most) for note in schema.notes)
    return replace(results, schema=schema.model_copy(update={"notes": notes}), withheld=withheld)


def _thin_effects(results: Results, dataset: Dataset, telling: set[str]) -> frozenset[str]:
    """A ratio and its interval give away how many patients of each level had the outcome."""
    cells = (results.real, *results.others)
    found = next((one for cell in cells for one in cell.of(EFFECTS) if one.real), None)
    if not (found and found.analysis):
        return frozenset()
    names = found.analysis.names
    outcome = replace(dataset.schema.needed_outcome(), positive=found.event)
    complete = dataset.train[[*names, *outcome.names]].notna().all(axis=1).to_numpy()
    rows, owners = dataset.train[complete], pd.Series(dataset.train_owners[complete])
    sides = outcome.events(rows) if outcome.classes else np.zeros(len(rows))
    thin = set(names) - telling
    for name in names:
        if dataset.schema.column(name).kind in (Kind.BINARY, Kind.NOMINAL):
            holders = owners.groupby([rows[name].cat.codes.to_numpy(), sides]).nunique()
            by_level = holders.unstack(fill_value=0)
            fitted = by_level[by_level.sum(axis=1) >= FEWEST_PATIENTS]
            thin |= {name} if (fitted < FEWEST_PATIENTS).any(axis=None) else set()
    return frozenset(thin)


def _thin_scores(dataset: Dataset, patients: Headcount, pairs: Booleans) -> frozenset[Score]:
    schema, thin = dataset.schema, set()
    if patients.train < FEWEST_PATIENTS:
        return frozenset(FAMILY_OF)
    if 0 < patients.test < FEWEST_PATIENTS:
        thin |= FAMILY_OF.keys() - ON_TRAINING_ROWS_ALONE
    if pairs[column_pairs(schema)].all():
        thin |= set(CORRELATION.scores)
    if schema.outcome and patients.test:
        tested = schema.outcome.holders(dataset.test, dataset.test_owners)
        holders = np.minimum(tested, patients.classes or patients.train)
        if np.count_nonzero(holders >= FEWEST_PATIENTS) < min(len(holders), 2):
            thin |= {score for one in CLASSIFIERS.values() for score in one.scores}
    return frozenset(thin)


def _without_small_counts(note: str, most: int) -> str:
    """A note counts rows, and up to `most` of those could all be a few patients'."""
    return ROW_COUNT.sub(lambda m: m[0] if int(m[1].replace(",", "")) > most else "", note)
