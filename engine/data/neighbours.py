"""Which rows are equal, which are near, and how many patients stand behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data.columns import Column, Kind
from engine.data.numeric import Floats, Integers

Booleans = NDArray[np.bool_]
Keys = NDArray[np.uint64]

NEAR_COPY = 1 / 3
"""A near-copy is at most this share as far from one real row as from any other."""

MOST_INDICATORS = 24
MANY_COLUMNS = 48
# No real value is this many standard deviations out; a synthetic one could overflow float32.
FARTHEST = 1000.0
CELLS_A_BLOCK = 1_000_000
SPAN = 512
"""The points, and the queries, whose scores against each other fit into the cache."""
FEWEST_SPANS, FEWEST_QUERIES = 16, 200
CACHED_CELLS = 200_000


def count_patients(groups: Integers, patients: Integers, size: int = 0) -> Integers:
    """Count the distinct patients in each of the groups 0, 1, ...; a negative group is skipped."""
    span = int(patients.max(initial=0)) + 1
    if span < 4 * len(patients) and np.bincount(patients).max() == 1:
        return np.bincount(groups[groups >= 0], minlength=size)
    pairs = pd.unique((groups.astype(np.int64) * span + patients)[groups >= 0])
    return np.bincount(pairs // span, minlength=size)


def row_keys(numbers: Floats) -> Keys:
    """Hash each row of `to_matrix` to 64 bits. A gap equals a gap."""
    keys = np.zeros(len(numbers), dtype=np.uint64)
    for values in numbers.T:
        # One bit pattern for every NaN, and one for both zeros.
        canonical = np.where(np.isnan(values), np.nan, values + 0.0)
        keys = pd.util.hash_array(keys ^ canonical.view(np.uint64)) + np.uint64(1)
    return keys


def unique_keys(numbers: Floats, patients: Integers) -> Keys:
    """Find the keys of the rows that one patient alone holds."""
    groups, keys = pd.factorize(row_keys(numbers))
    return keys[count_patients(groups, patients) == 1]


class Space:
    """Places the rows of `to_matrix` so that straight-line distance suits mixed columns.

    Numbers, dates and ranks count in standard deviations of `real`. Two different categories
    are 1 apart. A gap sits at its column's mean, 1 away from every value in a direction of its own.
    """

    def __init__(self, columns: Sequence[Column], real: Floats) -> None:
        self._codes = {
            index: _level_points(len(column.levels) + 1)
            for index, column in enumerate(columns)
            if column.kind is Kind.NOMINAL
        }
        self._scaled = [index for index in range(len(columns)) if index not in self._codes]
        frame = pd.DataFrame(real[:, self._scaled])
        spread = frame.std(ddof=0).to_numpy()
        binary = np.array([columns[i].kind is Kind.BINARY for i in self._scaled], dtype=bool)
        self._centre = frame.mean().fillna(0).to_numpy()
        self._unit = np.where(binary | ~(spread > 0), 1, spread)
        self._gappy = frame.isna().any().to_numpy(bool)

    def place(self, numbers: Floats) -> Floats:
        widths = (points.shape[1] for points in self._codes.values())
        ends = np.cumsum([len(self._scaled), self._gappy.sum(), *widths])
        placed = np.empty((len(numbers), ends[-1]))
        # In blocks that stay in the processor's cache from one step to the next.
        step = max(CACHED_CELLS // max(ends[-1], 1), 256)
        for start in range(0, len(numbers), step):
            rows = numbers[start : start + step]
            scaled, marks, *levels = np.split(placed[start : start + step], ends[:-1], axis=1)
            standard = (rows[:, self._scaled] - self._centre) / self._unit
            gaps = np.isnan(standard)
            standard[gaps] = 0
            scaled[:], marks[:] = standard.clip(-FARTHEST, FARTHEST), gaps[:, self._gappy]
            codes = np.nan_to_num(rows[:, list(self._codes)], nan=-1).astype(int)
            for level, points, code in zip(levels, self._codes.values(), codes.T, strict=True):
                level[:] = points.take(code, axis=0)
        return placed


def space_width(columns: Sequence[Column]) -> int:
    """Count the directions of a `Space`, but for those of gaps."""
    return sum(
        min(len(column.levels) + 1, MOST_INDICATORS) if column.kind is Kind.NOMINAL else 1
        for column in columns
    )


def _level_points(levels: int) -> Floats:
    if levels <= MOST_INDICATORS:
        return np.eye(levels) / np.sqrt(2)
    # Random directions are nearly at right angles, and keep memory flat however many levels.
    points = np.random.default_rng(0).standard_normal((levels, MOST_INDICATORS))
    return points / np.linalg.norm(points, axis=1, keepdims=True) / np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For each query its nearest point; `tied_*` list every (query, point) at that distance."""

    point: Integers
    distance: Floats
    runner_up: Floats
    """The distance to the next point; infinite if there is none."""
    tied_queries: Integers
    tied_points: Integers

    @property
    def ratio(self) -> Floats:
        """Give 0 on top of a point, 1 where two points are equally near."""
        return self.distance / np.maximum(self.runner_up, np.finfo(float).tiny)


