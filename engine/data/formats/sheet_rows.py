"""A sheet's rows as XML, a column at a time. XlsxWriter goes cell by cell, ten times slower."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FIRST_SHEET = "xl/worksheets/sheet1.xml"
CELLS_A_BLOCK = 200_000
# Fewer programs read the archive format for over 2 GB, so it is kept for what may need it.
MOST_PLAIN_BYTES = 1_000_000_000
DAYS_BEFORE_1970 = 25_569
# What XML cannot hold or would change, and a text that looks like the escape for that.
UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def cell_ends(cells: pa.Array) -> pa.Array:
    """Give each cell's XML from its type onward, and null for an empty one. Text stays text."""
    if pa.types.is_string(cells.type):
        texts = cells.dictionary_encode()
        ends = [text_end(text) for text in texts.dictionary.to_pylist()]
        return pa.array(ends, pa.string()).take(texts.indices)
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, ' t="b"><v>1</v></c>', ' t="b"><v>0</v></c>')
    if pa.types.is_temporal(cells.type):
        seconds = cells.cast(pa.timestamp("s")).cast(pa.int64()).cast(pa.float64())
        cells = pc.add(pc.divide(seconds, 86_400), DAYS_BEFORE_1970)
    return pc.binary_join_element_wise("><v>", cells.cast(pa.string()), "</v></c>", "")


def text_end(text: str) -> str:
    safe = escape(UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    space = "" if text == text.strip() else ' xml:space="preserve"'
    return f' t="inlineStr"><is><t{space}>{safe}</t></is></c>'


def with_rows(workbook: bytes, columns: Sequence[pa.Array]) -> bytes:
    """Put columns of `cell_ends` under the first sheet's header, each in its column's style."""
    file = io.BytesIO()
    is_huge = sum(column.nbytes + 20 * len(column) for column in columns) > MOST_PLAIN_BYTES
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            with target.open(name, "w", force_zip64=is_huge) as part:
                part.writelines(_sheet(content, columns) if name == FIRST_SHEET else [content])
    return file.getvalue()


def _sheet(empty: bytes, columns: Sequence[pa.Array]) -> Iterator[bytes]:
    from xlsxwriter.utility import xl_col_to_name

    head, closing, tail = empty.decode().partition("</sheetData>")
    letters, rows = [xl_col_to_name(index) for index in range(len(columns))], len(columns[0])
    styles = {
        index: style
        for first, last, style in re.findall(
            r'<col min="(\d+)" max="(\d+)"[^>]*( style="\d+")', head
        )
        for index in range(int(first) - 1, int(last))
    }
    yield re.sub('(?<=<dimension ref=")[^"]*', f"A1:{letters[-1]}{rows + 1}", head).encode()
    step = max(CELLS_A_BLOCK // len(columns), 1)
    for start in range(0, rows, step):
        numbers = pa.array(np.arange(start, min(start + step, rows)) + 2).cast(pa.string())
        cells = [
            pc.binary_join_element_wise(
                f'<c r="{letters[index]}',
                numbers,
                '"' + styles.get(index, "").replace("style", "s"),
                column.slice(start, step),
                "",
            ).fill_null("")
            for index, column in enumerate(columns)
        ]
        lines = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "")
        yield "".join(lines.to_pylist()).encode()
    yield (closing + tail).encode()
