"""Rows as sequences of one token a column, in a vocabulary of only the table's tokens.

A category's token is its level. A number's token is one of up to 64 bands of its ranks, so that a
skewed column uses all of them and a pile of zeros has one to itself. Each column has tokens of its
own, which therefore stand for its name as well.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.data.encoder import Field
from engine.data.numeric import Floats, Integers

# Even in normal scores, and so narrowest in the tails, where values lie furthest apart.
EDGES = np.linspace(-3.1, 3.1, 63)


@dataclass(frozen=True, eq=False)
class Tokens:
    """One column's tokens, counted from 0 in the order of its values."""

    field: Field
    ordered_values: Floats
    starts: Integers
    """Where each token's values start in `ordered_values`, with the end as the last entry."""

    @classmethod
    def of(cls, field: Field, values: Floats) -> "Tokens":
        ordered = np.sort(values)
        starts = np.unique(ordered, return_index=True)[1]
        if not field.is_category:
            bands = EDGES.searchsorted(_normal_scores(np.r_[starts, len(values)]))
            starts = starts[np.unique(bands, return_index=True)[1]]
        return cls(field, ordered, np.r_[starts, len(values)])

    @property
    def counts(self) -> Integers:
        return np.diff(self.starts)

    @property
    def scores(self) -> Floats:
        """Place each token in the column, at the normal score of its middle rank."""
        return _normal_scores(self.starts)

    def encode(self, values: Floats) -> Integers:
        return self.ordered_values[self.starts[1:-1]].searchsorted(values, side="right")

    def decode(self, tokens: Integers, rng: np.random.Generator) -> Floats:
        """Draw for each token a value from the spread of its band."""
        ranks = rng.uniform(self.starts[tokens], self.starts[tokens + 1] - 1)
        return np.interp(ranks, np.arange(len(self.ordered_values)), self.ordered_values)


def _normal_scores(starts: Integers) -> Floats:
    return special.ndtri((starts[:-1] + starts[1:]) / (2 * starts[-1]))
