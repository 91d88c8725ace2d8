"""A paper's first table: who is in each arm, and how far the arms differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from engine.analyses.subgroups import Grouping, used_column
from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Dataset
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, to_numbers
from engine.errors import Refusal

MOST_ARMS, MOST_LEVELS = 4, 8


@dataclass(frozen=True)
class Summary:
    """One line in one table. A gap is NaN."""

    means: tuple[float, ...]
    """By arm; of a level, its share."""
    spreads: tuple[float, ...]
    difference: float
    """Standardised: the difference in means over the root of the mean of the two variances.
    Of more than two arms, the largest between any two, without its sign."""


@dataclass(frozen=True)
class Line:
    column: str
    label: str
    is_share: bool
    real: Summary
    synthetic: Summary
    is_thin: bool
    """Whether fewer than 5 patients, or synthetic rows, are behind one of its numbers."""


@dataclass(frozen=True)
class Baseline:
    by: str
    arms: tuple[str, ...]
    real_rows: tuple[int, ...]
    """By arm, in the whole file."""
    synthetic_rows: tuple[int, ...]
    lines: tuple[Line, ...]


def baseline(dataset: Dataset, table: pd.DataFrame, by: str, names: Sequence[str]) -> Baseline:
    """Describe some columns in the largest groups of `by`, in the whole file and in a table."""
    whole = dataset.whole()
    grouping = Grouping(whole, by)
    ours, theirs = grouping.of(whole.train), grouping.of(table)
    arms = np.sort(np.argsort(-np.bincount(ours[ours >= 0]), kind="stable")[:MOST_ARMS])
    if not len(arms):
        raise Refusal(f"{by} has no group of {FEWEST_PATIENTS} patients.")
    lines = []
    for column in (used_column(whole, name) for name in dict.fromkeys(names) if name != by):
        for label, levels in _lines_of(column, whole.train):
            real, made = (_values(rows, column, levels) for rows in (whole.train, table))
            is_share = bool(levels)
            sides = (real, ours, whole.train_owners), (made, theirs, np.arange(len(table)))
            is_thin = any(_is_thin(*side, arms, is_share) for side in sides)
            summaries = _summary(real, ours, arms, is_share), _summary(made, theirs, arms, is_share)
            lines.append(Line(column.name, label, is_share, *summaries, is_thin))
    sizes = (tuple(int((groups == arm).sum()) for arm in arms) for groups in (ours, theirs))
    labels = tuple(grouping.labels[arm] for arm in arms)
    return Baseline(by, labels, next(sizes), next(sizes), tuple(lines))


def _lines_of(column: Column, rows: pd.DataFrame) -> list[tuple[str, list[int]]]:
    """The rarer levels share a line. Left out, their share could still be had by subtraction."""
    if not column.is_category:
        return [] if column.kind is Kind.DATE else [(column.name, [])]
    if column.kind is Kind.BINARY:
        return [(f"{column.name} = {column.levels[1]}", [1])]
    order = np.argsort(-rows[column.name].value_counts(sort=False).to_numpy()).tolist()
    own, rest = sorted(order[:MOST_LEVELS]), order[MOST_LEVELS:]
    lines = [(f"{column.name} = {column.levels[level]}", [level]) for level in own]
    return [*lines, (f"{column.name}, any other", rest)] if rest else lines


def _values(rows: pd.DataFrame, column: Column, levels: list[int]) -> Floats:
    values = to_numbers(rows[column.name], column)
    return np.where(np.isnan(values), np.nan, np.isin(values, levels)) if levels else values


def _summary(values: Floats, groups: Integers, arms: Integers, is_share: bool) -> Summary:
    grouped = pd.Series(values).groupby(groups)
    means = grouped.mean().reindex(arms).to_numpy()
    variances = grouped.var(ddof=int(not is_share)).reindex(arms).to_numpy()
    with np.errstate(all="ignore"):
        differences = pd.Series(
            [
                (means[b] - means[a]) / np.sqrt((variances[a] + variances[b]) / 2)
                for a, b in combinations(range(len(arms)), 2)
            ],
            dtype=float,
        )
    difference = (differences if len(arms) == 2 else differences.abs()).max()
    return Summary(tuple(means), tuple(np.sqrt(variances)), float(difference))


def _is_thin(
    values: Floats, groups: Integers, owners: Integers, arms: Integers, is_share: bool
) -> bool:
    sides = (values == 0, values == 1) if is_share else (~np.isnan(values),)
    holders = np.array(
        [count_patients(np.where(side, groups, -1), owners, arms.max() + 1)[arms] for side in sides]
    )
    return bool((holders < FEWEST_PATIENTS).any())
