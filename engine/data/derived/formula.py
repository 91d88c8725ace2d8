"""How one column follows from others."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np
from pydantic import BaseModel

from engine.data.columns import NUMBERS, Column, Kind
from engine.data.derived.evaluation import NOISE, Cells, evaluate
from engine.data.derived.language import assigned, parse
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats
from engine.wording import listed

SINGLE_PRECISION = 1e-5
"""Statistical files often keep about six figures of a computed number."""


class Formula(BaseModel, frozen=True):
    column: str
    sources: tuple[str, ...]
    expression: str
    """In the language of `language.py`. Where it gives a gap, it says nothing of the row."""
    cuts: tuple[float, ...] = ()
    steps: tuple[float | None, ...] = ()
    """For bands and recodings: the value below the first cut, and from each cut on."""
    slack: float = 0
    """How far real rows stray because their sources were rounded after it was computed."""
    lowest: float | None = None
    highest: float | None = None
    """The ends of the column's scale, where it has any."""
    days: float | None = None
    """Where it is the time from its first source to its second, the days in one of its units."""
    is_stated: bool = False
    """Whether it is the user's. `expression` is then their whole statement."""
    words: str = ""
    """The sentence, where that is not `column = expression`."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column, *self.sources)

    @property
    def sentence(self) -> str:
        if self.steps:
            return f"{self.column} follows from {listed(self.sources)}."
        return self.words or f"{self.column} = {self.expression}"

    def compute(self, cells: Cells) -> Floats:
        like = None if self.steps else cells.column(self.column)
        tree = parse(self.expression)
        if self.is_stated and (assignment := assigned(tree)):
            tree = assignment[1]
        values = evaluate(tree, cells, like)
        if not self.steps:
            return values
        stepped = np.array(self.steps, dtype=float)[np.searchsorted(self.cuts, values, "right")]
        return np.where(np.isnan(values), np.nan, stepped)

    def judge(self, cells: Cells) -> tuple[Booleans, Booleans]:
        """Mark the rows that obey it, and those that break it. A row with a gap does neither."""
        column, values = cells.column(self.column), cells.values(self.column)
        allowed = self.slack + half_step(column) + NOISE
        misses = np.abs(self.compute(cells) - values)
        if column.kind in NUMBERS:
            misses -= SINGLE_PRECISION * np.abs(values)
        return misses <= allowed, misses > allowed

    def broken_by(self, cells: Cells) -> Booleans:
        values = cells.values(self.column)
        lowest, highest = np.array([self.lowest, self.highest], dtype=float)
        return self.judge(cells)[1] | (values < lowest) | (values > highest)


class Check(BaseModel, frozen=True):
    """A rule of the user's that gives no column its value."""

    statement: str
    columns: tuple[str, ...]


def half_step(column: Column) -> float:
    """Give the most that rounding to the column's precision moves a value."""
    if column.kind is Kind.DATE:
        return 1e-5 if column.has_time else 0.5
    if column.is_category:
        decimals = max(len(level.partition(".")[2]) for level in column.levels)
        return 0.5 * 10.0**-decimals
    return 0 if column.precision is None else 0.5 * 10.0**-column.precision


def in_order(formulas: Sequence[Formula]) -> tuple[Formula, ...]:
    """Put each after those of its sources. A circle raises `graphlib.CycleError`."""
    needs = {
        index: [other for other, one in enumerate(formulas) if one.column in formula.sources]
        for index, formula in enumerate(formulas)
    }
    return tuple(formulas[index] for index in TopologicalSorter(needs).static_order())
