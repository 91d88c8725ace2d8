"""CSV and other delimited text."""

import csv
import io
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.layout import Grid, find_table
from engine.ingest.readers.raw_table import (
    SPARE_ROWS,
    RawTable,
    Remark,
    Upload,
    check_size,
    unreadable,
)

# Where two fit equally, the earlier wins: commas also turn up inside numbers.
SEPARATORS = "\t;|,"
WESTERN = "cp1252"
HEAD_CHARACTERS = 100_000
FITTED_ROWS = 200
BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
DOCUMENT = re.compile(r'\s*(%PDF|<[?!a-zA-Z][^,;\t]*>|\{\\rtf|\[?\s*\{\s*")')


def read_delimited(upload: Upload, choices: Choices) -> RawTable:
    text, encoding = _decode(upload, choices.encoding)
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    head = text[:HEAD_CHARACTERS]
    if DOCUMENT.match(head) or len(BINARY.findall(head)) > len(head) / 100:
        raise unreadable(upload)
    if not text.strip():
        raise Refusal(f"{upload.name} is empty. Save the table again.")
    if '"' not in text:
        check_size(rows=text.count("\n") // 2 - SPARE_ROWS)
    separator, width = _separator(head)
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?=\r?$)", "", text)
        text = re.sub(" {2,}", " ", text)
    check_size(columns=width)
    try:
        grid = _cells(text.replace("\r\r\n", "\n"), separator, width)
    except (pa.ArrowInvalid, csv.Error):
        raise unreadable(upload) from None
    table = find_table(upload.name, grid, choices.header)
    if encoding == WESTERN and not choices.encoding:
        remark = Remark(
            "The text was read as Western European.", "If letters look wrong, choose its encoding."
        )
        table = replace(table, remarks=(remark, *table.remarks))
    return replace(table, separator=separator)


def _decode(upload: Upload, chosen: str | None) -> tuple[str, str]:
    """The text and its encoding: the chosen one, or Unicode, or else that of Western Windows.

    Guessing among code pages goes wrong on tables, where a few accented labels repeat.
    """
    for encoding in [chosen] if chosen else [json.detect_encoding(upload.content), WESTERN]:
        with suppress(LookupError, ValueError):
            return upload.content.decode(encoding), encoding
    if chosen:
        raise Refusal(f"{upload.name} cannot be read with the encoding {chosen}.")
    raise Refusal(f"{unreadable(upload)} If it is text, save it as UTF-8 or choose its encoding.")


def _separator(head: str) -> tuple[str, int]:
    """The separator that most often splits rows alike, and into how many cells."""
    fits = {separator: _fit(head, separator) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator][0])
    if not fits[best][0] and (spaced := _fit(re.sub(r" +(?=[\r\n])", "", head), " "))[0] > 0.8:
        return " ", spaced[1]
    return (best, fits[best][1]) if fits[best][0] else (",", 1)


def _fit(head: str, separator: str) -> tuple[float, int]:
    rows = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(filter(None, rows), FITTED_ROWS))
    width = max(widths, key=lambda width: widths[width] * (1 if width > 1 else 0.5), default=1)
    return (widths[width] / widths.total() if width > 1 else 0), width


def _cells(text: str, separator: str, width: int) -> Grid:
    ragged: dict[int, str] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode() + b"\n"),
        # Rows are numbered only when one thread reads them.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [column.combine_chunks() for column in table.columns]
    widths = np.full(len(table) + len(ragged), width)
    if ragged:
        rows = [
            next(csv.reader([row], delimiter=separator, skipinitialspace=True))
            for row in ragged.values()
        ]
        widths[list(ragged)] = list(map(len, rows))
        check_size(columns=widths.max())
        order = np.argsort(np.r_[np.delete(np.arange(len(widths)), list(ragged)), list(ragged)])
        columns += [pa.repeat("", len(table))] * (widths.max() - width)
        for index, column in enumerate(columns):
            cells = pa.array([row[index] if index < len(row) else "" for row in rows], pa.string())
            columns[index] = pa.concat_arrays([column, cells]).take(order)
    if '"' in text and text.count("\n") >= len(widths):
        _check_quotes(columns, separator, width)
    return Grid(columns, widths)


def _check_quotes(columns: list[pa.Array], separator: str, width: int) -> None:
    """A quotation mark that is never closed swallows the rows after it into one cell."""
    mark = re.escape(separator)
    whole_row = rf"\n([^\n{mark}]{{0,60}}{mark}){{{max(min(width - 1, 30), 1)}}}"
    for column in columns:
        swallowed = pc.and_(
            pc.match_substring_regex(column, whole_row),
            # Prose has a space after its commas; rows of data seldom do.
            pc.invert(pc.match_substring_regex(column, rf"^[^{mark}]*({mark} [^{mark}]*)*$")),
        )
        if (row := pc.index(swallowed, True).as_py()) >= 0:
            raise Refusal(
                f'A quotation mark (") on line {row + 1} is not closed, so that later rows run '
                "into its cell. Remove or double it."
            )
