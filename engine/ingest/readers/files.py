"""Which kind of file this is, told by its first bytes, and its table."""

import re
from pathlib import Path

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.delimited import read_delimited
from engine.ingest.readers.raw_table import RawTable, Upload, check_size
from engine.ingest.readers.typed import read_parquet, read_statistical
from engine.ingest.readers.workbook import read_workbook

File = Path | Upload | RawTable

WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
STATISTICAL = {
    "sav": re.compile(rb"\$FL[23]"),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "xport": re.compile(rb"HEADER RECORD\*{7}"),
    "sas7bdat": re.compile(rb"\x00{12}\xc2\xea\x81\x60"),
}


def read_table(file: File, choices: Choices) -> RawTable:
    table = file if isinstance(file, RawTable) else _read(_open(file), choices)
    check_size(rows=len(table.lines), columns=len(table.columns))
    if not len(table.lines) or not table.columns:
        raise Refusal(f"{table.name} holds no rows of data. Save the table again.")
    return table


def _read(upload: Upload, choices: Choices) -> RawTable:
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
    return read_delimited(upload, choices)


def _open(path: Path | Upload) -> Upload:
    if isinstance(path, Upload):
        return path
    try:
        check_size(size=path.stat().st_size)
        return Upload(path.name, path.read_bytes())
    except OSError as error:
        raise Refusal(f"Cannot open {path}: {error.strerror}.") from None
