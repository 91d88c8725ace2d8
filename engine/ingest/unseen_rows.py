"""Test rows from another file: real rows that the maker of a synthetic table never saw."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.data.columns import Kind, find_name
from engine.data.dataset import Dataset
from engine.data.numeric import to_matrix
from engine.errors import Refusal
from engine.ingest.alignment import conform
from engine.ingest.choices import NO_PATIENT, Choices
from engine.ingest.description import Described, Description, describe
from engine.ingest.identifiers.headers import Hint, hint
from engine.ingest.overlap import fixed_columns, repeats_patients, repeats_rows
from engine.ingest.readers.all_columns import column_names
from engine.ingest.readers.files import File, own_choices, read_table
from engine.ingest.readers.raw_table import RawTable, counted
from engine.wording import listed

FEWEST_TEST_PATIENTS = 20
REMEDY = (
    "A score on patients that the maker saw would flatter a copy. Give only rows of patients who "
    "are not in the real table, or give no test rows."
)


def with_unseen_rows(
    dataset: Dataset,
    file: File,
    choices: Choices,
    tell: Callable[[str], None],
    real: Description | None = None,
) -> Dataset:
    """Make all the dataset's rows training rows, and the file's test rows, with their patients.

    Refuses a file of too few patients, or one that overlaps the dataset. A dataset has no
    identifiers, so those are compared only with `real`, the table that it was made of, unsplit.
    """
    own = own_choices(file, choices.unseen)
    table = read_table(file, own)
    test = conform(table, dataset.schema, own, "unseen", tell)
    _check_count(table, len(test))
    found = describe(table, _like(dataset, table, choices))
    _check_count(table, found.patient_count)
    whole = replace(
        dataset.whole(),
        schema=dataset.schema.model_copy(update={"tested_apart": True}),
        test=test,
        test_patients=found.patients.numbers if found.patients else None,
    )
    if repeats_rows(whole):
        raise Refusal(f"{table.name} has rows that are in the real table too. {REMEDY}")
    if real and (name := _shared_identifier(real, found, whole)):
        raise Refusal(
            f"{table.name} has patients of the real table: they have the same {name}. {REMEDY} "
            "If each file was numbered afresh, give this one's patients other numbers."
        )
    if repeats_patients(whole):
        names = listed([column.name for column in fixed_columns(whole)])
        raise Refusal(
            f"{table.name} has patients of the real table: they have the same {names}. {REMEDY}"
        )
    return whole


def _check_count(table: RawTable, patients: int) -> None:
    if patients < FEWEST_TEST_PATIENTS:
        raise Refusal(
            f"{table.name} has {counted(patients, 'patients')}, too few to test on. Give the rows "
            f"of at least {FEWEST_TEST_PATIENTS} patients, or give no test rows."
        )


def _like(dataset: Dataset, table: RawTable, choices: Choices) -> Choices:
    """The choices by which the file is read, and its patients are found, as the real table's."""
    names, linked_by = column_names(table), dataset.schema.linked_by
    patient = NO_PATIENT if (choices.patient or "").lower() == NO_PATIENT else None
    if linked_by and all(find_name(name, names) for name in linked_by):
        patient = ",".join(linked_by)
    columns = {name: c for name, c in choices.columns.items() if find_name(name, names)}
    # Only equal values matter here, and either reading of a number or date keeps those.
    return Choices(
        patient=patient,
        decimal="point",
        date_order="day-first",
        columns=columns,
    )


def _shared_identifier(real: Description, found: Description, whole: Dataset) -> str | None:
    """The name of a patient's number that both tables have for the same people."""
    names = [described.column.name for described in found.columns]
    fixed = fixed_columns(whole)
    for ours in real.columns:
        name = ours.column.name
        numbers_patients = hint(name) is Hint.PATIENT_NUMBER or whole.schema.linked_by == (name,)
        there = find_name(name, names)
        if not (there and numbers_patients and ours.column.kind is Kind.IDENTIFIER):
            continue
        left, right = _first_rows(ours).align(_first_rows(found.find(there, name)), join="inner")
        if left.empty or len(ours.values.distinct) == 1:
            continue
        if fixed:
            steps = to_matrix(whole.train, fixed)[left] - to_matrix(whole.test, fixed)[right]
            if (np.nan_to_num(steps) == 0).all(axis=1).mean() > 0.8:
                return name
        # Two files that both count from 1 share their numbers, and perhaps no patient.
        elif not any(label.lstrip("0") == "1" or label.endswith("001") for label in left.index):
            return name
    return None


def _first_rows(described: Described) -> pd.Series:
    """For each value as it is spelled, the first row that has it."""
    values = described.values
    numbers, rows = np.unique(values.numbers, return_index=True)
    given = ~np.isnan(numbers)
    return pd.Series(rows[given], index=values.spelled(numbers[given]))
