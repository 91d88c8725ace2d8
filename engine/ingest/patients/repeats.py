"""Columns that repeat together, as those of a patient with several rows do.

Rows that share a value of one column are compared in the others. The yardstick is how well rows
with the next value agree: a smooth dependence, such as of sex on height, shows there as much, while
being the same patient does not.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.numeric import Floats, Integers
from engine.ingest.readers.values import Form, Values

FEWEST_VALUES = 10
WINDOW_ROWS = 20_000
MOST_ROWS_A_VALUE = 1_000
MOST_PAIRS = 4_000
MOST_COMPARISONS = 300_000
MOST_KEY_COLUMNS = 5
CHANCE = 1e-5
FIXED = 0.85
"""The agreement beyond chance, from 0 to 1, from which a column is fixed. It allows for typos."""
PREDICTED = 0.9
"""The share of its variance that other columns explain, from which a column is derived."""


@dataclass(frozen=True)
class Repeat:
    """Rows with the same `key` are alike far beyond chance."""

    key: tuple[Values, ...]
    fixed: tuple[Values, ...]
    """The other columns in which they agree. With none, the key is made of traits."""
    size: float
    """The mean number of rows with one key."""


class Repeats:
    def __init__(self, table: Sequence[Values], traits: Collection[str]) -> None:
        self._table = table
        self._is_trait = np.array([values.name in traits for values in table])
        # Short hashes, row by row and 0 for a gap, so that whole rows are compared at once.
        self._cells = np.empty((len(table[0].numbers), len(table)), np.uint16)
        for index, values in enumerate(table):
            hashes = pd.util.hash_array(values.numbers + 0.0).astype(np.uint16)
            self._cells[:, index] = np.maximum(hashes, 1) * ~np.isnan(values.numbers)
        self._chance = np.array([_collision(column[:WINDOW_ROWS]) for column in self._cells.T])
        self._most_pairs = min(MOST_PAIRS, MOST_COMPARISONS // len(table))

    def starting_from(self, seed: Values) -> Iterator[Repeat]:
        """Grow a key from one column, until it fixes another."""
        distinct, given = len(seed.distinct), len(seed.given)
        if not max(FEWEST_VALUES, given / MOST_ROWS_A_VALUE) <= distinct < given:
            return
        rows = _window(seed)
        key = [self._table.index(seed)]
        unfit = set(key)
        while len(key) <= MOST_KEY_COLUMNS:
            left, right, other = self._pairs(key, rows)
            agreement, chance, is_clear = self._compare(left, right, other)
            beyond = (agreement - chance) / np.maximum(1 - chance, 1e-9)
            clear = [index for index in np.flatnonzero(is_clear).tolist() if index not in unfit]
            clear.sort(key=lambda index: -beyond[index])
            unfit |= {i for i in clear[:20] if _follows(self._table[i], seed, left)}
            clear = [index for index in clear if index not in unfit]
            if not clear:
                return
            if fixed := [index for index in clear if beyond[index] >= FIXED]:
                yield self._repeat(key, fixed, rows)
                return
            traits = [i for i in clear if self._is_trait[i] and beyond[i] > 0.7 * beyond[clear[0]]]
            best = (traits or clear)[0]
            key.append(best)
            unfit.add(best)
            is_strong = beyond[best] >= 0.3 or agreement[best] >= 3 * chance[best]
            if is_strong and self._is_trait[key].all():
                yield self._repeat(key, [], rows)

    def _pairs(self, key: list[int], rows: Integers) -> tuple[Integers, Integers, Integers]:
        """Rows; for each, one with the same key; and one with the next."""
        numbers = np.array([self._table[index].numbers[rows] for index in key])
        order = np.lexsort(numbers)
        numbers, rows = numbers[:, order], rows[order]
        is_same = (numbers[:, 1:] == numbers[:, :-1]).all(axis=0)
        starts = np.flatnonzero(np.r_[True, ~is_same])
        first = np.flatnonzero(is_same)
        group = np.searchsorted(starts, first, "right") - 1
        # The first pairs of every group come first, so that one common value cannot fill them.
        depth = first - starts[group]
        chosen = np.lexsort((rows[first] * 2_654_435_761 % 1_000_003, depth))[: self._most_pairs]
        chosen = chosen[depth[chosen] < 50]
        first, group, depth = first[chosen], group[chosen], depth[chosen]
        beside = np.where(group + 1 < len(starts), group + 1, group - 1)
        sizes = np.diff(np.r_[starts, len(rows)])
        return rows[first], rows[first + 1], rows[starts[beside] + depth % sizes[beside]]

    def _compare(self, left: Integers, right: Integers, other: Integers) -> tuple[Floats, ...]:
        """For each column: the pairs' agreement, that by chance, and whether it is clearly more."""
        cells = self._cells[left]

        def count(rows: Integers) -> tuple[Integers, Integers]:
            theirs = self._cells[rows]
            both = (cells > 0) & (theirs > 0)
            return (both & (cells == theirs)).sum(axis=0), both.sum(axis=0)

        (same, pairs), (near, neighbours) = count(right), count(other)
        chance = np.maximum(self._chance, near / np.maximum(neighbours, 1))
        agreement = same / np.maximum(pairs, 1)
        # Chernoff's bound on the binomial tail.
        seen, usual = (np.clip(share, 1e-9, 1 - 1e-9) for share in (agreement, chance))
        surprise = seen * np.log(seen / usual) + (1 - seen) * np.log((1 - seen) / (1 - usual))
        is_clear = (same > 2) & (seen > usual) & (pairs * surprise > -np.log(CHANCE))
        return agreement, chance, is_clear

    def _repeat(self, key: list[int], fixed: list[int], rows: Integers) -> Repeat:
        keys = pd.DataFrame({index: self._table[index].numbers[rows] for index in key})
        columns = (tuple(self._table[index] for index in part) for part in (key, fixed))
        return Repeat(next(columns), next(columns), len(rows) / len(keys.drop_duplicates()))


