"""Numbers that nearly follow from earlier ones, as a sum or a product with some noise.

One that follows exactly is computed by the encoder, whatever is drawn here.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats
from engine.generators.matched.caution import TERM_CHANCE
from engine.generators.matched.known_fields import KnownFields, Response, stack
from engine.generators.matched.terms import Linear, main_effects

FEWEST_ROWS = 30
MOST_ROWS = 1000
# A formula gives up the exact margin, so it must leave at most this share of the rival's error.
ERROR_SHARE = 0.5
RANK_NOISE = 0.5


@dataclass(frozen=True)
class Formula:
    """Linear in the values (a total) or in their logarithms (body mass index)."""

    fields: list[int]
    logarithmic: bool
    linear: Linear

    def predict(self, known: KnownFields) -> Floats:
        columns = [self.scaled(known.values[index]) for index in self.fields]
        return self.linear.predict(columns, known.rows)

    def scaled(self, values: Floats) -> Floats:
        # A row at a spike of zero has no logarithm, and is no donor.
        return np.log(np.where(values > 0, values, 1)) if self.logarithmic else values

    def unscaled(self, values: Floats) -> Floats:
        return np.exp(values) if self.logarithmic else values


def find_formula(known: KnownFields, response: Response, rival: Floats) -> Formula | None:
    """Find a formula that predicts the response far better than the normal scores `rival`."""
    margin, values, numbers = response.margin, response.values, known.numbers()
    complete = response.studied
    for index in numbers:
        present = complete[known.present(known.margins[index].field)[complete]]
        # Stand-ins obey no formula.
        if len(present) >= FEWEST_ROWS:
            complete = present
    complete = complete[:MOST_ROWS]
    if len(complete) < FEWEST_ROWS:
        return None
    scores = margin.scores(values[complete])
    # Drawing by rank blurs a value by the margins' own noise, however well its score is predicted.
    rival_error = max(
        np.abs(rival[complete] - scores).mean(), RANK_NOISE / len(response.rows) ** 0.5
    )
    best, least = None, ERROR_SHARE * rival_error
    positive = [index for index in numbers if known.margins[index].levels[0] > 0]
    for logarithmic, fields in ((False, numbers), (True, positive)):
        if not fields or (logarithmic and margin.levels[0] <= 0):
            continue
        columns = stack([*(known.values[index] for index in fields), values], complete)
        columns = np.log(columns) if logarithmic else columns
        used = [term[0] for term in main_effects(columns[:-1], columns[-1:], TERM_CHANCE)]
        linear = Linear.fit(columns[used], [(place,) for place in range(len(used))], columns[-1])
        formula = Formula([fields[place] for place in used], logarithmic, linear)
        fitted = formula.unscaled(linear.predict(list(columns[used]), len(complete)))
        error = np.abs(margin.scores(fitted) - scores).mean()
        if error < least:
            best, least = formula, error
    return best
