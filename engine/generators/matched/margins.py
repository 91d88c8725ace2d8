"""One field on its own: its distribution, and the form in which later fields' models see it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from engine.data.columns import FEWEST_PATIENTS
from engine.data.encoder import Field
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, round_to
from engine.generators.matched.smoothing import outlined, shaken, smoothed

FEW_LEVELS = 10
MOST_LEVELS = 100
MOST_TIES = 3
KNOTS = 128


@dataclass(frozen=True)
class Blur:
    """How far a margin departs from the real values; by default, not at all."""

    knots: int | None = None
    """The quantiles that a number's curve is drawn through."""
    noise: float = 0
    """By which those quantiles and a category's shares move, in standard errors."""


@dataclass(frozen=True, eq=False)
class Margin:
    """The distribution of a field's real values, stand-ins left out."""

    field: Field
    levels: Floats
    """The distinct values."""
    counts: Integers
    ascending: Floats
    """A quantile for each row, after smoothing and blurring. Synthetic values follow these."""
    strides: Floats
    """How far a quantile may move from each of `ascending` toward the next."""
    knots: Floats
    knot_scores: Floats

    @classmethod
    def of(
        cls, values: Floats, patients: Integers, field: Field, blur: Blur, rng: np.random.Generator
    ) -> "Margin":
        ascending = np.sort(values)
        levels, counts = np.unique(ascending, return_counts=True)
        shared = levels[count_patients(np.searchsorted(levels, values), patients) > 1]
        is_varied = len(levels) > max(FEW_LEVELS, 0.85 * len(values))
        hardly_tied = is_varied and counts.max() <= MOST_TIES
        curve = smoothed(ascending) if hardly_tied and not field.is_category else None
        is_plain = curve is not None and not blur.noise
        curve = ascending if curve is None else curve
        steps, heights = np.unique(curve, return_counts=True)
        scores = ndtri((heights.cumsum() - heights / 2) / len(values))
        knots = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], KNOTS)))
        # A patient's visits move together, so the sampling error is that of the patients.
        noise = blur.noise * np.sqrt(len(values) / len(np.unique(patients)))
        if _is_discrete(field, levels, len(values)):
            ends = shaken(counts, noise, rng).cumsum().round().astype(int)
            curve = np.repeat(levels, np.diff(ends, prepend=0))
        elif blur.knots and not is_plain:
            curve = outlined(curve, shared, blur.knots, noise, rng)
        # Between two values that both recur there is usually no valid one: doses, tens, grades.
        recurs = np.isin(curve, shared)
        strides = np.r_[np.diff(curve) * ~(recurs[1:] & recurs[:-1]), 0]
        return cls(field, levels, counts, curve, strides, steps[knots], scores[knots])

    @property
    def is_discrete(self) -> bool:
        """Tell whether only real values may come out: a category, or a number on a short scale."""
        return _is_discrete(self.field, self.levels, len(self.ascending))

    @property
    def is_nominal(self) -> bool:
        return self.field.is_category and not self.field.ordered

    @property
    def has_many_levels(self) -> bool:
        return self.is_nominal and len(self.levels) > FEW_LEVELS

    def commonest(self, most: int) -> Floats:
        """List up to `most` levels that are no small group, the commonest first."""
        order = np.argsort(-self.counts, kind="stable")[:most]
        return self.levels[order[self.counts[order] >= FEWEST_PATIENTS]]

    def scores(self, values: Floats) -> Floats:
        """Give normal scores: Φ⁻¹ of each value's mid-rank among the real ones."""
        return np.interp(values, self.knots, self.knot_scores)

    def quantiles(self, shares: Floats) -> Floats:
        """Give the values at `shares` (0 to 1) through the real ones, at their precision."""
        last = len(self.ascending) - 1
        places = np.clip(shares * len(self.ascending) - 0.5, 0, last)
        below = places.astype(int)
        strides = self.strides[below]
        between = self.ascending[below] + strides * (places - below)
        nearest = self.ascending[(places + 0.5).astype(int)]
        return round_to(np.where(strides > 0, between, nearest), self.field.decimals)

    def admit(self, values: Floats) -> Floats:
        """Bring values into the real range and to the real precision."""
        return round_to(values.clip(self.levels[0], self.levels[-1]), self.field.decimals)

    def inputs(self, values: Floats) -> list[Floats]:
        """Give the field as predictors, each with mean near 0 and variance near 1."""
        if len(self.levels) == 1 or self.has_many_levels:
            return []
        if self.is_nominal:
            return [self.indicator(values, level) for level in self.levels]
        if self.field.gap_code is None:
            return [self.scores(values)]
        return [self.scores(values), self.indicator(values, self.field.gap_code)]

    def indicator(self, values: Floats, level: float) -> Floats:
        """Mark whether each value is `level`, standardised by the real share."""
        share = self.counts[np.searchsorted(self.levels, level)] / len(self.ascending)
        return ((values == level) - share) / (np.sqrt(share * (1 - share)) or 1)


def _is_discrete(field: Field, levels: Floats, rows: int) -> bool:
    return field.is_category or len(levels) <= min(FEW_LEVELS, (rows + 1) / 2)
