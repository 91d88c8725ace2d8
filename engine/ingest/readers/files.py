"""Which kind of file this is, told by its first bytes, and its table."""

import re
from pathlib import Path

from engine.errors import Refusal
from engine.ingest.choices import FileChoices
from engine.ingest.readers.delimited import read_delimited
from engine.ingest.readers.raw_table import RawTable, Upload, check_size, not_a_table
from engine.ingest.readers.statistical import read_statistical
from engine.ingest.readers.typed import read_parquet
from engine.ingest.readers.workbook import read_workbook

File = Path | Upload | RawTable

WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
STATISTICAL = {
    "sav": re.compile(rb"\$FL[23]"),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "por": re.compile(rb"(?s).{440,480}SPSSPORT|.{40}.{0,8}SPSS PORT FILE"),
    "xpt": re.compile(rb"HEADER RECORD\*{7}"),
    "sas7bdat": re.compile(rb"\x00{12}\xc2\xea\x81\x60"),
}
_START = rb"(?i)(\xef\xbb\xbf)?\s*"
FOREIGN = {
    "an HTML page": re.compile(
        _START + rb"(<!doctype html|<html|<table|<head|<meta|MIME-Version:)"
    ),
    "an XML document": re.compile(_START + rb"<[?!a-z][^,;\t]*>"),
    "a JSON document": re.compile(_START + rb'\[?\s*\{\s*"'),
    "a PDF document": re.compile(rb"\s*%PDF"),
    "an RTF document": re.compile(rb"\{\\rtf"),
    "a packed file, or one of R's": re.compile(
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|RD[AX]\d\n"
    ),
    "a SAS CPORT file": re.compile(rb"\*\*COMPRESSED\*\*"),
    "an SPSS file with a password": re.compile(rb"(?s).{8}ENCRYPTEDSAV"),
    "a database": re.compile(rb"SQLite format|\x00\x01\x00\x00Standard (Jet|ACE)"),
}


def read_table(file: File, choices: FileChoices) -> RawTable:
    table = file if isinstance(file, RawTable) else _read(_open(file), choices)
    check_size(rows=len(table.lines), columns=len(table.columns))
    if not len(table.lines) or not table.columns:
        raise Refusal(f"{table.name} holds no rows of data. Save the table again.")
    return table


def own_choices(file: File, saved: FileChoices) -> FileChoices:
    """Take the choices that came with an upload, or else those saved for such a file."""
    return file.choices if isinstance(file, Upload) and file.choices else saved


def _read(upload: Upload, choices: FileChoices) -> RawTable:
    content = upload.content
    check_size(size=len(content))
    if not content or content.isspace():
        raise Refusal(f"{upload.name} is empty. Save the table again.")
    if WORKBOOK.match(content):
        return read_workbook(upload, choices)
    if content.startswith(b"PAR1"):
        return read_parquet(upload)
    if format := next((f for f, start in STATISTICAL.items() if start.match(content)), None):
        return read_statistical(upload, format, choices.encoding)
    if what := next((what for what, start in FOREIGN.items() if start.match(content)), None):
        raise not_a_table(upload, what)
    return read_delimited(upload, choices)


def _open(path: Path | Upload) -> Upload:
    if isinstance(path, Upload):
        return path
    try:
        check_size(size=path.stat().st_size)
        return Upload(path.name, path.read_bytes())
    except OSError as error:
        raise Refusal(f"Cannot open {path}: {error.strerror}.") from None
