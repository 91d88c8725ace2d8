"""CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.data.spellings import Origin
from engine.errors import Refusal
from engine.ingest.choices import FileChoices
from engine.ingest.readers.decoding import decode, encoding_remarks
from engine.ingest.readers.layout import Grid, find_table
from engine.ingest.readers.raw_table import (
    SPARE_ROWS,
    RawTable,
    Upload,
    check_size,
    not_a_table,
)

# Where two fit equally, the earlier wins: commas also turn up inside numbers.
SEPARATORS = "\t;|,"
HEAD_CHARACTERS = 100_000
FITTED_ROWS = 200
BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_delimited(upload: Upload, choices: FileChoices) -> RawTable:
    text, encoding = decode(upload, choices.encoding)
    if text.startswith("\ufeff") and encoding.lower() in ("utf-8", "utf8"):
        encoding = "utf-8-sig"
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    head = text[:HEAD_CHARACTERS]
    if len(BINARY.findall(head)) > len(head) / 100:
        raise not_a_table(upload)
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
        raise Refusal(
            f'{upload.name} cannot be split into cells. Look for a quotation mark (") left open.'
        ) from None
    table = find_table(upload.name, grid, choices.header)
    line_end = "\r\n" if "\r\n" in head else "\n"
    origin = Origin(format="csv", separator=separator, encoding=encoding, line_end=line_end)
    remarks = (*encoding_remarks(encoding, choices.encoding), *table.remarks)
    return replace(table, origin=origin, remarks=remarks)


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
    # Arrow's patterns allow 1,000 repetitions in all.
    whole_row = rf"\n([^\n{mark}]{{0,60}}{mark}){{{max(min(width - 1, 16), 1)}}}"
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
