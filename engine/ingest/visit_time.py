"""Whether a table holds patients' courses, and the column that says when each visit was."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, PRIVATE, Column, Kind, find_name
from engine.data.courses import NEARLY_ALL, Courses, with_patients
from engine.data.dataset import Schema
from engine.data.formats.statistical import PACKAGES, fit_names
from engine.data.numeric import Floats, Integers
from engine.errors import Refusal
from engine.ingest.choices import NO_VISIT, Choices, ColumnChoice
from engine.ingest.description import Description
from engine.ingest.identifiers.headers import is_only, mentions
from engine.ingest.patients.finder import Patients
from engine.ingest.patients.linking import by_number
from engine.ingest.readers.all_columns import column_names
from engine.ingest.readers.column_reader import ColumnReader
from engine.ingest.readers.raw_table import RawTable, Remark

LEAST_REPEATING = 0.05
"""The share of patients with several rows, under which those are likely slips."""
IN_ORDER = 0.98
FEWEST_STEPS = 20


def courses_in(
    description: Description, columns: Sequence[tuple[Column, Floats]], choices: Choices
) -> tuple[str | None, str | None, tuple[Remark, ...]]:
    """Name the patient's column and the visit time, and say what will be made of them."""
    patients, numbers = description.patients, {c.name: (c, values) for c, values in columns}
    is_named = choices.visit in numbers or (choices.visit or NO_VISIT).lower() != NO_VISIT
    named = (
        (*patients.columns, *patients.identifiers) if patients and _are_courses(patients) else ()
    )
    patient = next((name for name in named if numbers[name][0].kind in PRIVATE), None)
    if patients is None or patient is None:
        if is_named:
            raise Refusal(
                "A visit time needs a column that numbers the patients (--patient), and at least "
                f"{2 * FEWEST_PATIENTS} of them, and one in twenty, with several rows."
            )
        return None, None, ()
    visit = None if choices.visit else _find_visit(columns, patients.numbers)
    if is_named:
        visit = description.find(str(choices.visit), "The visit time").column.name
        _check_visit(*numbers[visit], patients.numbers)
    order = f"visits in order of {visit}" if visit else "rows that have no order in time"
    note = (
        f"Synthetic patients get a new {patient}, and {order}. The visit time (--visit) sets that."
    )
    return patient, visit, (Remark(note),)


def with_its_patients(rows: pd.DataFrame, table: RawTable, schema: Schema) -> pd.DataFrame:
    """Link the rows that were read from another file, if it has the real table's patient column."""
    names = column_names(table)
    format, wanted = table.origin.format, [schema.patient] if schema.patient else []
    wanted += fit_names(wanted, format) if format in PACKAGES else []
    if not (name := next(filter(None, (find_name(one, names) for one in wanted)), None)):
        return rows
    reader = ColumnReader(name, table.columns[names.index(name)], table.lines, ColumnChoice())
    # Only equal values matter here, and either reading of a number or date keeps those.
    return with_patients(rows, by_number(reader.read("point", "day-first").numbers))


def _are_courses(patients: Patients) -> bool:
    """Tell whether enough patients surely have several rows for whole patients to be learnt."""
    repeating = np.bincount(patients.numbers) > 1
    enough = repeating.sum() >= 2 * FEWEST_PATIENTS and repeating.mean() >= LEAST_REPEATING
    return patients.is_sure and bool(enough)


def _find_visit(columns: Sequence[tuple[Column, Floats]], patients: Integers) -> str | None:
    """Find a column that differs between a patient's rows, and is a time by name or by order.

    A time under a name for one comes first, then a date, and last a mere count of the visits.
    """
    order, courses = Courses.sorting(patients, None)
    found = []
    for column, numbers in columns:
        if not _can_order(column) or np.isnan(numbers).mean() > 1 - NEARLY_ALL:
            continue
        values, is_date = numbers[order], column.kind is Kind.DATE
        if pd.DataFrame({0: courses.owners, 1: values}).duplicated().mean() > _most_ties(column):
            continue
        steps = values[courses.later] - values[courses.later - 1]
        rises = (steps > 0).sum() >= max(IN_ORDER * np.sum(np.abs(steps) > 0), FEWEST_STEPS)
        is_time = is_only(column.name, "visit_time", "visit", "filler", "time_unit")
        is_time &= mentions(column.name, "visit_time", "time_unit")
        is_visit = mentions(column.name, "visit", "visit_time")
        # Left and right are in order too, so two labels need a name that says it is time.
        if is_time or is_date or (is_visit and rises) or (rises and not column.is_category):
            counts = np.array_equal(values - values[0], courses.places)
            found.append(
                (is_time and not is_date, is_date, not counts, is_visit, rises, column.name)
            )
    return max(found, key=lambda one: one[:-1])[-1] if found else None


def _check_visit(column: Column, numbers: Floats, patients: Integers) -> None:
    if not _can_order(column):
        raise Refusal(
            f"The visit time must be a number, a date or ordered labels, and {column.name} is "
            f"{'read as ' + column.kind if column.used else 'set aside'}. If it is, set its kind."
        )
    order, courses = Courses.sorting(patients, None)
    if courses.is_fixed(numbers[order]):
        raise Refusal(
            f"{column.name} is the same in all of a patient's rows, so it cannot be the visit "
            f"time. Choose the column that orders the visits, or {NO_VISIT}."
        )


def _can_order(column: Column) -> bool:
    return column.used and column.kind is not Kind.NOMINAL and not column.is_birth_date


def _most_ties(column: Column) -> float:
    """Two eyes at each visit share its time, but a name must then say that it is one."""
    return 0.6 if mentions(column.name, "visit", "visit_time") else 0.05
