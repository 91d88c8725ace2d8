"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.layout import Grid, find_table
from engine.ingest.readers.raw_table import RawTable, Remark, Upload, check_size, unreadable

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# The reader holds the whole rectangle around a sheet's values, at 32 bytes a cell.
MOST_SHEET_CELLS = 20_000_000
FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')


def read_workbook(upload: Upload, choices: Choices) -> RawTable:
    """Read the chosen sheet, or else the largest visible one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if upload.content.startswith(b"PK"):
            _check_unpacked(upload.content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        sheets = {
            entry.name: sheet
            for entry in book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet
            and (entry.visible == SheetVisibleEnum.Visible or entry.name == choices.sheet)
            and (sheet := book.get_sheet_by_name(entry.name, load_merged_cells=False)).height
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise unreadable(upload) from None
    if not sheets:
        raise Refusal(f"{upload.name} is empty. Save the table again.")
    name = choices.sheet or max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if name not in sheets:
        raise Refusal(f"The sheet must be one of {', '.join(sheets)}; got {name}.")
    table = find_table(upload.name, _grid(sheets[name]), choices.header)
    others = [other for other in sheets if other != name]
    if others and not choices.sheet:
        remark = Remark(
            "Only the workbook's largest sheet was read.",
            f"That is {name}; you can choose {' or '.join(others)} instead.",
        )
        table = replace(table, remarks=(remark, *table.remarks))
    return replace(table, sheets=(name, *others))


def _check_unpacked(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(size=sum(member.file_size for member in archive.infolist()))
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


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _grid(sheet: "CalamineSheet") -> Grid:
    check_size(columns=sheet.width)
    columns = zip(*sheet.to_python(skip_empty_area=False), strict=True)
    return Grid([pa.array(map(_text, column), pa.string()) for column in columns])


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if type(cell) is float else str(cell)
