"""A series' distribution in each period of the follow-up, where periods clearly differ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeRegressor

from engine.data.columns import FEWEST_PATIENTS
from engine.data.courses import Courses
from engine.data.encoder import Field
from engine.data.neighbours import Booleans, subsample
from engine.data.numeric import Floats, Integers
from engine.generators.matched.margins import Blur, Margin

FEWEST_ROWS = 15
MOST_PERIODS = 40
STEP = 2.0
"""Between two periods of different patients, in standard errors of a mean."""
MOST_STUDIED = 50_000
EVIDENCE = 10.0
"""The chi-squared that a cut must gain, in the mean and spread of the normal scores."""


@dataclass(frozen=True, eq=False)
class Periods:
    cuts: Floats
    margins: list[Margin]
    caps: tuple[float, float]
    """Of the fifth patient from each end. Protection would undo a tuning that went past them."""

    @classmethod
    def fit(
        cls,
        values: Floats,
        axis: Floats,
        owners: Integers,
        field: Field,
        blur: Blur,
        rng: np.random.Generator,
    ) -> "Periods":
        known = ~np.isnan(values)
        values, axis, owners = values[known], axis[known], owners[known]
        some = subsample(len(values), MOST_STUDIED, rng)
        cuts = _cuts(normal_scores(values[some]), axis[some])
        periods = _members(cuts, axis, np.ones(len(axis), bool))
        margins = [Margin.of(values[rows], owners[rows], field, blur, rng) for rows in periods]
        own = pd.Series(values).groupby(owners)
        low, high = own.min().nsmallest(FEWEST_PATIENTS), own.max().nlargest(FEWEST_PATIENTS)
        is_capped = not field.is_category and low.max() < high.min()
        return cls(cuts, margins, (low.max(), high.min()) if is_capped else (-np.inf, np.inf))

    def members(self, axis: Floats, known: Booleans) -> list[Integers]:
        return _members(self.cuts, axis, known)

    def values(self, scores: Floats, members: list[Integers], lifts: Floats) -> Floats:
        """Give each row its period's quantile at the rank of its score; NaN if it is in none.

        `lifts` move the ranks, in normal scores.
        """
        values = np.full(len(scores), np.nan)
        for margin, rows in zip(self.margins, members, strict=True):
            shares = (np.arange(len(rows)) + 0.5) / max(len(rows), 1)
            ranked = rows[np.argsort(scores[rows])]
            values[ranked] = margin.quantiles(ndtr(ndtri(shares) + lifts[ranked]))
        return values.clip(*self.caps)


def is_steady(values: Floats, courses: Courses) -> bool:
    """Tell whether courses are so smooth that the chance steps between periods would show."""
    scores = scores_within(values, [np.flatnonzero(~np.isnan(values))])
    return bool(courses.lines(scores).scatter < STEP / np.sqrt(len(courses.counts)))


def scores_within(values: Floats, members: list[Integers]) -> Floats:
    """Give each row's normal score among its period's; NaN if it is in none."""
    scores = np.full(len(values), np.nan)
    for rows in members:
        scores[rows] = normal_scores(values[rows])
    return scores


def normal_scores(values: Floats) -> Floats:
    """Give Φ⁻¹ of the mid-ranks, scaled to mean 0 and variance 1 unless all are equal."""
    scores = ndtri((rankdata(values) - 0.5) / max(len(values), 1))
    return (scores - scores.mean()) / scores.std() if scores.any() else scores


def _members(cuts: Floats, axis: Floats, known: Booleans) -> list[Integers]:
    period = np.where(known, np.searchsorted(cuts, axis), -1)
    return [np.flatnonzero(period == number) for number in range(len(cuts) + 1)]


def _cuts(scores: Floats, axis: Floats) -> Floats:
    """Cut while the two sides differ, against the spread that the cuts so far have left."""
    times, ranks = np.unique(axis, return_inverse=True)
    squares = np.square(scores) - 1
    # Of two values, the spread says no more than the mean.
    is_varied = len(np.unique(scores)) > 2
    aims = np.column_stack([scores, is_varied * squares / max(squares.std(), 1)])
    cuts, noise = np.empty(0), 1.0
    for _ in range(2):
        tree = DecisionTreeRegressor(
            min_samples_leaf=max(FEWEST_ROWS, len(scores) // MOST_PERIODS),
            max_leaf_nodes=MOST_PERIODS,
            min_impurity_decrease=noise * EVIDENCE / aims.shape[1] / len(aims),
            random_state=0,
        ).fit(ranks[:, None], aims)
        cuts = np.sort(tree.tree_.threshold[tree.tree_.feature == 0])
        noise = float(np.var(scores - tree.predict(ranks[:, None])[:, 0]))
    return np.interp(cuts, np.arange(len(times)), times)
