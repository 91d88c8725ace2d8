"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError

import pyarrow as pa

from engine.data.formats.sheets import CODEBOOK, CODEBOOK_HEADER
from engine.data.spellings import Origin
from engine.errors import Refusal
from engine.ingest.choices import FileChoices
from engine.ingest.readers.layout import Grid, find_table
from engine.ingest.readers.raw_table import (
    RawTable,
    Remark,
    Upload,
    check_size,
    damaged,
    not_a_table,
)
from engine.ingest.readers.shared_strings import xls_size
from engine.ingest.readers.unpacking import check_total, check_workbook

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# The reader holds the whole rectangle around a sheet's values, at 32 bytes a cell.
MOST_SHEET_CELLS = 20_000_000
UNREADABLE = zipfile.BadZipFile, zlib.error, ExpatError, RuntimeError, EOFError, OSError, ValueError
FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')


def read_workbook(upload: Upload, choices: FileChoices) -> RawTable:
    """Read the chosen sheet, or else the largest visible one."""
    from python_calamine import (
        CalamineError,
        CalamineWorkbook,
        PasswordError,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    try:
        if upload.content.startswith(b"PK"):
            _check_unpacked(upload)
        elif "EncryptedPackage".encode("utf-16-le") in upload.content:
            raise not_a_table(upload, "locked by a password")
        else:
            check_size(size=xls_size(upload.content))
        book = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        merges = b"opendocument" not in upload.content[:100]
        sheets = {
            entry.name: sheet
            for entry in book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet
            and (entry.visible == SheetVisibleEnum.Visible or entry.name == choices.sheet)
            and (sheet := book.get_sheet_by_name(entry.name, load_merged_cells=merges)).height
        }
    except PasswordError:
        raise not_a_table(upload, "locked by a password") from None
    except (CalamineError, *UNREADABLE):
        raise damaged(upload) from None
    if not sheets:
        raise Refusal(f"{upload.name} is empty. Save the table again.")
    # The codebook of an export may be larger than its table.
    tables = [name for name, sheet in sheets.items() if not _is_codebook(sheet)] or list(sheets)
    name = choices.sheet or max(tables, key=lambda name: sheets[name].height * sheets[name].width)
    if name not in sheets:
        raise Refusal(f"The sheet must be one of {', '.join(sheets)}; got {name}.")
    table = find_table(upload.name, _grid(sheets[name], merges), choices.header)
    others = [other for other in tables if other != name]
    if others and not choices.sheet:
        remark = Remark(
            "Only the workbook's largest sheet was read.",
            f"That is {name}; you can choose {' or '.join(others)} instead.",
        )
        table = replace(table, remarks=(remark, *table.remarks))
    return replace(table, sheets=(name, *others), origin=Origin(format="xlsx"))


def _check_unpacked(upload: Upload) -> None:
    with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
        check_size(size=sum(member.file_size for member in archive.infolist()))
        if not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist()):
            raise not_a_table(upload, "a zip archive or a document")
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                xml = archive.read(member)
                far = max(map(_column_number, set(FAR_CELL.findall(xml))), default=0)
                last = re.compile(rb'r="(\d+)"').search(xml, max(xml.rfind(b"<row "), 0))
                if last and far * int(last[1]) > MOST_SHEET_CELLS:
                    raise Refusal(
                        f"A sheet has values as far out as row {int(last[1]):,} and column "
                        f"{far:,}. Copy the table alone to a new workbook, or save it as CSV."
                    )
        check_workbook(archive)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _is_codebook(sheet: "CalamineSheet") -> bool:
    return sheet.name == CODEBOOK and tuple(sheet.to_python(nrows=1)[0]) == CODEBOOK_HEADER


def _grid(sheet: "CalamineSheet", has_merges: bool) -> Grid:
    """Cells merged downward all have the value. Across, it is a title or a group's name."""
    check_size(columns=sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    merged = [
        (rows[top][left], left, range(top + 1, min(bottom + 1, len(rows))))
        for (top, left), (bottom, _) in (has_merges and sheet.merged_cell_ranges) or ()
        if top < len(rows) and left < len(rows[0])
    ]
    check_total(len(_text(value)) * len(below) for value, _, below in merged)
    for value, left, below in merged:
        for row in below:
            rows[row][left] = value
    return Grid([pa.array(map(_text, column), pa.string()) for column in zip(*rows, strict=True)])


def _text(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if type(cell) is timedelta:
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
