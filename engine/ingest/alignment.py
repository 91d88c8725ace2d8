"""Another file's table in the form of an existing schema."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from engine.data.columns import BLANK, FEWEST_PATIENTS, Column, Kind, find_name
from engine.data.dataset import Schema
from engine.data.formats.statistical import PACKAGES, fit_names
from engine.data.numeric import Floats, Integers, from_numbers
from engine.data.spellings import second_name
from engine.errors import Refusal
from engine.ingest.choices import ColumnChoice, FileChoices, Question
from engine.ingest.rare_levels import OTHER, nearest
from engine.ingest.readers.all_columns import column_names, read_columns
from engine.ingest.readers.column_reader import ColumnReader
from engine.ingest.readers.raw_table import RawColumn, RawTable, counted, on_lines
from engine.ingest.readers.spelling import fold
from engine.ingest.readers.values import Form, Values
from engine.ingest.target import cut

MOST_UNKNOWN = 0.05
"""Past this share of rows, unknown labels are another coding and not a few rare levels."""
MOST_POOLED = 0.4
"""The same, for a column that had rare levels itself."""


def conform(
    table: RawTable, schema: Schema, choices: FileChoices, section: str, tell: Callable[[str], None]
) -> pd.DataFrame:
    """Read another file's columns as the schema's, by its own choices, saved under `section`."""
    found = _find_columns(table, schema)
    readers = [
        ColumnReader(c.name, found[c.name], table.lines, _choice(c), c.spelling.notation)
        for c in schema.used
    ]
    for remark in table.remarks:
        tell(f"{table.name}: {remark.note}")
    result = {}
    try:
        for column, values in zip(schema.used, read_columns(table, readers, choices), strict=True):
            for remark in values.remarks:
                tell(f"{table.name}: {remark.note}")
            if column.is_category:
                codes = _codes(
                    column, values, table.lines, lambda note: tell(f"{table.name}: {note}")
                )
                result[column.name] = from_numbers(codes, column)
            elif column.kind is Kind.DATE:
                result[column.name] = from_numbers(
                    values.numbers, column.model_copy(update={"has_time": True})
                )
            else:
                values.check_range()
                # Not rounded: a table made elsewhere is scored as it is.
                result[column.name] = pd.Series(values.numbers)
    except Question as question:
        raise question.about(table.name, section) from None
    except Refusal as refusal:
        refusal.args = (f"In {table.name}: {refusal}",)
        raise
    return pd.DataFrame(result)


def _find_columns(table: RawTable, schema: Schema) -> dict[str, RawColumn]:
    raw = dict(zip(column_names(table), table.columns, strict=True))
    # A name that SPSS, Stata or SAS does not allow is written in a form that it does.
    own = [column.name for column in schema.written]
    format = table.origin.format
    fitted = dict(zip(own, fit_names(own, format), strict=True)) if format in PACKAGES else {}
    # What we write has no name where the user's file had none, and may have lost earlier columns.
    unnamed = (name for name, column in raw.items() if column.header == "")
    found: dict[str, RawColumn] = {}
    for column in schema.used:
        names = (column.name, fitted.get(column.name, column.name))
        there = next(filter(None, (find_name(name, list(raw)) for name in names)), None)
        if there := there or (next(unnamed, None) if column.header == "" else None):
            found[column.name] = raw[there]
            found.setdefault(second_name(column.name), raw[there])
    if absent := [column.name for column in schema.used if column.name not in found]:
        raise Refusal(f"{table.name} lacks these columns of the real table: {', '.join(absent)}.")
    return found


def _choice(column: Column) -> ColumnChoice:
    kind = None if column.threshold is not None else column.kind
    levels = tuple(level for level in column.levels if level != BLANK)
    gaps = (text for text, _ in column.spelling.gaps if text)
    return ColumnChoice(kind=kind, levels=levels, missing=(*column.missing_codes, *gaps))


def _known_labels(column: Column) -> dict[str, int]:
    """Each level's place, by its label or by what the real file has for it."""
    spelling = column.spelling
    cells = dict(spelling.cells)
    labels = dict(spelling.declared.value_labels) if spelling.declared else {}
    return {
        spell(way.get(level, level)): code
        for way in (labels, cells, {})
        for spell in (fold, str)
        for code, level in enumerate(column.levels)
    }


def _codes(column: Column, values: Values, lines: Integers, tell: Callable[[str], None]) -> Floats:
    if column.threshold is not None and values.form is Form.NUMBER:
        if np.isin(values.distinct, (0, 1)).all() and not 0 < column.threshold <= 1:
            raise Refusal(
                f"{column.name} holds only 0 and 1, not the numbers that the threshold cuts."
            )
        return cut(values.numbers, column.threshold)
    known = _known_labels(column)
    recode = [
        known.get(label, known.get(fold(label), -1)) for label in values.spelled(values.distinct)
    ]
    gap = 0 if BLANK in column.levels else np.nan
    codes = np.array([*recode, gap], float)[np.searchsorted(values.distinct, values.numbers)]
    unknown = codes == -1
    if not unknown.any():
        return codes
    into = column.pooled_into
    if fold(into or "") == fold(OTHER):
        allowed = len(values.given) - 1.0
    else:
        allowed = len(codes) * (MOST_POOLED if into or column.rare_as_gaps else MOST_UNKNOWN)
    if unknown.sum() > max(allowed, min(FEWEST_PATIENTS - 1, len(codes) / 4)):
        raise Refusal(
            f"{column.name} has values that are no levels of the real column, on "
            f"{on_lines(lines[unknown])}. Use the real table's labels, or change the column's kind."
        )
    steps = pd.to_numeric(list(column.levels), errors="coerce")
    is_scale = column.kind is Kind.ORDINAL and values.form is Form.NUMBER
    if is_scale and np.isfinite(steps).all() and not column.rare_as_gaps:
        codes[unknown], fate = nearest(values.numbers[unknown], steps), "became the nearest level"
    elif into is not None:
        codes[unknown], fate = column.levels.index(into), f'were pooled into "{into}"'
    else:
        codes[unknown], fate = np.nan, "became gaps"
    tell(f"In {column.name}, unknown levels {fate} ({counted(unknown.sum(), 'rows')}).")
    return codes
