"""A table as the bytes of a file, with the user's names, order, labels and spelling."""

import io
import re
from enum import StrEnum
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import Column
from engine.data.dataset import Schema
from engine.data.formats.cells import (
    NO_VALUE,
    are_all_gaps,
    by_level,
    coded_cells,
    gap_cells,
    labels_of,
    marked_column,
    spelled_cells,
    typed_cells,
)
from engine.data.formats.sheets import workbook_bytes
from engine.data.formats.statistical import statistical_bytes
from engine.data.spellings import Origin, Spelling
from engine.errors import Refusal

FORMULA = re.compile(r"(?![-+/ ]+$|[-+]ve$|[-+]\d*[.,]?\d+$)\s*[-+=@]", re.IGNORECASE)
ANY_SEPARATOR = ",;\t"
"""A spreadsheet may split at any of these, and would then see a formula inside a label."""


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    SPSS = "sav"
    STATA = "dta"
    SAS = "xpt"


def format_of(path: Path) -> Format:
    try:
        return Format(path.suffix.lower().removeprefix("."))
    except ValueError:
        *endings, last = (f".{format}" for format in Format)
        raise Refusal(
            f"The file to write must end in {', '.join(endings)} or {last}; got {path.name}."
        ) from None


def table_bytes(table: pd.DataFrame, schema: Schema, format: Format, plain: bool = False) -> bytes:
    """Write a table as a file. The same table always gives the same bytes.

    A file in the real file's format is spelled as that was, unless it is to be `plain`.
    """
    columns, origin = list(schema.fitting(table).written), None if plain else schema.origin
    is_own = origin is not None and origin.format == format
    if format is Format.CSV:
        return _csv(table, columns, origin if is_own else None)
    if format is Format.XLSX:
        return workbook_bytes(table, columns, is_own=is_own, has_codebook=origin is not None)
    if format is Format.PARQUET:
        return _parquet(table, columns, is_own)
    if plain:
        columns = [
            c.model_copy(update={"spelling": Spelling(notation=c.spelling.notation)})
            for c in columns
        ]
    return statistical_bytes(table, columns, format, origin.format if origin else "")


def _csv(table: pd.DataFrame, columns: list[Column], own: Origin | None) -> bytes:
    origin = own or Origin()
    separator = origin.separator
    cells = [
        _own_cells(table, column, separator) if own else _plain_cells(table, column)
        for column in columns
    ]
    marked = marked_column(columns)
    cells[marked] = pc.if_else(are_all_gaps(cells), NO_VALUE, cells[marked])
    # Between spaces, an empty cell would not be seen.
    empty = '""' if separator == " " else ""
    rows = pc.binary_join_element_wise(*(one.fill_null(empty) for one in cells), separator)
    header = separator.join(_label(c.name_as_typed, separator) or empty for c in columns)
    text = origin.line_end.join([header, *rows.to_pylist(), ""])
    # Excel reads UTF-8 only after a byte-order mark; other programs do best without one.
    return text.encode(origin.encoding or ("ascii" if text.isascii() else "utf-8-sig"), "replace")


def _plain_cells(table: pd.DataFrame, column: Column) -> pa.Array:
    if column.levels:
        labels = [label and _label(label, ",") for label in labels_of(column)]
        return by_level(table, column, pa.array(labels, pa.string()))
    return _quoted(typed_cells(table, column).cast(pa.string()), ",")


def _own_cells(table: pd.DataFrame, column: Column, separator: str) -> pa.Array:
    cells = spelled_cells(table, column)
    cells = (_labels if column.levels else _quoted)(cells, separator)
    if not column.spelling.gaps:
        return cells
    return pc.coalesce(cells, _labels(gap_cells(cells, column), separator))


def _labels(texts: pa.Array, separator: str) -> pa.Array:
    distinct = texts.dictionary_encode()
    labels = [_label(text, separator) for text in distinct.dictionary.to_pylist()]
    return pa.array(labels, pa.string()).take(distinct.indices)


def _label(text: str, separator: str) -> str:
    if FORMULA.match(text):
        text = "'" + text
    marks = separator if re.fullmatch(r"-?[\d,]+", text) else separator + ANY_SEPARATOR
    return '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n{marks}]', text) else text


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    """For numbers and dates, which hold no quotation mark."""
    if not pc.any(pc.match_substring(texts, separator)).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^.*[{separator}].*$", r'"\0"')


def _parquet(table: pd.DataFrame, columns: list[Column], is_own: bool) -> bytes:
    import pyarrow.parquet as pq

    file, cells = io.BytesIO(), coded_cells if is_own else typed_cells
    # Parquet's readers reject a name that is used twice, so these are the unique names.
    pq.write_table(pa.table({column.name: cells(table, column) for column in columns}), file)
    return file.getvalue()
