"""The fields drawn so far, real or synthetic, as the next field's model sees them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.encoding import Field
from engine.data.numeric import Floats, Integers
from engine.generators.levels import level_positions
from engine.generators.matched.margins import SMALLEST_GROUP, Margin

Flags = NDArray[np.bool_]
Redraw = Callable[[Integers], Floats]
"""New values for some rows, from the model that gave their first ones."""

MOST_STUDIED_ROWS = 30_000


class Known:
    """A table that grows a field at a time. Fields go by their index in the encoded table."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.values: dict[int, Floats] = {}
        self.margins: dict[int, Margin] = {}
        self.inputs: list[Floats] = []

    def add(self, index: int, margin: Margin, values: Floats) -> None:
        self.values[index] = values
        self.margins[index] = margin
        self.inputs += margin.inputs(values)

    def present(self, field: Field) -> Flags:
        """The rows in which a field holds no stand-in."""
        if field.gap_flag is None:
            return np.ones(self.rows, dtype=bool)
        return self.values[field.gap_flag] == 0

    def numbers(self) -> list[int]:
        """The fields that are numbers and vary."""
        return [
            index
            for index, margin in self.margins.items()
            if not margin.field.is_category and len(margin.levels) > 1
        ]


@dataclass(frozen=True)
class Outcome:
    """The real field that a model is fitted to."""

    values: Floats
    rows: Integers
    """Those that count, in random order. Each is a donor."""
    margin: Margin

    @classmethod
    def of(cls, field: Field, values: Floats, rows: Integers) -> "Outcome":
        return cls(values, rows, Margin.of(values[rows], field))

    @property
    def studied(self) -> Integers:
        """The rows from which a model's form is learnt."""
        return self.rows[:MOST_STUDIED_ROWS]


@dataclass(frozen=True)
class Predictors:
    """The known inputs, and one more for each nominal field with too many levels for indicators."""

    positions: dict[int, Floats]

    @classmethod
    def fit(cls, known: Known, rows: Integers, outcome: Floats, *, nominal: bool) -> "Predictors":
        """`outcome` holds a value for each of `rows`."""
        positions = {}
        for index, margin in known.margins.items():
            if margin.has_many_levels:
                codes = known.values[index][rows].astype(int)
                # Small levels share one position, which so reveals no patient's own value.
                small = np.bincount(codes, minlength=len(margin.levels)) < SMALLEST_GROUP
                pooled = np.where(small, 0, np.arange(1, len(small) + 1))
                places = level_positions(pooled[codes], outcome, nominal=nominal)
                met = places[pooled[codes]]
                positions[index] = (places[pooled] - met.mean()) / (met.std() or 1)
        return cls(positions)

    def of(self, known: Known) -> list[Floats]:
        placed = [places[known.values[i].astype(int)] for i, places in self.positions.items()]
        return known.inputs + placed


def stack(columns: list[Floats], rows: Integers) -> Floats:
    """Some rows of each column, as a matrix of columns × rows."""
    return np.array([column[rows] for column in columns]).reshape(len(columns), len(rows))
