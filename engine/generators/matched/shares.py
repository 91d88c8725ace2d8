"""The shares that hold a field's distribution in place while calibration redraws some rows."""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, round_to
from engine.generators.matched.margins import MOST_LEVELS, Margin

QUANTILES = np.array([0.005, 0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98, 0.995])
# Beside a correlation's error. More would leave calibration too few moves.
WEIGHT = 0.6


@dataclass(frozen=True)
class Shares:
    """Of each level of a discrete field; of a number's commonest value and up to its quantiles."""

    lows: Floats
    highs: Floats
    real: Floats

    @classmethod
    def of(cls, margin: Margin) -> "Shares":
        if margin.is_discrete:
            lows = highs = margin.levels[np.argsort(-margin.counts, kind="stable")[:MOST_LEVELS]]
        else:
            cuts, commonest = np.unique(margin.quantiles(QUANTILES)), margin.commonest(1)
            lows, highs = np.r_[commonest, np.full(len(cuts), -np.inf)], np.r_[commonest, cuts]
        rounded = round_to(margin.ascending, margin.field.decimals)
        counts = np.searchsorted(rounded, highs, side="right") - np.searchsorted(rounded, lows)
        varies = (counts > 0) & (counts < len(rounded))
        return cls(lows[varies], highs[varies], counts[varies] / len(rounded))

    def excess(self, values: Floats) -> Floats:
        """Give standardised indicators, shares × values, whose mean is 0 on the real values."""
        inside = (values >= self.lows[:, None]) & (values <= self.highs[:, None])
        real = self.real[:, None]
        return WEIGHT * (inside - real) / np.sqrt(real * (1 - real))
