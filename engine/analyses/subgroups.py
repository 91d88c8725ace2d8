"""Whether each group of patients keeps its share of rows and its outcome rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Dataset
from engine.data.encoder import GAP_LABEL
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, from_numbers, to_numbers
from engine.errors import Refusal

QUANTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Subgroup:
    """Shares are among the groups shown, or a withheld group's size could be had by subtraction."""

    label: str
    real_share: float
    synthetic_share: float
    real_rate: float | None
    """Of a number, its mean. None without a target, or where it rests on 1 to 4 patients."""
    synthetic_rate: float | None
    """Over all replicates' rows. None without a target, or where the group has no rows."""


@dataclass(frozen=True)
class Subgroups:
    outcome: str | None
    groups: tuple[Subgroup, ...]
    withheld: bool
    """Whether some group is left out for having fewer than 5 patients."""


def subgroups(
    dataset: Dataset, replicates: Sequence[pd.DataFrame], column: str, outcome: str | None = None
) -> Subgroups:
    """Compare the groups: a category's levels, or rounded quartiles. Gaps form a group too."""
    grouping = Grouping(dataset, column)
    size, patients = len(grouping.labels), dataset.train_owners
    synthetic = pd.concat(replicates) if len(replicates) else dataset.train.iloc[:0]
    real, made = grouping.of(dataset.train), grouping.of(synthetic)
    real_rates = made_rates = np.full(size, np.nan)
    event = dataset.schema.outcome and dataset.schema.outcome.against_rest(dataset.train, outcome)
    if event:
        events = event.events(dataset.train)
        real_rates = _means(real, events, size)
        made_rates = _means(made, event.events(synthetic), size)
        for side in (events == 0, events == 1) if event.classes else (~np.isnan(events),):
            holders = count_patients(np.where(side, real, -1), patients, size)
            real_rates[(holders > 0) & (holders < FEWEST_PATIENTS)] = np.nan
    shares = _shares(real, size).tolist(), _shares(made, size).tolist()
    rates = map(_or_none, real_rates), map(_or_none, made_rates)
    groups = tuple(map(Subgroup, grouping.labels, *shares, *rates))
    return Subgroups(event.words if event else None, groups, bool((real < 0).any()))


def groups_of_test_rows(dataset: Dataset, column: str) -> Integers:
    """Give each test row's index into `subgroups(...).groups`.

    It is −1 where the group is withheld, or has fewer than 5 test patients to be scored on.
    """
    groups = Grouping(dataset, column).of(dataset.test)
    holders = count_patients(groups + 1, dataset.test_owners)
    return np.where(holders[groups + 1] >= FEWEST_PATIENTS, groups, -1)


def used_column(dataset: Dataset, name: str) -> Column:
    used = {column.name: column for column in dataset.schema.used}
    if name not in used:
        raise Refusal(f"column must be one of {list(used)}, not {name!r}.")
    return used[name]


class Grouping:
    """A column's groups of at least 5 patients. `of` gives −1 for a row of any other."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        self._column = column = used_column(dataset, name)
        if column.is_category:
            self._cuts, labels = np.arange(len(column.levels) - 1.0), list(column.levels)
        else:
            self._cuts = _cuts(to_numbers(dataset.train[name], column), column)
            labels = _range_labels(self._cuts, column)
        labels.append(GAP_LABEL)
        holders = count_patients(self._bins(dataset.train), dataset.train_owners, len(labels))
        shown = holders >= FEWEST_PATIENTS
        self._places = np.where(shown, shown.cumsum() - 1, -1)
        self.labels = [labels[index] for index in np.flatnonzero(shown)]

    def of(self, table: pd.DataFrame) -> Integers:
        return self._places[self._bins(table)]

    def _bins(self, table: pd.DataFrame) -> Integers:
        values = to_numbers(table[self._column.name], self._column)
        return np.where(np.isnan(values), len(self._cuts) + 1, np.searchsorted(self._cuts, values))


def _cuts(values: Floats, column: Column) -> Floats:
    """Quartiles, rounded: they read better, and an exact one would be some patient's value."""
    values = values[~np.isnan(values)]
    if len(values) < 2 * FEWEST_PATIENTS or not np.ptp(values):
        return np.empty(0)
    quartiles = np.quantile(values, QUANTILES, method="lower")
    decimals = -int(np.floor(np.log10((np.ptp(quartiles) or values.std()) / 4)))
    if column.precision is not None:
        decimals = min(decimals, column.precision)
    cuts = np.unique(quartiles.round(decimals)) + 0.0
    cuts = cuts[cuts < values.max()]
    # Where most rows hold the highest value, the one useful cut is just under it.
    step = 10.0**-decimals
    return cuts if len(cuts) else np.round([values.max() - step], decimals)


def _range_labels(cuts: Floats, column: Column) -> list[str]:
    if not len(cuts):
        return ["filled"]
    if column.kind is Kind.DATE:
        names, over = from_numbers(cuts, column).astype(str).tolist(), "after"
    else:
        names, over = [f"{cut:.12g}" for cut in cuts], "over"
    between = [f"{over} {low}, up to {high}" for low, high in pairwise(names)]
    return [f"up to {names[0]}", *between, f"{over} {names[-1]}"]


def _shares(groups: Integers, size: int) -> Floats:
    counts = np.bincount(groups[groups >= 0], minlength=size)
    return counts / max(counts.sum(), 1)


def _means(groups: Integers, values: Floats, size: int) -> Floats:
    return pd.Series(values).groupby(groups).mean().reindex(range(size)).to_numpy(copy=True)


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
