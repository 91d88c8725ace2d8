"""Numbers that follow, or nearly, from earlier ones: sums, differences, ratios and products."""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.known import Known, stack
from engine.generators.matched.margins import Margin
from engine.generators.matched.terms import Linear, main_effects

FEWEST_ROWS = 30
MOST_ROWS = 1000
# A formula gives up the exact margin, so it must leave at most this share of the rival's error.
ERROR_SHARE = 0.5


@dataclass(frozen=True)
class Formula:
    """Linear in the values (a total) or in their logarithms (body mass index)."""

    fields: list[int]
    logarithmic: bool
    linear: Linear

    def predict(self, known: Known) -> Floats:
        columns = [self.scaled(known.values[index]) for index in self.fields]
        return self.linear.predict(columns, known.rows)

    def scaled(self, values: Floats) -> Floats:
        return np.log(values) if self.logarithmic else values

    def unscaled(self, values: Floats) -> Floats:
        return np.exp(values) if self.logarithmic else values


def find_formula(
    known: Known, margin: Margin, values: Floats, rows: Integers, rival: Floats
) -> Formula | None:
    """The formula, if any, that predicts `values` far better than the normal scores `rival`."""
    numbers = known.numbers()
    complete = rows
    for index in numbers:
        present = complete[known.present(known.margins[index].field)[complete]]
        # Stand-ins obey no formula.
        if len(present) >= FEWEST_ROWS:
            complete = present
    complete = complete[:MOST_ROWS]
    if len(complete) < FEWEST_ROWS:
        return None
    scores = margin.scores(values[complete])
    best, least = None, ERROR_SHARE * np.abs(rival[complete] - scores).mean()
    positive = [index for index in numbers if known.margins[index].levels[0] > 0]
    for logarithmic, fields in ((False, numbers), (True, positive)):
        if not fields or (logarithmic and margin.levels[0] <= 0):
            continue
        columns = stack([*(known.values[index] for index in fields), values], complete)
        columns = np.log(columns) if logarithmic else columns
        used = [term[0] for term in main_effects(columns[:-1], columns[-1:])]
        linear = Linear.fit(columns[used], [(place,) for place in range(len(used))], columns[-1])
        formula = Formula([fields[place] for place in used], logarithmic, linear)
        fitted = formula.unscaled(linear.predict(list(columns[used]), len(complete)))
        error = np.abs(margin.scores(fitted) - scores).mean()
        if error < least:
            best, least = formula, error
    return best
