"""Another file's table in the form of an existing schema."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from engine.data.columns import BLANK, FEWEST_PATIENTS, Column, Kind, find_name
from engine.data.dataset import Schema
from engine.data.numeric import Floats, Integers, from_numbers
from engine.errors import Refusal
from engine.ingest.choices import Choices, ColumnChoice
from engine.ingest.rare_levels import OTHER, nearest
from engine.ingest.readers.all_columns import column_names, read_columns
from engine.ingest.readers.column_reader import ColumnReader
from engine.ingest.readers.raw_table import RawTable, counted, on_lines
from engine.ingest.readers.spelling import fold
from engine.ingest.readers.values import Form, Values
from engine.ingest.target import cut

MOST_UNKNOWN = 0.05
"""Past this share of rows, unknown labels are another coding and not a few rare levels."""
MOST_POOLED = 0.4
"""The same, for a column that had rare levels itself."""


def conform(
    table: RawTable, schema: Schema, choices: Choices, tell: Callable[[str], None]
) -> pd.DataFrame:
    names = column_names(table)
    # What we write has no name where the user's file had none, and may have lost earlier columns.
    unnamed = iter(
        [name for name, raw in zip(names, table.columns, strict=True) if raw.header == ""]
    )
    found = {
        c.name: find_name(c.name, names) or (next(unnamed, None) if c.header == "" else None)
        for c in schema.used
    }
    if absent := [name for name, there in found.items() if there is None]:
        raise Refusal(f"{table.name} lacks these columns of the real table: {', '.join(absent)}.")
    raw = dict(zip(names, table.columns, strict=True))
    readers = [
        ColumnReader(c.name, raw[found[c.name] or ""], table.lines, _choice(c)) for c in schema.used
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
                # Not rounded: a table made elsewhere is scored as it is.
                result[column.name] = pd.Series(values.numbers)
    except Refusal as refusal:
        refusal.args = (f"In {table.name}: {refusal}",)
        raise
    return pd.DataFrame(result)


def _choice(column: Column) -> ColumnChoice:
    kind = None if column.threshold is not None else column.kind
    levels = tuple(level for level in column.levels if level != BLANK)
    return ColumnChoice(kind=kind, levels=levels, missing=column.missing_codes)


def _codes(column: Column, values: Values, lines: Integers, tell: Callable[[str], None]) -> Floats:
    if column.threshold is not None and values.form is Form.NUMBER:
        if np.isin(values.distinct, (0, 1)).all() and not 0 < column.threshold <= 1:
            raise Refusal(
                f"{column.name} holds only 0 and 1, not the numbers that the threshold cuts."
            )
        return cut(values.numbers, column.threshold)
    known = {
        spell(level): code for spell in (fold, str) for code, level in enumerate(column.levels)
    }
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