def is_derived(values: Values, sources: Sequence[Values]) -> bool:
    """Tell whether a number follows from others, as a BMI or a risk score does.

    It then fixes them in rows that are equal by chance.
    """
    if values.form is not Form.NUMBER:
        return False
    frame = pd.DataFrame({v.name: v.numbers[:WINDOW_ROWS] for v in (values, *sources[:20])})
    ranks = frame.dropna(subset=values.name).drop_duplicates().rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    spare = len(ranks) - ranks.shape[1]
    if spare < FEWEST_VALUES:
        return False
    own, rest = ranks[:, 0], ranks[:, 1:]
    errors = own - rest @ np.linalg.lstsq(rest, own)[0]
    return bool(errors @ errors / spare < (1 - PREDICTED) * own.var())


def _window(seed: Values) -> Integers:
    """All rows of some of the values, shuffled: neighbours in a file are often alike."""
    distinct = seed.distinct
    count = max(len(distinct) * WINDOW_ROWS // len(seed.given), FEWEST_VALUES)
    some = distinct[max((len(distinct) - count) // 2, 0) :][:count]
    rows = np.flatnonzero((seed.numbers >= some[0]) & (seed.numbers <= some[-1]))
    return np.random.default_rng(0).permutation(rows)[: 5 * WINDOW_ROWS]


def _collision(cells: np.ndarray) -> float:
    counts = np.bincount(cells)[1:].astype(float)
    return float(counts @ counts / counts.sum() ** 2) if counts.any() else 1.0


def _follows(values: Values, seed: Values, rows: Integers) -> bool:
    """Whether a column only rises or falls with the seed, as an age band does with age."""
    if seed.form is Form.LABEL:
        return False
    numbers = values.numbers[rows[np.argsort(seed.numbers[rows], kind="stable")]]
    numbers = numbers[~np.isnan(numbers)]
    steps = np.diff(numbers)
    if values.form is Form.LABEL:
        return int(np.count_nonzero(steps)) < len(np.unique(numbers)) > 1
    rises, falls = steps[steps > 0].sum(), -steps[steps < 0].sum()
    return bool(min(rises, falls) < 0.2 * max(rises, falls))
