"""Whether rows lie nearer to the training rows than to the test rows, and how surely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.dataset import Dataset
from engine.data.neighbours import NEAR_COPY, Index, Neighbours, Space, distinct
from engine.data.numeric import Floats, to_matrix

ALARM_ERRORS = 2.5
"""One-sided: about 0.6% false alarms."""
NEAR_COPIES_THAT_MATTER = 0.03
"""As a share of what a plain copy of the training rows would score."""


@dataclass(frozen=True)
class Lean:
    """Toward the training rows: 0 for rows that know nothing of the split, 1 for copies."""

    value: float
    error: float
    split_error: float = 0.0
    """The part of the standard error that more synthetic rows would not shrink."""

    def bound(self, errors: float) -> float:
        return self.value + errors * self.error

    def shows_copies(self, ceiling: float) -> bool:
        """Tell whether near-copies are both beyond chance and enough to matter."""
        return self.bound(-ALARM_ERRORS) > 0 and self.value >= NEAR_COPIES_THAT_MATTER * ceiling > 0


class Sides:
    """A dataset's distinct rows as `points`; `train` and `test` give each real row's point."""

    def __init__(self, dataset: Dataset) -> None:
        columns, trained = dataset.schema.used, len(dataset.train)
        self.rows = np.vstack([to_matrix(dataset.train, columns), to_matrix(dataset.test, columns)])
        # Scaled on all real rows, so that the distance itself favours neither side.
        self.space = Space(columns, self.rows)
        first, groups = distinct(self.rows)
        self.points = self.space.place(self.rows[first])
        self.train, self.test = groups[:trained], groups[trained:]
        # A patient's rows fall on one side together. Kish's design effect bounds what that adds.
        self.clustering = float(np.square(np.bincount(dataset.train_owners)).sum() / trained)
        self._sizes = np.bincount(groups)
        share = trained / len(groups)
        in_train = np.bincount(self.train, minlength=len(first)) / self._sizes
        self._leans = (in_train - share) / (1 - share or 1)
        self.ceiling = float(self._leans[self.train].mean())
        """What the training rows themselves would score: below 1 where real rows repeat."""

    @cached_property
    def _index(self) -> Index:
        return Index(self.points)

    def leans(self, queries: Floats) -> tuple[Lean, Lean]:
        """Measure the placed rows' lean, and the part that near-copies give. Needs test rows."""
        found = self._index.nearest(queries)
        near = (found.ratio <= NEAR_COPY).astype(float)
        return self._lean(found, np.ones(len(queries))), self._lean(found, near)

    def _lean(self, found: Neighbours, counted: Floats) -> Lean:
        """Each counted query spreads its weight evenly over its nearest real rows.

        If the queries knew nothing of the split, dealing the N real rows anew would give the score
        a variance of c/(1 − c) · N/(N − 1) · Σ(w − mean w)², with c the training share and w each
        real row's share of the weight. The products of different queries' weights estimate the
        part that every replicate shares.
        """
        query, point, queries = found.tied_queries, found.tied_points, len(counted)
        rows = len(self.rows)
        a_row = (counted / np.bincount(query, self._sizes[point]))[query]
        weights = np.bincount(point, a_row, len(self._sizes))
        value = (weights * self._sizes) @ self._leans / queries
        squares = self._sizes @ weights**2 - counted.sum() ** 2 / rows
        own = self._sizes[point] @ a_row**2 - counted.sum() / rows
        factor = self.clustering * len(self.train) / len(self.test) * rows / (rows - 1)
        total = factor * max(squares, 0) / queries**2
        shared = factor * max(squares - own, 0) / max(queries * (queries - 1), 1)
        return Lean(float(value), float(np.sqrt(total)), float(np.sqrt(min(shared, total))))
