"""What every notation does, and the helpers for text that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Flags = NDArray[np.bool_]
Reals = NDArray[np.float64]

DAY = 86_400
FEW_VALUES = 10
"""Up to so many distinct texts are more likely labels than measurements."""
SAMPLE = 200


class Notation(BaseModel):
    """One way to write a column's values. Its fields hold none of them."""

    model_config = ConfigDict(frozen=True)

    holds_dates: ClassVar[bool] = False
    """Whether its numbers are seconds since 1970."""
    is_compound: ClassVar[bool] = False
    """Whether its numbers mean little by themselves, so that every format gets its text."""

    @classmethod
    def read(cls, texts: pa.Array, clues: "Clues") -> "Parsed | None":
        """Parse a column's distinct texts; None if they are plainly written in another way."""
        raise NotImplementedError

    def spell(self, numbers: Reals) -> pa.Array:
        """Write numbers, none of them a gap, as the texts that `read` makes them of."""
        raise NotImplementedError


@dataclass(frozen=True)
class Clues:
    """What is known of a column, apart from its values."""

    decimal: str | None = None
    date_order: str | None = None
    is_date: bool = False
    """By its name, or by choice."""
    is_birth: bool = False
    is_measured: bool = False
    """Whether it must hold numbers or dates, however few."""
    like: Notation | None = None
    """The notation of the column that these values are to be compared with."""


@dataclass(frozen=True, eq=False)
class Parsed:
    notation: Notation
    values: Reals
    """NaN where a text has no value."""
    looks: Flags | None = None
    """The texts that look right, where that includes some without a value, as 30 February."""
    shows: str | None = None
    """The decimal mark or order of day and month that the values prove."""
    doubt: int | None = None
    """A text such as 1,234 or 01/02/2024 that nothing settled."""
    notes: Mapping[str, Flags | bool] = field(default_factory=dict)
    """What to tell the user, each with the texts that it is about, or whether it is about all."""
    fault: str = ""
    """Why the column cannot be read at all."""

    @property
    def fits(self) -> Flags:
        return ~np.isnan(self.values) if self.looks is None else self.looks


def matches(texts: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def groups(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Extract each named group of a pattern; "" where a text does not match."""
    found = pc.extract_regex(texts, pattern)
    return {group.name: pc.struct_field(found, group.name).fill_null("") for group in found.type}


def integers(texts: pa.Array) -> Reals:
    """Read runs of digits; NaN for anything else."""
    return np.asarray(pc.if_else(pc.ascii_is_decimal(texts), texts, None).cast(pa.float64()))


def digits(numbers: np.ndarray, width: int = 1) -> pa.Array:
    """Write whole numbers, with zeros in front up to this width."""
    return pc.utf8_lpad(pa.array(numbers.astype(np.int64)).cast(pa.string()), width, "0")


def glued(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def commonest(texts: pa.Array) -> str:
    counts = texts.value_counts()
    return counts.field("values")[np.argmax(counts.field("counts"))].as_py() if len(texts) else ""


def is_padded(numerals: pa.Array) -> bool:
    """Tell whether numbers under ten are written as 07 rather than 7."""
    return bool(matches(numerals, r"^0\d").sum() >= matches(numerals, r"^\d$").sum())
