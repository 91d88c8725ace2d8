"""A number that often sits exactly on one value (no cost) or on an earlier field (a censored stay).

Whether it does and what it is otherwise may have different causes, so each gets its own model.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.encoder import Field
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.matched.categories import CategoryModel
from engine.generators.matched.known_fields import KnownFields, Redraw, Response
from engine.generators.matched.margins import Margin
from engine.generators.matched.numbers import NumberModel

LEAST_SHARE = 0.1
TIMES_CHANCE = 3
FLAG = Field("spike", ("off", "on"), ordered=True)


@dataclass(frozen=True)
class Spike:
    """At the earlier field `index` if there is one, else at `value`."""

    index: int | None
    value: float = 0

    def place(self, known: KnownFields) -> Floats:
        return np.full(known.rows, self.value) if self.index is None else known.values[self.index]


@dataclass(frozen=True)
class SpikedModel:
    margin: Margin
    spike: Spike
    whether: CategoryModel
    otherwise: NumberModel

    @classmethod
    def fit(cls, known: KnownFields, response: Response, spike: Spike) -> "SpikedModel":
        on = response.values == spike.place(known)
        rest = response.rows[~on[response.rows]]
        learning, field = response.learning, response.margin.field
        whether = CategoryModel.fit(known, learning.response(FLAG, on.astype(float), response.rows))
        otherwise = NumberModel.fit(known, learning.response(field, response.values, rest))
        return cls(response.margin, spike, whether, otherwise)

    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        place = self.margin.admit(self.spike.place(known))
        on, redraw_on = self.whether.draw(known, present, rng)
        values, redraw_values = self.otherwise.draw(known, present & (on == 0), rng)

        def redraw(rows: Integers) -> Floats:
            return np.where(redraw_on(rows), place[rows], redraw_values(rows))

        return np.where(on, place, values), redraw


def find_spike(known: KnownFields, response: Response) -> Spike | None:
    """Find the place, if any, that holds the most rows while holding far more than chance would."""
    margin, values = response.margin, response.values[response.rows]
    counts = np.sort(np.r_[0, margin.counts])
    found = [(counts[-1], counts[-2], Spike(None, margin.levels[margin.counts.argmax()]))]
    least = max(LEAST_SHARE * len(values), FEWEST_PATIENTS)
    for index in known.numbers():
        if np.count_nonzero(known.values[index] == response.values) >= least:
            other = known.values[index][response.rows]
            chance = (values == np.roll(other, 1)).sum()
            found.append(((values == other).sum(), chance, Spike(index)))
    for count, chance, spike in sorted(found, key=lambda each: -each[0]):
        if max(least, TIMES_CHANCE * chance) <= count < len(values):
            return spike
    return None
