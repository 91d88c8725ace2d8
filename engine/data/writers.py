"""A table as the bytes of a file, with the user's names, order and labels."""

import io
import re
from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import BLANK, Column, Kind
from engine.data.dataset import Schema
from engine.errors import Refusal

NO_VALUE = "NA"
EXCEL_ROWS = 1_048_575
EXCEL_FIRST_DAY = datetime(1900, 3, 1)
# Without leading zeros and within a float's digits, so that writing it as a number loses nothing.
NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", re.ASCII)
FORMULA = re.compile(r"(?![-+/ ]+$|[-+]ve$|[-+]\d*[.,]?\d+$)\s*[-+=@]", re.IGNORECASE)


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"


def format_of(path: Path) -> Format:
    try:
        return Format(path.suffix.lower().removeprefix("."))
    except ValueError:
        raise Refusal(
            f"The file to write must end in .csv, .xlsx or .parquet; got {path.name}."
        ) from None


def table_bytes(table: pd.DataFrame, schema: Schema, format: Format) -> bytes:
    """Write a table as a file. The same table always gives the same bytes."""
    write = {Format.CSV: _csv, Format.XLSX: _xlsx, Format.PARQUET: _parquet}[format]
    return write(table, list(schema.written))


def _csv(table: pd.DataFrame, columns: list[Column]) -> bytes:
    cells = [
        pa.array(_labels(column, _csv_cell), pa.string()).take(_codes(table, column))
        if column.levels
        else typed_cells(table, column).cast(pa.string())
        for column in columns
    ]
    marked = _marked(columns)
    cells[marked] = pc.if_else(_all_gaps(cells), NO_VALUE, cells[marked])
    rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    header = ",".join(_csv_cell(column.name_as_typed) for column in columns)
    text = "\n".join([header, *rows.to_pylist(), ""])
    # Excel reads UTF-8 only after a byte-order mark; other programs do best without one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _csv_cell(text: str) -> str:
    if FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _xlsx(table: pd.DataFrame, columns: list[Column]) -> bytes:
    import xlsxwriter

    if len(table) > EXCEL_ROWS:
        raise Refusal(f"A sheet holds {EXCEL_ROWS:,} rows; got {len(table):,}. Write CSV instead.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet("Data")
        sheet.freeze_panes(1, 0)
        # Left to itself, `write` turns some text into formulas and links.
        sheet.add_write_handler(str, type(sheet).write_string)
        bold = book.add_format({"bold": True})
        cells = [typed_cells(table, column) for column in columns]
        for index, (column, values) in enumerate(zip(columns, cells, strict=True)):
            style = None
            if column.kind is Kind.DATE:
                pattern = "yyyy-mm-dd hh:mm:ss" if column.has_time else "yyyy-mm-dd"
                style = book.add_format({"num_format": pattern})
                if table[column.name].min() < EXCEL_FIRST_DAY:
                    values = values.cast(pa.string())
            width = max(len(column.name), 19 if column.has_time else 10)
            sheet.set_column(index, index, min(width, 40) + 2, style)
            sheet.write(0, index, column.name_as_typed, bold)
            sheet.write_column(1, index, values.to_pylist(), style)
        for row in np.flatnonzero(_all_gaps(cells)):
            sheet.write(row + 1, _marked(columns), NO_VALUE)
    return file.getvalue()


def _parquet(table: pd.DataFrame, columns: list[Column]) -> bytes:
    import pyarrow.parquet as pq

    file = io.BytesIO()
    # Parquet's readers reject a name that is used twice, so these are the unique names.
    pq.write_table(pa.table({column.name: typed_cells(table, column) for column in columns}), file)
    return file.getvalue()


def _all_gaps(cells: list[pa.Array]) -> np.ndarray:
    return np.all([np.asarray(column.is_null()) for column in cells], axis=0)


def _marked(columns: list[Column]) -> int:
    """The column in which a row of nothing but gaps says so: readers skip an empty row."""
    return next((index for index, column in enumerate(columns) if NO_VALUE not in column.levels), 0)


def typed_cells(table: pd.DataFrame, column: Column) -> pa.Array:
    if column.levels:
        return _typed_labels(column).take(_codes(table, column))
    if column.kind is Kind.EMPTY:
        return pa.nulls(len(table), pa.string())
    values = pa.array(table[column.name], from_pandas=True)
    if column.kind is Kind.DATE:
        return values if column.has_time else values.cast(pa.date32())
    # A table that was made elsewhere may have decimals in a column of integers.
    whole = column.kind is Kind.INTEGER and not (table[column.name] % 1).any()
    return values.cast(pa.int64()) if whole else values


def _typed_labels(column: Column) -> pa.Array:
    labels = pa.array(_labels(column, str), pa.string())
    given = [label for label in column.levels if label != BLANK]
    if all(label.lower() in ("true", "false") for label in given):
        return labels.cast(pa.bool_())
    if all(NUMBER.fullmatch(label) for label in given):
        return labels.cast(pa.float64() if "." in "".join(given) else pa.int64())
    return labels


def _labels(column: Column, spell: Callable[[str], str]) -> list[str | None]:
    return [None if label == BLANK else spell(label) for label in column.levels]


def _codes(table: pd.DataFrame, column: Column) -> pa.Array:
    if column.kind is Kind.CONSTANT:
        return pa.array(np.zeros(len(table), np.int8))
    codes = table[column.name].cat.codes.to_numpy()
    return pa.array(codes, mask=codes < 0)
