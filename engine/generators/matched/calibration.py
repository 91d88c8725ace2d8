"""Bring a drawn field's correlations with the earlier fields to those of the training rows.

Some rows draw again from their own model, and a new value is kept only where it helps. No value
is ever shifted, so whatever the model knows (a formula, a bound, a spike at zero) still holds.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.correlations import MOST_LEVELS, Pairs, Powers, Variables, cross_sums
from engine.generators.matched.known import Flags
from engine.generators.matched.numbers import Redraw

# The root mean square error to stop at, in units of sampling noise (one over the root of the rows).
TOLERANCE = 0.06
PRICE = 5
FEWEST_PAIRED_ROWS = 10
ROUNDS = 30
PATIENCE = 4
PROGRESS = 0.95
CANDIDATES = 1000
MOST_EFFECTS = 500_000
BATCH = 24
BATCHES = 40


@dataclass(frozen=True)
class Calibration:
    variables: Variables
    correlations: Floats
    """The real ones, own variables × earlier ones."""
    aimed: Flags
    """The pairs that enough real rows stand behind."""
    levels: Floats
    """The values whose shares are held."""
    moments: Floats

    @classmethod
    def fit(cls, variables: Variables, real: Pairs) -> "Calibration":
        margin = variables.margin
        if margin.is_discrete:
            levels = margin.levels[np.argsort(-margin.counts, kind="stable")[:MOST_LEVELS]]
        else:
            levels = margin.commonest(1)
        moments = _features(variables, levels, margin.levels) @ margin.counts / margin.counts.sum()
        aimed = real.varies & (real.counts >= FEWEST_PAIRED_ROWS)
        return cls(variables, real.correlations, aimed, levels, moments)

    def apply(
        self,
        values: Floats,
        present: Flags,
        redraw: Redraw,
        earlier: Powers,
        rng: np.random.Generator,
    ) -> None:
        """Change `values` in place."""
        rows = np.flatnonzero(present)
        if not len(rows) or not len(self.variables):
            return
        sums = cross_sums(self.variables.powers(values, present), earlier)
        totals = self._features(values[rows]).sum(axis=1)
        pairs = Pairs(sums)
        errors = self._errors(pairs, totals / len(rows))
        enough = TOLERANCE**2 * len(errors) / len(rows)
        most = int(np.clip(MOST_EFFECTS // len(errors), BATCH, CANDIDATES))
        # Most redraws of a discrete field change nothing, so all its rows try.
        tries = len(rows) if self.variables.margin.is_discrete else min(most, len(rows))
        price = 0 if self.variables.margin.is_discrete else PRICE / len(rows) ** 2
        losses = [errors @ errors]
        while len(losses) <= ROUNDS and losses[-1] > enough and not _stalled(losses):
            tried = rng.choice(rows, tries, replace=False)
            drawn = redraw(tried)
            differ = np.flatnonzero(drawn != values[tried])[:most]
            tried, drawn = tried[differ], drawn[differ]
            old, new = (self.variables.powers(v, present[tried]) for v in (values[tried], drawn))
            others = earlier.take(tried, axis=2)
            shifts = self._features(drawn) - self._features(values[tried])
            effects = np.vstack([pairs.effects(old, new, others)[self.aimed], shifts / len(rows)])
            kept = _choose(effects, errors, enough / 2, price)
            if len(kept):
                new_sums = sums + cross_sums((new - old)[:, :, kept], others[:, :, kept])
                new_pairs, new_totals = Pairs(new_sums), totals + shifts[:, kept].sum(axis=1)
                new_errors = self._errors(new_pairs, new_totals / len(rows))
                # The effects were linear, and can mislead where a few rows carry a correlation.
                if new_errors @ new_errors < losses[-1]:
                    values[tried[kept]] = drawn[kept]
                    sums, totals, pairs, errors = new_sums, new_totals, new_pairs, new_errors
            losses.append(errors @ errors)

    def _features(self, values: Floats) -> Floats:
        return _features(self.variables, self.levels, values)

    def _errors(self, pairs: Pairs, moments: Floats) -> Floats:
        return np.concatenate(
            [(pairs.correlations - self.correlations)[self.aimed], moments - self.moments]
        )


def _features(variables: Variables, levels: Floats, values: Floats) -> Floats:
    """Functions whose means hold the margin in place: shares, and a number's mean and spread."""
    features = [variables.margin.indicator(values, level) for level in levels]
    if len(variables) and not variables.margin.is_discrete:
        standard = (values - variables.means) / variables.spreads
        features += [standard, np.abs(standard)]
    return np.array(features).reshape(len(features), len(values))


def _stalled(losses: list[float]) -> bool:
    return len(losses) > PATIENCE and losses[-1] > PROGRESS * losses[-1 - PATIENCE]


def _choose(effects: Floats, errors: Floats, enough: float, price: float) -> Integers:
    """Columns of `effects` whose sum cancels most of `errors`, greedily, a batch at a time."""
    costs = np.einsum("ij,ij->j", effects, effects) + price
    for _ in range(BATCHES):
        changes = 2 * (errors @ effects) + costs
        best = np.argsort(changes)[:BATCH]
        best = best[changes[best] < 0]
        if not len(best) or errors @ errors < enough:
            break
        paths = errors[:, None] + effects[:, best].cumsum(axis=1)
        last = np.einsum("ij,ij->j", paths, paths).argmin()
        errors = paths[:, last]
        costs[best[: last + 1]] = np.inf
    return np.flatnonzero(np.isinf(costs))