class Index:
    """Exact nearest neighbours among distinct points.

    Matrix products in float32 find the candidates, which beats a tree from about eight columns
    on. Their distances are then taken in float64, so a copy is at exactly 0 and ties are ties.
    With `owners`, a number for each point, the runner-up is the nearest point of another owner.
    """

    def __init__(self, points: Floats, owners: Integers | None = None) -> None:
        self._owners = owners
        self._points = np.ascontiguousarray(points)
        weights = np.hstack([self._points, _lengths(points)[:, None]], dtype=np.float32)
        weights[:, :-1] *= -2
        # A few columns multiply faster stored one by one; many are dear to transpose.
        self._weights = weights.T.copy() if points.shape[1] < MANY_COLUMNS else weights.T

    def nearest(self, queries: Floats) -> Neighbours:
        blocks = [
            self._candidates(queries[rows], rows, span) for rows, span in self._searches(queries)
        ]
        query, point, distance = (np.concatenate(part) for part in zip(*blocks, strict=True))
        order = np.lexsort((distance, query))
        query, point, distance = query[order], point[order], distance[order]
        first = np.searchsorted(query, np.arange(len(queries)))
        alone = len(self._points) == 1
        runner_up = np.full(len(queries), np.inf) if alone else distance[first + 1]
        if self._owners is not None and not alone:
            runner_up[self._owners[point[first]] == self._owners[point[first + 1]]] = np.inf
        tied = distance <= distance[first][query] * (1 + 1e-9)
        return Neighbours(point[first], distance[first], runner_up, query[tied], point[tied])

    def may_be_copies(self, queries: Floats) -> Booleans:
        """Mark the near-copies, and what float32 cannot tell from one. Quicker than `nearest`."""
        marked = np.empty(len(queries), dtype=bool)
        for rows in _blocks(len(queries), self._points):
            block, places = queries[rows], np.arange(len(rows))
            scores, lengths = _extended(block) @ self._weights, _lengths(block)
            best, doubt = scores.argmin(axis=1), _doubt(lengths)
            nearest = scores[places, best] + lengths - doubt
            self._strike(scores, best)
            next_nearest = scores[places, scores.argmin(axis=1)] + lengths + doubt
            marked[rows] = nearest <= NEAR_COPY**2 * next_nearest
        return marked

    def _searches(self, queries: Floats) -> Iterator[tuple[Integers, slice]]:
        """Some queries, and a span of the points to search for them.

        Scores against very many points overflow the processor's cache. So a first pass keeps only
        each span's best, and a query then searches the spans that hold its best two and any ties.
        """
        count = len(self._points) // SPAN
        if count < FEWEST_SPANS or self._owners is not None or len(queries) < FEWEST_QUERIES:
            everything = slice(0, len(self._points))
            yield from ((rows, everything) for rows in _blocks(len(queries), self._points))
            return
        edges = np.linspace(0, len(self._points), count + 1).astype(int).tolist()
        spans = list(starmap(slice, pairwise(edges)))
        best = np.empty((count, len(queries)), dtype=np.float32)
        for start in range(0, len(queries), SPAN):
            block = slice(start, start + SPAN)
            columns = _extended(queries[block]).T.copy()
            for row, span in zip(best, spans, strict=True):
                (self._weights[:, span].T @ columns).min(axis=0, out=row[block])
        limits = np.partition(best, 1, axis=0)[1] + _doubt(_lengths(queries))
        for row, span in zip(best, spans, strict=True):
            asking = np.flatnonzero(row <= limits)
            yield from ((asking[rows], span) for rows in _blocks(len(asking), self._points[span]))

    def _candidates(
        self, queries: Floats, numbers: Integers, span: slice
    ) -> tuple[Integers, Integers, Floats]:
        """Each query's two best points, and all that float32 cannot tell from the best."""
        rows = np.arange(len(queries))
        scores = _extended(queries) @ self._weights[:, span]
        best = scores.argmin(axis=1)
        limit = scores[rows, best] + _doubt(_lengths(queries))
        query, point = rows, best
        if len(self._points) > 1:
            self._strike(scores, best)
            second = scores.argmin(axis=1)
            close = np.flatnonzero(scores[rows, second] <= limit)
            scores[rows, second] = np.inf
            within = np.flatnonzero(scores[close] <= limit[close, None].astype(np.float32))
            more_rows, more = np.divmod(within, scores.shape[1])
            query = np.concatenate([rows, rows, close[more_rows]])
            point = np.concatenate([best, second, more]) + span.start
        return numbers[query], point, np.sqrt(_lengths(self._points[point] - queries[query]))

    def _strike(self, scores: np.ndarray, best: Integers) -> None:
        """Rule out each query's best point, and the others of its owner."""
        scores[np.arange(len(best)), best] = np.inf
        if self._owners is not None:
            scores[self._owners[best, None] == self._owners] = np.inf


def _blocks(queries: int, points: Floats) -> list[Integers]:
    """The queries' numbers. Wide rows need tall blocks, or the product waits on memory."""
    step = max(CELLS_A_BLOCK // len(points), 2 * points.shape[1], 16)
    return np.split(np.arange(queries), range(step, queries, step))


def _extended(queries: Floats) -> np.ndarray:
    """With a column of ones, which adds each point's squared length to its score."""
    return np.hstack([queries, np.ones((len(queries), 1))], dtype=np.float32)


def _lengths(rows: Floats) -> Floats:
    """Squared."""
    return np.einsum("ij,ij->i", rows, rows)


def _doubt(lengths: Floats) -> Floats:
    """How far rounding to float32 may move a query's squared distances."""
    return 1e-5 * (1 + lengths)


def distinct(numbers: Floats) -> tuple[Integers, Integers]:
    """Find the first row of each group of equal rows, and each row's group."""
    _, first, groups = np.unique(row_keys(numbers), return_index=True, return_inverse=True)
    return first, groups


def subsample(rows: int, most: int, rng: np.random.Generator) -> Integers:
    return np.arange(rows) if rows <= most else rng.choice(rows, most, replace=False)
