"""Find the few columns whose weighted sum is constant but for rounding, despite gaps and typos."""

import numpy as np

from engine.data.numeric import Floats
from engine.rules.formulas.evidence import FEWEST_WITNESSES, correlations, standardised

MOST_UNEXPLAINED = 0.25
"""Of a column's variance, by the correlations alone. Only then are the rows looked at."""
LEAST_GAIN = 12
"""A squared t statistic."""
FITTED_ROWS = 400
ROUNDS = 4
OUTLYING = 5
"""Times the median miss."""


class Relations:
    def __init__(self, values: Floats, most_terms: int) -> None:
        self._values, self._most = values, most_terms
        scaled = standardised(values)
        self._filled, self._scaled = np.isfinite(values), np.nan_to_num(scaled)
        self._gram = correlations(scaled, scaled)
        self._usable = self._gram.diagonal() > 0
        self._late = np.zeros(len(self._gram), dtype=bool)

    def leave_out(self, index: int) -> None:
        """Drop a column that is solved, so that its relation is not found again."""
        self._usable[index] = False

    def leave_last(self, index: int) -> None:
        """Seek no relation around a column, which may still be part of another's."""
        self._late[index] = True

    def around(self, index: int, roundings: Floats) -> dict[int, float] | None:
        """Give the weights, by column, of a relation that this column is part of."""
        terms = [] if self._late[index] or not self._usable[index] else self._likely(index)
        for _ in range(ROUNDS if terms else 0):
            rows = np.flatnonzero(self._filled[:, [index, *terms]].all(axis=1))[:FITTED_ROWS]
            if len(rows) < FEWEST_WITNESSES + len(terms):
                return None
            x = self._values[rows[:, None], terms]
            weights, misses = trimmed_fit(x, self._values[rows, index])
            miss = np.quantile(np.abs(misses), 0.8)
            parts = np.abs(weights) * x.std(axis=0)
            matters = parts > max(miss / 2, 1e-6 * parts.max())
            rounding = np.hypot.reduce([roundings[index], *(weights * roundings[terms])])
            more = self._missed(rows, misses, [index, *terms]) if len(terms) < self._most else []
            if matters.all() and not more:
                is_exact = miss <= 1.5 * rounding
                return {index: -1.0, **dict(zip(terms, weights, strict=True))} if is_exact else None
            terms = [term for term, stays in zip(terms, matters, strict=True) if stays] + more
            if not terms:
                break
        return None

    def _likely(self, index: int) -> list[int]:
        """Forward selection on the correlations, by a growing Cholesky factor."""
        rows = self._filled[:, index].sum()
        shared, own = self._gram[index].copy(), self._usable.astype(float)
        own[index], left = 0, 1.0
        factor, terms = np.empty((self._most, len(own))), list[int]()
        while len(terms) < self._most and left > 1e-6:
            gains = np.where(own > 1e-4, shared**2 / np.maximum(own, 1e-4), 0)
            best = int(gains.argmax())
            if (
                gains[best] * (rows - len(terms)) < LEAST_GAIN / 3 * left
                or gains[best] < left / 100
            ):
                break
            done = factor[: len(terms)]
            factor[len(terms)] = step = (self._gram[best] - done[:, best] @ done) / own[best] ** 0.5
            shared -= step * shared[best] / own[best] ** 0.5
            own, left = own - step**2, left - gains[best]
            terms.append(best)
        return terms if left <= MOST_UNEXPLAINED else []

    def _missed(self, rows: np.ndarray, misses: Floats, taken: list[int]) -> list[int]:
        """The columns, if any, that clearly explain part of what the terms miss."""
        limit = np.quantile(np.abs(misses), 0.97)
        if limit < 1e-9 * np.abs(self._values[rows, taken[0]]).max():
            return []
        misses, others = misses.clip(-limit, limit), self._scaled[rows]
        basis = np.linalg.qr(np.column_stack([others[:, taken[1:]], np.ones(len(rows))]))[0]
        misses = misses - basis @ (basis.T @ misses)
        own = np.einsum("ij,ij->j", others, others) - np.square(basis.T @ others).sum(axis=0)
        gains = (misses @ others) ** 2 / np.maximum(own, 1e-3) / max(misses.var(), 1e-300)
        gains[taken] = 0
        gains *= self._usable
        return [int(i) for i in np.argsort(-gains)[:3] if gains[i] > 2 * LEAST_GAIN]


def trimmed_fit(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Fit least squares with an intercept, without the outlying rows. Give weights and misses."""
    centre, spread = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    design = np.column_stack([(x - centre) / spread, np.ones(len(x))])
    # A wild value pulls the fit to itself, and would then not look outlying.
    distances = np.abs(np.column_stack([design, (y - y.mean()) / (y.std() or 1)])).max(axis=1)
    kept = distances <= max(np.quantile(distances, 0.9), 3)
    weights = np.zeros(design.shape[1])
    for _ in range(ROUNDS):
        part = design[kept]
        # The ridge leaves a weight as it was where no kept row speaks of it.
        gram = part.T @ part + 1e-9 * np.eye(len(weights))
        weights += np.linalg.solve(gram, part.T @ (y[kept] - part @ weights))
        misses = y - design @ weights
        kept = np.abs(misses) <= max(OUTLYING * np.median(np.abs(misses)), 1e-9 * y.std())
    return weights[:-1] / spread, misses
