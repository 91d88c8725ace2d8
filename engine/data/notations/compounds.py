"""Values of several numbers: a time (2:40), weeks and days (38+2), and a pair (120/80)."""

from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.numbers import UNIT, Number
from engine.data.notations.protocol import (
    FEW_VALUES,
    SAMPLE,
    Clues,
    Notation,
    Parsed,
    Reals,
    commonest,
    digits,
    glued,
    groups,
    integers,
    is_padded,
    matches,
)

CLOCK = (
    r"^(?P<sign>-?)(?P<h>\d{1,5})(?P<mark>[:h])(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,]\d+)?)?"
    r"(?:(?P<half> ?[aApP][mM])|(?P<after> ?(?:h|Uhr|min)))?$"
)
STEPS = {3600: "hours", 60: "minutes", 1: "seconds"}
WEEKS = (
    r"^(?P<weeks>\d{1,2})(?:(?P<mark> ?\+ ?| ?[wW] ?\+?| )(?P<days>[0-6])(?P<after> ?[dD]|/7)?)?$"
)
_PART = r"\d{1,3}(?:[.,]\d{1,2})?"
PAIR = rf"^(?P<first>{_PART})(?P<mark> ?[/x×] ?)(?P<second>{_PART})(?P<after>{UNIT})?$"


class Clock(Notation):
    """A time of day or a duration, as a count of the largest unit that leaves it whole."""

    is_compound: ClassVar[bool] = True

    type: Literal["clock"] = "clock"
    step: int = 1
    """That unit, in seconds."""
    width: int = 1
    mark: str = ":"
    has_seconds: bool = True
    half: str = ""
    """How ` AM` is written, on a clock of twelve hours."""
    after: str = ""

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        if not (part := _parts(texts, CLOCK, clues)):
            return None
        hours, minutes, rest = (integers(part[name]) for name in "hms")
        half = part["half"]
        hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)
        seconds = hours * 3600 + minutes * 60 + np.nan_to_num(rest)
        seconds[matches(part["sign"], "-")] *= -1
        fits = ~np.isnan(seconds)
        step = next(step for step in STEPS if not (seconds[fits] % step).any())
        notation = cls(
            step=clues.like.step if isinstance(clues.like, Clock) else step,
            width=1 + is_padded(part["h"]),
            mark=commonest(part["mark"].filter(fits)),
            has_seconds=bool(np.isfinite(rest).any()),
            half=commonest(half.filter(fits)).replace("p", "a").replace("P", "A"),
            after=commonest(part["after"].filter(fits)),
        )
        note = f"times were read as numbers of {STEPS[notation.step]}"
        return Parsed(notation, seconds / notation.step, notes={note: not clues.like})

    def spell(self, numbers: Reals) -> pa.Array:
        hours, rest = np.divmod(np.rint(np.abs(numbers) * self.step), 3600)
        after: pa.Array | str = self.after
        if self.half:
            late = self.half.replace("a", "p").replace("A", "P")
            hours, after = (hours + 11) % 12 + 1, pc.if_else(hours >= 12, late, self.half)
        seconds = (":", digits(rest % 60, 2)) if self.has_seconds else ()
        sign = pc.if_else(numbers < 0, "-", "")
        minutes = digits(rest // 60, 2)
        return glued(sign, digits(hours, self.width), self.mark, minutes, *seconds, after)


class Weeks(Notation):
    """Weeks and days, as of a pregnancy, as a count of days."""

    is_compound: ClassVar[bool] = True

    type: Literal["weeks"] = "weeks"
    mark: str = "+"
    after: str = ""

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        part = _parts(texts, WEEKS, clues)
        if not part or (has_days := matches(part["days"], ".")).mean() < 0.5:
            return None
        days = integers(part["weeks"]) * 7 + np.nan_to_num(integers(part["days"]))
        mark, after = (commonest(part[name].filter(has_days)) for name in ("mark", "after"))
        notes = {"weeks and days were read as numbers of days": not clues.like}
        return Parsed(cls(mark=mark, after=after), days, notes=notes)

    def spell(self, numbers: Reals) -> pa.Array:
        weeks, days = np.divmod(np.rint(numbers), 7)
        return glued(digits(weeks), self.mark, digits(days), self.after)


class Pair(Notation):
    """One of two numbers that share a cell. Each is a column of its own inside the engine."""

    is_compound: ClassVar[bool] = True

    type: Literal["pair"] = "pair"
    is_second: bool = False
    number: Number = Number()
    mark: str = "/"
    after: str = ""

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        if not (part := _parts(texts, PAIR, clues)):
            return None
        fits = matches(part["mark"], ".")
        sides = [part[name].filter(fits) for name in ("first", "second")]
        # One side of a visual acuity, 6/9, hardly varies, and the other takes few of its values.
        if not clues.is_measured and min(len(side.unique()) for side in sides) <= FEW_VALUES / 2:
            return None
        is_second = isinstance(clues.like, Pair) and clues.like.is_second
        found = Number.read(sides[is_second], Clues(is_measured=True))
        assert found and isinstance(found.notation, Number)  # noqa: PT018
        values = np.full(len(texts), np.nan)
        values[fits] = found.values
        mark, after = (commonest(part[name].filter(fits)) for name in ("mark", "after"))
        notation = cls(is_second=is_second, number=found.notation, mark=mark, after=after)
        note = "each cell's two numbers are modelled as two columns, and written as one"
        return Parsed(notation, values, notes={note: not clues.like})

    def spell(self, numbers: Reals) -> pa.Array:
        """Write this side: the second with the mark before it, ready to follow the first."""
        texts = self.number.spell(numbers)
        return glued(self.mark, texts, self.after) if self.is_second else texts


def _parts(texts: pa.Array, pattern: str, clues: Clues) -> dict[str, pa.Array] | None:
    """Few such texts, as of a titre or a Gleason score, are labels."""
    is_few = len(texts) <= FEW_VALUES and not clues.is_measured
    return (
        None if is_few or matches(texts[:SAMPLE], pattern).mean() < 0.5 else groups(texts, pattern)
    )
