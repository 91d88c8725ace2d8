"""Rows as an outsider would weigh them: by how unusual each value is among the real rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.numeric import Floats

MOST_LEVELS = 20
BANDS = 6


class Features:
    """Fitted on real rows of `to_matrix`. A gap has the mean value, and a mark of its own."""

    def __init__(self, columns: Sequence[Column], real: Floats) -> None:
        self._ordered = [column.kind is not Kind.NOMINAL for column in columns]
        self._sorted = [np.sort(values[~np.isnan(values)]) for values in real.T]
        self._normals = [_normal_table(values) for values in self._sorted]
        self._gappy = np.isnan(real).sum(axis=0) >= FEWEST_PATIENTS
        self._marks = [
            _cuts(values) if is_ordered else _levels(values)
            for values, is_ordered in zip(self._sorted, self._ordered, strict=True)
        ]

    def scores(self, rows: Floats) -> list[Floats]:
        """Give each column a block of normal scores or, if it is nominal, of indicators."""
        return [
            self._marked(index, self._normal(index, v) if is_ordered else self._steps(index, v), v)
            for index, (v, is_ordered) in enumerate(zip(rows.T, self._ordered, strict=True))
        ]

    def steps(self, rows: Floats) -> list[Floats]:
        """Give each column a block of indicators: for its levels, or for passing its sextiles."""
        return [self._marked(i, self._steps(i, values), values) for i, values in enumerate(rows.T)]

    def answers(self, index: int, values: Floats) -> Floats:
        """Put a column as yes-or-no questions: each level or else its upper half; NaN in a gap."""
        steps = self._steps(index, values)
        if self._ordered[index] and steps.shape[1]:
            shares = np.searchsorted(self._sorted[index], self._marks[index], side="right")
            steps = steps[:, [np.abs(shares - len(self._sorted[index]) / 2).argmin()]]
        return np.where(np.isnan(values)[:, None], np.nan, steps)

    def _steps(self, index: int, values: Floats) -> Floats:
        compare = np.greater if self._ordered[index] else np.equal
        return compare(values, self._marks[index][:, None]).astype(float).T

    def _normal(self, index: int, values: Floats) -> Floats:
        (distinct, table), scores = self._normals[index], np.zeros(len(values))
        # Sorted values are found several times faster. Gaps sort last.
        order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
        places = distinct.searchsorted(values[order])
        scores[order] = table[2 * places + (distinct[places] == values[order])]
        return scores[:, None]

    def _marked(self, index: int, block: Floats, values: Floats) -> Floats:
        return np.column_stack([block, np.isnan(values)]) if self._gappy[index] else block


def _normal_table(ascending: Floats) -> tuple[Floats, Floats]:
    """Give the distinct values, then NaN; and the normal scores just below and at each in turn."""
    distinct, starts = np.unique(np.r_[ascending, np.nan], return_index=True)
    places = np.column_stack([2 * starts, starts + np.r_[starts[1:], len(ascending)]]).ravel()
    return distinct, ndtri((places + 1) / (2 * len(ascending) + 2))


def _cuts(ascending: Floats) -> Floats:
    if not len(ascending):
        return ascending
    cuts = np.quantile(ascending, np.arange(1, BANDS) / BANDS, method="lower")
    below_top = ascending[ascending < ascending[-1]]
    # Where most rows hold the highest value, the one useful cut is just under it.
    return np.unique(np.minimum(cuts, below_top[-1])) if len(below_top) else below_top


def _levels(ascending: Floats) -> Floats:
    levels, counts = np.unique(ascending, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return levels[commonest[counts[commonest] >= FEWEST_PATIENTS]]
