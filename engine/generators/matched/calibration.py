"""Bring a drawn field's correlations with the earlier fields to their aims.

Some rows draw again from their own model, and a new value is kept only where it helps. No value
is ever shifted, so whatever the model knows (a formula, a bound, a spike at zero) still holds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kurtosis

from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.matched.correlations import Pairs, Powers, Variables, cross_sums, effects_of
from engine.generators.matched.known_fields import Redraw
from engine.generators.matched.regression_aim import RegressionAim
from engine.generators.matched.shares import Shares

# The root mean square error to stop at, in units of sampling noise (one over the root of the rows).
TOLERANCE = 0.06
# What a number's change must gain, over the rows squared. Without it, a number that the others
# nearly decide would be distorted in many rows for next to nothing.
PRICE = 5
ROUNDS = 30
PATIENCE = 4
MANY_AIMS = 150
PROGRESS = 0.9
AMPLE_GAIN = 100
CANDIDATES = 1000
MOST_EFFECTS = 500_000
BATCH = 24
BATCHES = 40
# As a product, several times faster than `cumsum` down the rows.
RUNNING_SUMS = np.tri(BATCH, dtype=np.float32)


class Earlier:
    """The variables of the fields drawn so far."""

    def __init__(self, rows: int, width: int) -> None:
        # Stored row by row, since calibration keeps gathering scattered rows.
        self._room = np.empty((3, rows, width), dtype=np.float32).transpose(2, 0, 1)
        self.powers = self._room[:0]
        self._extremes = np.zeros(rows)

    def add(self, powers: Powers) -> None:
        start = len(self.powers)
        self.powers = self._room[: start + len(powers)]
        self.powers[start:] = powers
        self._extremes = np.maximum(self._extremes, powers[:, 2].max(axis=0, initial=0))

    def of(self, rows: Integers) -> Powers:
        return self.powers.transpose(1, 2, 0)[:, rows].transpose(2, 0, 1)

    def pick(self, rows: Integers, most: int, rng: np.random.Generator) -> Integers:
        """Pick places in `rows` at random, favouring unusual rows: they move a correlation most."""
        if len(rows) <= most:
            return np.arange(len(rows))
        waits = rng.exponential(size=len(rows)) / (1 + self._extremes[rows])
        return np.argpartition(waits, most)[:most]


@dataclass(frozen=True)
class Calibration:
    variables: Variables
    correlations: Floats
    """The aims, own variables × earlier ones."""
    aimed: Booleans
    """The pairs that enough real rows stand behind."""
    shares: Shares
    price: float
    slack: float
    """The share of a draw's own sampling noise that is left in it."""
    regression: RegressionAim | None = None

    @classmethod
    def fit(
        cls, variables: Variables, aims: Floats, aimed: Booleans, slack: float
    ) -> "Calibration":
        margin, price = variables.margin, 0.0
        if len(variables) and not margin.is_discrete:
            # Under a heavy tail, many ordinary rows would have to move to stand in for one outlier.
            price = PRICE * np.sqrt(max(kurtosis(margin.ascending, fisher=False) / 3, 1))
        return cls(variables, aims, aimed, Shares.of(margin), price, slack)

    def apply(
        self,
        values: Floats,
        present: Booleans,
        redraw: Redraw,
        earlier: Earlier,
        rng: np.random.Generator,
    ) -> float:
        """Change `values` in place, and return the squared error left beyond tolerance."""
        rows = np.flatnonzero(present)
        if not len(rows) or not len(self.variables):
            return 0
        sums = cross_sums(self.variables.powers(values, present), earlier.powers)
        totals = self.shares.excess(values[rows]).sum(axis=1)
        pairs, aim = Pairs(sums), self.correlations
        if self.regression:
            aim = self.regression.aim(aim, self.variables, earlier.powers)
        aim = aim + self.slack * (pairs.correlations - aim)
        errors = self._errors(pairs, aim, totals / len(rows))
        aims = int(self.aimed.sum()) + len(totals)
        enough = TOLERANCE**2 * aims / len(rows)
        most = int(np.clip(MOST_EFFECTS // aims, BATCH, CANDIDATES))
        discrete = self.variables.margin.is_discrete
        price = self.price / len(rows) ** 2
        losses = [float(errors @ errors)]
        # More aims than rows can never be met: rounds are then dear, and late ones gain little.
        patience = PATIENCE if aims <= max(len(values), MANY_AIMS) else 1
        while losses[-1] > enough and not _stalled(losses, patience):
            # Most redraws of a discrete field change nothing, so all its rows try.
            tried = rows if discrete else rows[earlier.pick(rows, most, rng)]
            drawn = redraw(tried)
            differ = np.flatnonzero(drawn != values[tried])
            differ = differ[earlier.pick(tried[differ], most, rng)]
            tried, drawn = tried[differ], drawn[differ]
            old, new = (self.variables.powers(v, present[tried]) for v in (values[tried], drawn))
            change = new - old
            shifts = self.shares.excess(drawn) - self.shares.excess(values[tried])
            moves = effects_of(change, earlier.powers, tried, pairs.slopes(self.aimed))
            effects = np.hstack(
                [moves.reshape(len(tried), aim.size), shifts.T / len(rows)], dtype=np.float32
            )
            kept = _choose(effects, errors.astype(np.float32), enough / 2, price)
            if len(kept):
                new_sums = sums + cross_sums(change[:, :, kept], earlier.of(tried[kept]))
                new_pairs, new_totals = Pairs(new_sums), totals + shifts[:, kept].sum(axis=1)
                new_errors = self._errors(new_pairs, aim, new_totals / len(rows))
                # The effects were linear, and can mislead where a few rows carry a correlation.
                if new_errors @ new_errors < losses[-1]:
                    values[tried[kept]] = drawn[kept]
                    sums, totals, pairs, errors = new_sums, new_totals, new_pairs, new_errors
            losses.append(float(errors @ errors))
        return max(losses[-1] - enough, 0)

    def _errors(self, pairs: Pairs, aim: Floats, excess: Floats) -> Floats:
        return np.concatenate([np.where(self.aimed, pairs.correlations - aim, 0).ravel(), excess])


def _stalled(losses: list[float], patience: int) -> bool:
    if len(losses) <= patience:
        return False
    slow = losses[-1] > PROGRESS * losses[-1 - patience]
    return slow or len(losses) > ROUNDS or losses[-1] < losses[0] / AMPLE_GAIN


def _choose(effects: np.ndarray, errors: np.ndarray, enough: float, price: float) -> Integers:
    """Rows of `effects` whose sum cancels most of `errors`, greedily, a batch at a time."""
    costs = np.einsum("ij,ij->i", effects, effects) + price
    for _ in range(BATCHES):
        changes = 2 * (effects @ errors) + costs
        best = np.argsort(changes)[:BATCH]
        best = best[changes[best] < 0]
        if not len(best) or errors @ errors < enough:
            break
        paths = errors + RUNNING_SUMS[: len(best), : len(best)] @ effects[best]
        last = np.einsum("ij,ij->i", paths, paths).argmin()
        errors = paths[last]
        costs[best[: last + 1]] = np.inf
    return np.flatnonzero(np.isinf(costs))
