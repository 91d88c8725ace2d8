"""An Excel workbook: the table, and a codebook beside it."""

import io
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import BLANK, Column, Kind
from engine.data.formats.cells import (
    NO_VALUE,
    are_all_gaps,
    as_numbers,
    gap_cells,
    marked_column,
    typed_cells,
)
from engine.data.formats.sheet_rows import cell_ends, text_end, with_rows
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
        ends = []
        for index, (column, typed) in enumerate(zip(columns, cells, strict=True)):
            written, pattern = _ends(table, column, typed, is_own)
            ends.append(written)
            style = book.add_format({"num_format": pattern}) if pattern else None
            width = max(len(column.name), 19 if column.has_time else 10)
            sheet.set_column(index, index, min(width, 40) + 2, style)
            sheet.write(0, index, column.name_as_typed, bold)
        if has_codebook:
            sheet = _sheet(book, CODEBOOK)
            sheet.write_row(0, 0, CODEBOOK_HEADER, bold)
            entries = (entry for column in columns for entry in _entries(column, is_own))
            for line, entry in enumerate(entries, 1):
                sheet.write_row(line, 0, [text or None for text in entry])
            sheet.autofit()
    marked = marked_column(columns)
    ends[marked] = pc.if_else(are_all_gaps(cells), text_end(NO_VALUE), ends[marked])
    return with_rows(file.getvalue(), ends)


def _sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    # Left to itself, `write` turns some text into formulas and links.
    sheet.add_write_handler(str, type(sheet).write_string)
    return sheet


def _ends(
    table: pd.DataFrame, column: Column, cells: pa.Array, is_own: bool
) -> tuple[pa.Array, str]:
    """A column's `cell_ends`, and their number format."""
    pattern, spelling = "", column.spelling
    if column.kind is Kind.DATE:
        pattern = "yyyy-mm-dd hh:mm:ss" if column.has_time else "yyyy-mm-dd"
        if table[column.name].min() < EXCEL_FIRST_DAY:
            cells = cells.cast(pa.string())
    elif isinstance(clock := spelling.notation, Clock) and not (table[column.name] < 0).any():
        pattern = "[h]:mm:ss" if clock.has_seconds else "[h]:mm"
        cells = pa.array(table[column.name] * clock.step / DAY, from_pandas=True)
    ends = cell_ends(cells)
    if not is_own:
        return ends, pattern
    if not column.levels and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        for limit, text in spelling.cells:
            at_limit = cells.to_numpy(zero_copy_only=False) == float(limit)
            ends = pc.if_else(at_limit, text_end(text), ends)
    gaps = gap_cells(cells, column)
    codes = as_numbers(gaps)
    # In a column of dates, a code such as 999 would be shown as one.
    numbers = pa.array(codes, mask=np.isnan(codes) | bool(pattern))
    return pc.coalesce(ends, cell_ends(numbers), cell_ends(gaps)), pattern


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
