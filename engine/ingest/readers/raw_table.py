"""A table as a file holds it, before any value is interpreted, and the limits on its size."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from engine.data.columns import FEWEST_PATIENTS
from engine.data.notations.protocol import Notation
from engine.data.numeric import Integers
from engine.data.spellings import Declaration, Origin
from engine.errors import Refusal
from engine.ingest.choices import FileChoices
from engine.wording import listed

MOST_ROWS = 1_000_000
MOST_COLUMNS = 500
MOST_BYTES = 200 * 2**20
SPARE_ROWS = 1_000
"""Allowed for titles and empty rows, where a file is measured before they are known."""


@dataclass(frozen=True)
class Upload:
    """A file that exists in memory only."""

    name: str
    content: bytes = field(repr=False)
    choices: FileChoices | None = None
    """Its own, for a file that is given beside the real one."""


@dataclass(frozen=True)
class Remark:
    """Something that the user should know about how their table was read."""

    note: str
    """May be stored: it holds no value that could identify anyone, and no count under 5."""
    detail: str = ""
    """For the data's owner alone: lines and values."""
    column: str | None = None

    def __str__(self) -> str:
        return f"{self.note} {self.detail}".strip()

    def uncounted(self) -> "Remark":
        """Move the count of rows to the detail: with visits, they may be one patient's."""
        found = re.search(r" \(((?:fewer than )?[\d,]+ rows)\)", self.note)
        if found is None:
            return self
        detail = f"That is {found[1]}. {self.detail}".strip()
        return Remark(self.note.replace(found[0], ""), detail, self.column)


@dataclass(frozen=True, eq=False)
class RawColumn:
    header: str | None
    """None in a file without a header."""
    cells: pa.Array
    """Text, float64 or timestamps in seconds."""
    order: tuple[str, ...] = ()
    """The labels in the file's own order, where it has one."""
    ordinal: bool = False
    """Whether the file says that this order is a ranking."""
    stored: pa.Array | None = None
    """What the file holds, where `cells` has labels for its codes or dates for its counts."""
    declared: Declaration | None = None
    """With every code and label, however rare."""
    notation: Notation | None = None
    """Where the file says that the cells are months or durations."""

    @property
    def written(self) -> pa.Array:
        return self.cells if self.stored is None else self.stored


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    columns: tuple[RawColumn, ...]
    lines: Integers
    """Each row's number as a spreadsheet would show it."""
    origin: Origin = field(default_factory=Origin)
    sheets: tuple[str, ...] = ()
    """A workbook's sheets that hold anything, the one that was read first."""
    remarks: tuple[Remark, ...] = ()


def joined_notes(remarks: Iterable[Remark]) -> list[str]:
    """List the notes, with those that say the same of several columns joined into one."""
    columns: dict[str, list[str]] = {}
    for remark in remarks:
        start = f"In {remark.column}, "
        if remark.column and remark.note.startswith(start):
            columns.setdefault(remark.note.removeprefix(start), []).append(remark.column)
        else:
            columns[remark.note] = []
    return [f"In {listed(names)}, {note}" if names else note for note, names in columns.items()]


def check_size(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if size > MOST_BYTES:
        raise Refusal(
            f"The table takes {size / 2**20:,.0f} MB or more unpacked, and the limit is "
            f"{MOST_BYTES // 2**20} MB. Save fewer rows or columns."
        )
    if rows > MOST_ROWS:
        raise Refusal(f"The table has more than {MOST_ROWS:,} rows. Save a sample of them.")
    if columns > MOST_COLUMNS:
        raise Refusal(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS}. "
            "Save only those that you need."
        )


def counted(count: int, noun: str) -> str:
    """Say `12 rows`, or `fewer than 5 rows`."""
    return f"{count:,} {noun}" if count >= FEWEST_PATIENTS else f"fewer than 5 {noun}"


def damaged(upload: Upload) -> Refusal:
    """Refuse a file without the reader's own error, which may quote a cell."""
    return Refusal(f"{upload.name} is damaged or cut off. Save or copy it again.")


def not_a_table(upload: Upload, what: str = "") -> Refusal:
    return Refusal(
        f"{upload.name} is {what and f'{what}, '}not a table in a format that can be read. "
        "Save the table as CSV, Excel, Parquet, SPSS, Stata or SAS, unpacked and "
        "without a password."
    )


def on_lines(lines: Integers) -> str:
    """Say `line 7`, or `lines 7, 9, 12 and 40 more`."""
    more = f" and {len(lines) - 3:,} more" if len(lines) > 3 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:3]))}{more}"
