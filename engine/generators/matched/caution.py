"""How much of the training patients' chance detail the model may keep.

A sample's means, quantiles and correlations each lean a little toward every patient in it. Given
D of them exactly, an outsider tells members from others by about √(D/n) standard deviations for
n patients (Homer et al. 2008). So the more statistics a table has for each patient, the fewer
are taken as they stand.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.encoder import Encoded
from engine.generators.matched.margins import MOST_LEVELS, Blur

# All in statistics for each patient. At 0.03 an outsider's AUC is 0.55, and at 0.13 it is 0.60.
HARMLESS = 0.03
MOST_CORRELATIONS = 0.12
CROWDED = (0.15, 1.0)
MOST_SLACK = 0.4
MOST_MEANS = 0.08
MOST_QUANTILES = 0.15
FEWEST_KNOTS, MOST_KNOTS = 4, 128
VARIABLES_AN_AXIS = 4
TERM_CHANCE = 0.03
LEAST_TERM_CHANCE = 1e-7
SPLIT_CHANCE = 0.2


@dataclass(frozen=True)
class Caution:
    """Of one field."""

    trust: float
    """The share of a real correlation's departure from the model's that is kept untested."""
    term_chance: float
    """How often an unrelated predictor may enter its model."""
    split_chance: float
    """How often a group may be split for nothing."""
    blur: Blur


@dataclass(frozen=True)
class Exposure:
    """How many statistics a table's patients stand behind."""

    patients: int
    variables: int
    numbers: int

    @classmethod
    def of(cls, table: Encoded) -> "Exposure":
        patients = len(table.values) if table.patients is None else int(table.patients.max()) + 1
        variables = sum(
            1 if field.ordered or not field.labels else min(len(field.labels) - 1, MOST_LEVELS)
            for field in table.fields
        )
        return cls(patients, variables, sum(not field.is_category for field in table.fields))

    @property
    def axes(self) -> int:
        """Count the main directions among which correlations may be kept as they are."""
        affordable = (2 * MOST_CORRELATIONS * self.patients) ** 0.5
        return max(int(min(affordable, self.variables / VARIABLES_AN_AXIS)), 1)

    @property
    def slack(self) -> float:
        """Give the share of a draw's sampling noise that calibration leaves, as cover."""
        return float(np.interp(self.variables**2 / 2 / self.patients, CROWDED, [0, MOST_SLACK]))

    @property
    def blur(self) -> Blur:
        knots = max(int(MOST_QUANTILES * self.patients / max(self.numbers, 1)), FEWEST_KNOTS)
        noise = (2 * max(self.variables / self.patients / MOST_MEANS - 1, 0)) ** 0.5
        return Blur(knots if knots < MOST_KNOTS else None, noise)

    def caution(self, *, is_target: bool) -> Caution:
        """Choose a field's caution. The target has few correlations, and keeps its shares."""
        pairs = self.variables * (1 if is_target else (self.variables + 1) / 2)
        crowding = pairs / self.patients
        excess = max(crowding / MOST_CORRELATIONS, 1)
        return Caution(
            float(np.interp(crowding, [HARMLESS, MOST_CORRELATIONS], [1, 0])),
            max(TERM_CHANCE / excess**3, LEAST_TERM_CHANCE),
            SPLIT_CHANCE / excess,
            Blur() if is_target else self.blur,
        )
