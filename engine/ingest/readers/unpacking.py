"""What a packed file's values would take, measured before they are unpacked.

A file states a repeated value once, so its own sizes say little: a few kilobytes can fill the
memory.
"""

import struct
import zipfile
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, product
from typing import TYPE_CHECKING
from xml.parsers import expat

import pyarrow as pa
import pyarrow.compute as pc

from engine.ingest.readers.raw_table import MOST_BYTES, MOST_ROWS, check_size
from engine.ingest.readers.shared_strings import xlsb_sizes, xlsx_sizes

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData

WIDTHS = {"INT64": 8, "DOUBLE": 8, "INT96": 12}
LEAST_WIDTH = 4
"""Of any other value, or of the offset that a text needs beside its letters."""
STATES_ONCE = {"PLAIN_DICTIONARY", "RLE_DICTIONARY", "DELTA_BYTE_ARRAY"}
"""The encodings of Parquet under which a repeated text is stored once."""
NEVER_CODES = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
"""Those that Arrow can read only as whole texts."""
ZSAV = b"$FL3"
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
        check_total(chain(xlsx_sizes(archive), xlsb_sizes(archive)))


def check_zsav(content: bytes) -> None:
    """A zipped SPSS file ends with where its last block would start unpacked, and its length."""
    if content.startswith(ZSAV) and len(content) > 200:
        # The header's layout code is a small number, whose first byte tells the byte order.
        order = "<" if content[64] else ">"
        start, packed_start, length, _ = struct.unpack(f"{order}qqii", content[-24:])
        # A file that was cut off ends in other bytes, and is left for the reader to refuse.
        if 0 < packed_start < len(content):
            check_size(size=start + length)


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
    coded, plain = (
        pq.ParquetFile(pa.BufferReader(content), read_dictionary=which).reader
        for which in (texts, None)
    )
    # Each group of rows has an encoding of its own, and codes of its own.
    for index, group in product(texts, groups):
        encodings, size = (part := chunks[index][group]).encodings, part.total_uncompressed_size
        if STATES_ONCE.isdisjoint(encodings):
            yield size
            continue
        reader, rows = coded, MOST_ROWS
        if not NEVER_CODES.isdisjoint(encodings):
            # No text is longer than all that is stored with it.
            reader, rows = plain, MOST_BYTES // max(size, 1) + 1
        for batch in reader.iter_batches(rows, [group], [index], use_threads=False):
            yield unpacked_size(batch.column(0))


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
