"""How the user's file and each of its columns were written, so that an export can be the same.

No task sees any of it, and it holds no value or label that fewer than five patients have.
"""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from engine.data.notations.compounds import Clock, Pair, Weeks
from engine.data.notations.dates import Date
from engine.data.notations.numbers import Number
from engine.data.notations.numeric_dates import DayCount, DigitDate

AnyNotation = Annotated[
    Number | Date | DigitDate | DayCount | Clock | Weeks | Pair, Field(discriminator="type")
]


class Origin(BaseModel):
    """The file that a table was read from."""

    model_config = ConfigDict(frozen=True)

    format: str = ""
    """The usual ending of such a file: `csv` for any text, and `xlsx` for any workbook."""
    separator: str = ","
    encoding: str = ""
    line_end: str = "\n"


class Declaration(BaseModel):
    """What an SPSS, Stata or SAS file says of a column."""

    model_config = ConfigDict(frozen=True)

    label: str = ""
    display: str = ""
    """Its format, such as F8.2 or %td."""
    storage: str = "double"
    """`string`, `double`, `float`, or `int` with a number of bits."""
    measure: str = "unknown"
    value_labels: tuple[tuple[str, str], ...] = ()
    """Codes, each with its label."""
    missing: tuple[str, ...] = ()
    """The codes that the file declares missing."""


class Spelling(BaseModel):
    model_config = ConfigDict(frozen=True)

    notation: AnyNotation | None = None
    """None for labels, and for numbers and dates that the file held as such."""
    cells: tuple[tuple[str, str], ...] = ()
    """Levels and limits, each with what the file has for it: `1.0`, `<0.01`, a label's code."""
    gaps: tuple[tuple[str, int], ...] = ()
    """What the file has for a gap, each with its rough share in tenths."""
    declared: Declaration | None = None

    @property
    def label(self) -> str:
        return self.declared.label if self.declared else ""

    @property
    def unit(self) -> str:
        return "".join(getattr(self.notation, side, "") for side in ("before", "after")).strip()

    @property
    def is_second(self) -> bool:
        """Whether the column is the second number of a pair, and has no cells of its own."""
        return isinstance(self.notation, Pair) and self.notation.is_second


def second_name(name: str) -> str:
    """Name the column for the second number in a column of pairs."""
    return f"{name} (second number)"
