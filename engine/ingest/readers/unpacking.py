"""What a packed file's values would take, measured before they are unpacked.

A file states a repeated value once, so its own sizes say little: a few kilobytes can fill the
memory.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.ingest.readers.raw_table import MOST_BYTES, MOST_ROWS, check_size

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData

WIDTHS = {"INT64": 8, "DOUBLE": 8, "INT96": 12}
LEAST_WIDTH = 4
"""Of any other value, or of the offset that a text needs beside its letters."""
SHARES_PREFIXES = "DELTA_BYTE_ARRAY"
SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
TAG = re.compile(rb"<[^<>]*>")
SHARED_CELL = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
OPEN_DOCUMENT = "content.xml"
REPEATS = {
    "table:table-row": "table:number-rows-repeated",
    "table:table-cell": "table:number-columns-repeated",
    "table:covered-table-cell": "table:number-columns-repeated",
}


def check_total(sizes: Iterable[int]) -> None:
    """Add up sizes, and refuse as soon as they pass the limit."""
    for total in accumulate(sizes):
        check_size(size=total)


def check_parquet(content: bytes, metadata: "FileMetaData") -> None:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_size(size=sum(group.total_byte_size for group in groups))
    check_total(_parquet_sizes(content, metadata))


def check_workbook(archive: zipfile.ZipFile) -> None:
    if OPEN_DOCUMENT in archive.namelist():
        _OpenDocument().check(archive)
    else:
        check_total(_shared_string_sizes(archive))


def unpacked_size(cells: pa.Array) -> int:
    """Count the bytes of the texts among some cells, each as often as it occurs."""
    type = cells.type
    if isinstance(type, pa.BaseExtensionType):
        return unpacked_size(cells.storage)
    if pa.types.is_dictionary(type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(type):
        return sum(map(unpacked_size, cells.flatten()))
    return unpacked_size(cells.values) if pa.types.is_nested(type) else cells.nbytes


def _parquet_sizes(content: bytes, metadata: "FileMetaData") -> Iterator[int]:
    """First what the counts of values say, and then the texts, a column at a time."""
    import pyarrow.parquet as pq

    groups = range(metadata.num_row_groups)
    columns = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    chunks = [[metadata.row_group(g).column(i) for g in groups] for i in range(len(columns))]
    yield sum(
        max(WIDTHS.get(column.physical_type, LEAST_WIDTH), column.length) * part.num_values
        for column, parts in zip(columns, chunks, strict=True)
        for part in parts
    )
    texts = [index for index, one in enumerate(columns) if one.physical_type == "BYTE_ARRAY"]
    prefixed = {i for i in texts if any(SHARES_PREFIXES in part.encodings for part in chunks[i])}
    coded = [index for index in texts if index not in prefixed]
    reader = pq.ParquetFile(pa.BufferReader(content), read_dictionary=coded).reader
    for index in texts:
        rows = MOST_ROWS
        if index in prefixed:
            # Arrow cannot keep these as codes. No text is longer than all that is stored with it.
            rows = MOST_BYTES // max(1, *(p.total_uncompressed_size for p in chunks[index])) + 1
        for batch in reader.iter_batches(rows, groups, [index], use_threads=False):
            yield unpacked_size(batch.column(0))


def _shared_string_sizes(archive: zipfile.ZipFile) -> Iterator[int]:
    """For each sheet, the texts that its cells take from the workbook's one list."""
    parts = [name for name in archive.namelist() if name.lower().endswith(".xml")]
    shared = next((name for name in parts if name.lower().endswith("sharedstrings.xml")), None)
    texts = SHARED_STRING.split(archive.read(shared))[1:] if shared else []
    lengths = np.array([len(TAG.sub(b"", text)) for text in texts], int)
    for name in parts if texts else ():
        used = np.array(SHARED_CELL.findall(archive.read(name)), "S9").astype(int)
        yield int(lengths[used[used < len(lengths)]].sum())


class _OpenDocument:
    """Such a sheet says how often a row or a cell is repeated, and a run of spaces how long."""

    def __init__(self) -> None:
        self._times, self._total = [1], 0

    def check(self, archive: zipfile.ZipFile) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda _: self._times.pop()
        parser.CharacterDataHandler = lambda text: self._add(len(text))
        parser.Parse(archive.read(OPEN_DOCUMENT), True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._times.append(self._times[-1] * int(attributes.get(REPEATS.get(name, ""), 1)))
        self._add(int(attributes.get("text:c", 0)) + len(attributes.get("office:string-value", "")))
        self._add(WIDTHS["DOUBLE"] * ("office:value-type" in attributes))

    def _add(self, size: int) -> None:
        self._total += size * self._times[-1]
        check_size(size=self._total)
