"""Bring a drawn field's correlations with the earlier fields to those of the training rows.

Some rows draw again from their own model, and a new value is kept only where it helps. No value
is ever shifted, so whatever the model knows (a formula, a bound, a spike at zero) still holds.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.correlations import Pairs, Powers, Variables, cross_sums
from engine.generators.matched.known import Flags, Redraw
from engine.generators.matched.shares import Shares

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
    shares: Shares

    @classmethod
    def fit(cls, variables: Variables, real: Pairs) -> "Calibration":
        aimed = real.varies & (real.counts >= FEWEST_PAIRED_ROWS)
        return cls(variables, real.correlations, aimed, Shares.of(variables.margin))

    def apply(
        self,
        values: Floats,
        present: Flags,
        redraw: Redraw,
        earlier: Powers,
        rng: np.random.Generator,
    ) -> float:
        """Change `values` in place, and return the squared error that remains beyond tolerance."""
        rows = np.flatnonzero(present)
        if not len(rows) or not len(self.variables):
            return 0
        sums = cross_sums(self.variables.powers(values, present), earlier)
        totals = self.shares.excess(values[rows]).sum(axis=1)
        pairs = Pairs(sums)
        errors = self._errors(pairs, totals / len(rows))
        enough = TOLERANCE**2 * len(errors) / len(rows)
        most = int(np.clip(MOST_EFFECTS // len(errors), BATCH, CANDIDATES))
        # Most redraws of a discrete field change nothing, so all its rows try.
        tries = len(rows) if self.variables.margin.is_discrete else min(most, len(rows))
        price = 0 if self.variables.margin.is_discrete else PRICE / len(rows) ** 2
        # Unusual rows move a correlation most, so they try most often.
        leverage = 1 + earlier[:, 2].max(axis=0, initial=0)[rows]
        losses = [errors @ errors]
        while len(losses) <= ROUNDS and losses[-1] > enough and not _stalled(losses):
            tried = rows[np.argsort(rng.exponential(size=len(rows)) / leverage)[:tries]]
            drawn = redraw(tried)
            differ = np.flatnonzero(drawn != values[tried])[:most]
            tried, drawn = tried[differ], drawn[differ]
            old, new = (self.variables.powers(v, present[tried]) for v in (values[tried], drawn))
            others = earlier.take(tried, axis=2)
            shifts = self.shares.excess(drawn) - self.shares.excess(values[tried])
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
        return max(losses[-1] - enough, 0)

    def _errors(self, pairs: Pairs, excess: Floats) -> Floats:
        return np.concatenate([(pairs.correlations - self.correlations)[self.aimed], excess])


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
