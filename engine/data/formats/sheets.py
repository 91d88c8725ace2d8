"""An Excel workbook: the table, and a codebook beside it."""

import io
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.data.columns import BLANK, Column, Kind
from engine.data.formats.cells import (
    NO_VALUE,
    are_all_gaps,
    as_numbers,
    gap_cells,
    marked_column,
    typed_cells,
)
from engine.data.notations.compounds import Clock
from engine.data.notations.protocol import DAY
from engine.errors import Refusal

CODEBOOK = "Codebook"
CODEBOOK_HEADER = ("Column", "Label", "Kind", "Unit", "Value", "Meaning", "Code in the real file")
EXCEL_ROWS = 1_048_575
EXCEL_FIRST_DAY = datetime(1900, 3, 1)


def workbook_bytes(
    table: pd.DataFrame, columns: list[Column], *, is_own: bool, has_codebook: bool
) -> bytes:
    """Write a workbook. One that `is_own`, as the real file was one, has its codes and limits."""
    import xlsxwriter

    if len(table) > EXCEL_ROWS:
        raise Refusal(f"A sheet holds {EXCEL_ROWS:,} rows; got {len(table):,}. Write CSV instead.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet, bold = _sheet(book, "Data"), book.add_format({"bold": True})
        cells = [typed_cells(table, column) for column in columns]
        for index, (column, typed) in enumerate(zip(columns, cells, strict=True)):
            values, pattern = _values(table, column, typed, is_own)
            style = book.add_format({"num_format": pattern}) if pattern else None
            width = max(len(column.name), 19 if column.has_time else 10)
            sheet.set_column(index, index, min(width, 40) + 2, style)
            sheet.write(0, index, column.name_as_typed, bold)
            sheet.write_column(1, index, values, style)
        for row in np.flatnonzero(are_all_gaps(cells)):
            sheet.write(row + 1, marked_column(columns), NO_VALUE)
        if has_codebook:
            sheet = _sheet(book, CODEBOOK)
            sheet.write_row(0, 0, CODEBOOK_HEADER, bold)
            entries = (entry for column in columns for entry in _entries(column, is_own))
            for line, entry in enumerate(entries, 1):
                sheet.write_row(line, 0, [text or None for text in entry])
            sheet.autofit()
    return file.getvalue()


def _sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    # Left to itself, `write` turns some text into formulas and links.
    sheet.add_write_handler(str, type(sheet).write_string)
    return sheet


def _values(table: pd.DataFrame, column: Column, cells: pa.Array, is_own: bool) -> tuple[list, str]:
    """A column's cells, and their number format."""
    pattern, spelling = "", column.spelling
    if column.kind is Kind.DATE:
        pattern = "yyyy-mm-dd hh:mm:ss" if column.has_time else "yyyy-mm-dd"
        if table[column.name].min() < EXCEL_FIRST_DAY:
            cells = cells.cast(pa.string())
    elif isinstance(clock := spelling.notation, Clock) and not (table[column.name] < 0).any():
        pattern = "[h]:mm:ss" if clock.has_seconds else "[h]:mm"
        cells = pa.array(table[column.name] * clock.step / DAY, from_pandas=True)
    values = cells.to_pylist()
    if not is_own:
        return values, pattern
    if limits := {} if column.levels else {float(at): text for at, text in spelling.cells}:
        values = [limits.get(value, value) for value in values]
    gaps = gap_cells(cells, column)
    codes = as_numbers(gaps)
    for row in np.flatnonzero(gaps.is_valid()):
        values[row] = gaps[row].as_py() if np.isnan(codes[row]) or pattern else codes[row]
    return values, pattern


def _entries(column: Column, is_own: bool) -> list[tuple[str, ...]]:
    """A row for each level, labelled code and missing code; one for a column without any."""
    spelling = column.spelling
    codes = dict(spelling.cells) if spelling.declared else {}
    meanings = dict(spelling.declared.value_labels) if spelling.declared else {}
    values = []
    for level in column.levels:
        code = codes.get(level, level)
        meaning = meanings.pop(code, "")
        if level != BLANK:
            values.append((level, meaning * (meaning != level), code * (code != level)))
    for code, _ in spelling.gaps:
        if code:
            values.append((code * is_own, meanings.pop(code, "missing"), code * (not is_own)))
    values += [(code, meaning, "") for code, meaning in meanings.items()]
    about = (column.name_as_typed, spelling.label, column.kind.value, spelling.unit)
    return [(*about, *value) for value in values or [("", "", "")]]
