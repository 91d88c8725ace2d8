"""Excel keeps each text once, in one list. This counts the letters that the cells take from it."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

XML_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
TAG = re.compile(rb"<[^<>]*>")
XML_CELL = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
# A binary record is its type, its length and its fields. A cell's last is its place in the list.
XLS_CELL = re.compile(rb"(?s)\xfd\x00\x0a\x00.{6}(.{4})")
XLSB_CELL = re.compile(rb"(?s)\x07\x0c.{8}(.{4})")
XLSB_HEAD = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")
XLSB_STRING = b"\x13"


def xlsx_sizes(archive: zipfile.ZipFile) -> Iterator[int]:
    texts = XML_STRING.split(_list_of(archive, ".xml"))[1:]
    lengths = [len(TAG.sub(b"", text)) for text in texts]
    for part in _parts(archive, ".xml") if lengths else ():
        yield _total(lengths, np.array(XML_CELL.findall(part), "S9").astype(int))


def xlsb_sizes(archive: zipfile.ZipFile) -> Iterator[int]:
    records, lengths, start = _list_of(archive, ".bin"), [], 0
    while head := XLSB_HEAD.match(records, start):
        start = head.end() + sum((byte & 127) << 7 * place for place, byte in enumerate(head[2]))
        if head[1] == XLSB_STRING:
            # The count of letters follows one byte of flags.
            lengths.append(int.from_bytes(records[head.end() + 1 : head.end() + 5], "little"))
    for part in _parts(archive, ".bin") if lengths else ():
        yield _total(lengths, _places(XLSB_CELL, part))


def xls_size(content: bytes) -> int:
    import xlrd

    lengths = []
    # A locked or faulty file goes uncounted: the reader forgives more, or else says what is wrong.
    with suppress(Exception):
        book = xlrd.open_workbook(file_contents=content, on_demand=True, logfile=io.StringIO())
        lengths = list(map(len, book._sharedstrings))
    return _total(lengths, _places(XLS_CELL, content))


def _parts(archive: zipfile.ZipFile, ending: str) -> Iterator[bytes]:
    return (archive.read(name) for name in archive.namelist() if name.lower().endswith(ending))


def _list_of(archive: zipfile.ZipFile, ending: str) -> bytes:
    return next(_parts(archive, f"sharedstrings{ending}"), b"")


def _places(cell: re.Pattern[bytes], records: bytes) -> np.ndarray:
    return np.frombuffer(b"".join(cell.findall(records)), "<u4")


def _total(lengths: list[int], places: np.ndarray) -> int:
    return int(np.array(lengths, int)[places[places < len(lengths)]].sum())
