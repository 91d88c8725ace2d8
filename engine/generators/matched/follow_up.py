"""Follow-up time, drawn apart for each way in which it can end.

The time to an event and the time to censoring have different causes and different shapes, and the
end of the study bounds or piles up the second alone. With each kept, so is the survival curve.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans, count_patients
from engine.data.numeric import Floats, Integers
from engine.generators.matched.categories import CategoryModel
from engine.generators.matched.known_fields import KnownFields, Redraw, Response
from engine.generators.matched.numbers import NumberModel
from engine.generators.matched.spikes import SpikedModel

PlainModel = CategoryModel | NumberModel | SpikedModel


@dataclass(frozen=True)
class FollowUpModel:
    event: int
    """The field that says how follow-up ended."""
    endings: Integers
    """For each of its levels, the place of its model."""
    models: list[PlainModel]

    @classmethod
    def fit(
        cls,
        known: KnownFields,
        response: Response,
        event: int,
        fit_plain: Callable[[KnownFields, Response], PlainModel],
    ) -> "FollowUpModel":
        rows, learning = response.rows, response.learning
        codes = known.values[event][rows].astype(int)
        holders = count_patients(codes, learning.patients[rows], len(known.margins[event].levels))
        # A rare ending joins the commonest, since its own model would repeat its patients' times.
        joined = np.where(holders >= FEWEST_PATIENTS, np.arange(len(holders)), holders.argmax())
        endings = np.unique(joined, return_inverse=True)[1]
        responses = (
            learning.response(response.margin.field, response.values, rows[endings[codes] == place])
            for place in range(endings.max() + 1)
        )
        return cls(event, endings, [fit_plain(known, own) for own in responses])

    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        places = self.endings[known.values[self.event].astype(int)]
        draws = [
            model.draw(known, present & (places == place), rng)
            for place, model in enumerate(self.models)
        ]

        def redraw(rows: Integers) -> Floats:
            values = np.empty(len(rows))
            for place, (_, again) in enumerate(draws):
                values[places[rows] == place] = again(rows[places[rows] == place])
            return values

        return np.array([first for first, _ in draws])[places, np.arange(known.rows)], redraw
