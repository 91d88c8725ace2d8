"""Rows as points that noise can be mixed into: numbers as normal scores, categories one-hot."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.data.encoder import Encoded
from engine.data.numeric import Floats, Integers


@dataclass(frozen=True, eq=False)
class Space:
    numbers: list[int]
    categories: list[int]
    """The fields of each kind. A point has all the numbers first."""
    ordered_values: Floats
    """A column for each number."""

    @classmethod
    def of(cls, table: Encoded) -> "Space":
        numbers = [index for index, field in enumerate(table.fields) if not field.is_category]
        categories = [index for index, field in enumerate(table.fields) if field.is_category]
        return cls(numbers, categories, np.sort(table.values[:, numbers], axis=0))

    def encode(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Give the numbers' scores, then the categories' codes.

        Equal values get their ranks in a random order, so that a pile becomes a stretch of scores.
        """
        scores = np.empty((len(values), len(self.numbers)))
        for place, index in enumerate(self.numbers):
            order = np.lexsort((rng.random(len(values)), values[:, index]))
            scores[order, place] = self._scores
        return np.hstack([scores, values[:, self.categories]])

    def decode(self, scores: Floats, codes: Integers) -> Floats:
        values = np.empty((len(scores), len(self.numbers) + len(self.categories)))
        values[:, self.categories] = codes
        for place, index in enumerate(self.numbers):
            values[:, index] = np.interp(
                scores[:, place], self._scores, self.ordered_values[:, place]
            )
        return values

    @property
    def _scores(self) -> Floats:
        rows = len(self.ordered_values)
        return special.ndtri((np.arange(rows) + 0.5) / rows)
