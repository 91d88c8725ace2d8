"""The curve that SDV's two copula models fit to each column: a beta, checked against the data.

SDV maximises the four-parameter beta likelihood with a simplex search from a poor start, which is
slow, and on ordinary bell-shaped columns often ends at a spike. Here the same likelihood is
maximised along its gradient, and a curve that still misses the column gives way to another.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from copulas.univariate import BetaUnivariate
from scipy import interpolate, optimize, special, stats

from engine.data.numeric import Floats

# A curve collapsed to one value has a misfit of at least 1.
MOST_MISFIT = 0.5
# How far past the data the curve's ends may lie, in ranges. The likelihood grows without limit
# as an end nears a pile of equal values, and a bell-shaped column pushes both ends away.
MARGINS = (1e-12, 100.0)
SHAPES = (1e-3, 1e6)
SHARES = (np.arange(200) + 0.5) / 200
NORMAL_SCORES = np.linspace(-6, 6, 513)


class CheckedBeta(BetaUnivariate):
    """SDV's beta marginal or, where that misses the column, the closest of SDV's simple curves."""

    curve = "beta"

    @property
    def MODEL_CLASS(self) -> Any:
        return getattr(stats, self.curve)

    def _fit(self, column: Floats) -> None:
        values = np.sort(column)
        low, span = values[0], values[-1] - values[0]
        curves = {"beta": _likeliest_beta(values)}
        if not misfit(stats.beta(**curves["beta"]), values) <= MOST_MISFIT:
            above, variance = values.mean() - low, values.var()
            curves["norm"] = {"loc": values.mean(), "scale": values.std()}
            curves["gamma"] = {"a": above**2 / variance, "loc": low, "scale": variance / above}
            curves["uniform"] = {"loc": low, "scale": span}
            self.curve = min(
                curves, key=lambda name: misfit(getattr(stats, name)(**curves[name]), values)
            )
        self._params = curves[self.curve]

    def percent_point(self, shares: Floats) -> Floats:
        # Inverting a beta for each value is most of the cost of a large sample.
        return self._quantiles(special.ndtri(shares).clip(NORMAL_SCORES[0], NORMAL_SCORES[-1]))

    @cached_property
    def _quantiles(self) -> interpolate.PchipInterpolator:
        exact = super().percent_point(special.ndtr(NORMAL_SCORES))
        with np.errstate(over="ignore"):
            return interpolate.PchipInterpolator(NORMAL_SCORES, exact)


def count_curves(marginals: Iterable[CheckedBeta]) -> str:
    """Say how many columns got each curve, as in `10 beta, 1 gamma`."""
    counts = Counter(marginal.curve for marginal in marginals)
    return ", ".join(f"{count} {curve}" for curve, count in counts.most_common()) or "none"


def misfit(curve: Any, values: Floats) -> float:
    """Measure the root mean square gap from a curve's quantiles to sorted `values`, in SDs.

    The curve is cut to the range of the values, as its samples will be.
    """
    real = values[(SHARES * len(values)).astype(int)]
    gaps = curve.ppf(SHARES).clip(values[0], values[-1]) - real
    return float(np.sqrt(np.mean(gaps**2)) / (real if real[0] < real[-1] else values).std())


def _likeliest_beta(values: Floats) -> dict[str, float]:
    low, span = values[0], values[-1] - values[0]
    unit, counts = np.unique((values - low) / span, return_counts=True)
    weights = counts / len(values)

    def loss(logs: Floats) -> tuple[float, Floats]:
        a, b, below, above = np.exp(logs)
        left, right, width = unit + below, (1 - unit) + above, 1 + below + above
        log_left, log_right = weights @ np.log(left / width), weights @ np.log(right / width)
        likelihood = (a - 1) * log_left + (b - 1) * log_right - special.betaln(a, b) - np.log(width)
        slopes = [
            log_left - special.digamma(a) + special.digamma(a + b),
            log_right - special.digamma(b) + special.digamma(a + b),
            (a - 1) * (weights @ (1 / left)) - (a + b - 1) / width,
            (b - 1) * (weights @ (1 / right)) - (a + b - 1) / width,
        ]
        return -likelihood, -np.exp(logs) * slopes

    # Start from the beta with the column's mean and variance, a little wider than its range.
    margin = 0.05
    mean = (weights @ unit + margin) / (1 + 2 * margin)
    strength = mean * (1 - mean) / (values.var() / (span * (1 + 2 * margin)) ** 2) - 1
    start = np.log([mean * strength, (1 - mean) * strength, margin, margin])
    bounds = np.log([SHAPES, SHAPES, MARGINS, MARGINS])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    a, b, below, above = np.exp(best.x)
    return {"a": a, "b": b, "loc": low - below * span, "scale": (1 + below + above) * span}
