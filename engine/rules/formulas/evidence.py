"""The rows on which formulas are sought, and the test that every proposal must pass."""

from collections.abc import Sequence
from graphlib import CycleError

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, NUMBERS, Column, Kind
from engine.data.dataset import Dataset
from engine.data.derived.evaluation import Cells, has_numbers
from engine.data.derived.formula import Formula, in_order
from engine.data.numeric import Floats

SEARCHED_ROWS = 2000
CHECKED_ROWS = 20_000
CHANCE = 0.001
FEWEST_WITNESSES = 10
TYPOS = 0.05
"""The share of rows that may break a formula of numbers, which nothing obeys by accident."""
FEWER_TYPOS = 0.02
"""For a formula of one column, since a good predictor also gets most rows right."""
TIMES_TYPOS = 4
"""Against the rows without the commonest value, which any formula can guess, times that share."""


class Evidence:
    """Some training rows, one a patient and in random order, and the formulas accepted so far."""

    def __init__(self, dataset: Dataset, stated: Sequence[Formula]) -> None:
        self.schema, self.formulas = dataset.schema, list(stated)
        self.columns = dataset.schema.used
        rows = np.random.default_rng(0).permutation(len(dataset.train))
        witnesses = rows[~pd.Series(dataset.train_owners[rows]).duplicated().to_numpy()]

        def cells(chosen: np.ndarray) -> Cells:
            return Cells.of(dataset.train.iloc[chosen], self.columns)

        self.searched = cells(witnesses[:SEARCHED_ROWS])
        self.witnesses = cells(witnesses[:CHECKED_ROWS])
        self._visits = cells(rows[:CHECKED_ROWS]) if len(witnesses) < len(rows) else None

    def is_open(self, name: str) -> bool:
        """Tell whether a column may still get a formula."""
        return all(one.column != name for one in self.formulas)

    def matrix(self, columns: Sequence[Column]) -> Floats:
        values = [self.searched.values(column.name) for column in columns]
        return np.array(values).reshape(len(columns), self.searched.rows).T

    def merit(self, formula: Formula) -> int:
        """Count the rows that obey it, less those that break it."""
        obeys, breaks = formula.judge(self.searched)
        return int(obeys.sum() - breaks.sum())

    def supports(self, formula: Formula, typos: float = TYPOS, fitted: float = 0) -> bool:
        """Tell whether rows obey it beyond chance, given the nats that were `fitted` to them."""
        obeys, breaks = formula.judge(self.witnesses)
        judged = obeys | breaks
        if obeys.sum() < FEWEST_WITNESSES or breaks.sum() > typos * judged.sum():
            return False
        values = self.witnesses.values(formula.column)
        if breaks.sum() > TIMES_TYPOS * typos * _unusual(values[judged]).sum():
            return False
        # The columns of a condition need not vary in the rows that meet it.
        for name in formula.columns[: 2 if formula.words else None]:
            if _unusual(self.witnesses.values(name)[obeys]).sum() < FEWEST_PATIENTS:
                return False
        searches = (len(formula.sources) + 1) * np.log(len(self.columns)) - np.log(CHANCE)
        cost = searches + fitted + breaks.sum() * np.log(judged.sum())
        if obeys.sum() * _surprise(values[obeys], formula.slack) < cost:
            return False
        if self._visits is None:
            return True
        obeys, breaks = formula.judge(self._visits)
        return bool(breaks.sum() <= typos * (obeys | breaks).sum())

    def accept(self, formula: Formula, *, is_second: bool = False) -> bool:
        """Keep a formula, unless its column has one or it would close a circle."""
        if not (is_second or self.is_open(formula.column)):
            return False
        try:
            self.formulas = list(in_order([*self.formulas, self._with_ends(formula)]))
        except CycleError:
            return False
        return True

    def _with_ends(self, formula: Formula) -> Formula:
        """An extreme that many patients share ends a scale, and 0 ends a positive quantity."""
        if self.witnesses.column(formula.column).kind not in NUMBERS or formula.steps:
            return formula
        values = np.sort((self._visits or self.witnesses).values(formula.column))
        values, held = values[~np.isnan(values)], self.witnesses.values(formula.column)
        lowest, highest = (
            float(end) if (held == end).sum() >= FEWEST_PATIENTS else None
            for end in values[[0, -1]]
        )
        if lowest is None and values[0] >= 0:
            lowest = 0.0
        return formula.model_copy(update={"lowest": lowest, "highest": highest})


def is_quantity(column: Column) -> bool:
    return column.kind in NUMBERS or (column.kind is Kind.ORDINAL and has_numbers(column.levels))


def standardised(matrix: Floats) -> Floats:
    """Scale columns to unit spread, after pulling in wild values such as typos. Gaps stay."""
    ordered, counts = np.sort(matrix, axis=0), np.isfinite(matrix).sum(axis=0)
    low, high = (
        np.take_along_axis(ordered, ((counts - 1) * share).astype(int)[None], axis=0)
        for share in (0.05, 0.95)
    )
    reach = np.where(high > low, high - low, np.inf)
    clipped = matrix.clip(low - reach / 2, high + reach / 2)
    centred = clipped - np.nansum(clipped, axis=0) / np.maximum(counts, 1)
    spread = np.sqrt(np.nansum(centred**2, axis=0) / np.maximum(counts, 1))
    return centred / np.where(spread > 1e-9, spread, np.inf)


def correlations(left: Floats, right: Floats) -> Floats:
    """Correlate standardised columns, each pair on the rows that have both."""
    filled = np.isfinite(left).astype(float), np.isfinite(right).astype(float)
    left, right = np.nan_to_num(left), np.nan_to_num(right)
    sizes = np.sqrt(((left**2).T @ filled[1]) * (filled[0].T @ right**2))
    enough = (filled[0].T @ filled[1] >= FEWEST_WITNESSES) & (sizes > 0)
    return np.where(enough, left.T @ right / np.where(enough, sizes, 1), 0)


def _unusual(values: Floats) -> np.ndarray:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return places != counts.argmax()


def _surprise(values: Floats, slack: float) -> float:
    """The nats in guessing one value to within the slack."""
    classes = np.floor(values / (2 * slack)) if slack else values
    shares = np.unique(classes, return_counts=True)[1] / len(values)
    return float(-shares @ np.log(shares))
