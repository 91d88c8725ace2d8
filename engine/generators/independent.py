"""Each column drawn on its own: the floor that every score must expose."""

from dataclasses import dataclass, field

import numpy as np

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.protocol import Training, Value


@dataclass(frozen=True)
class Independent:
    table: Encoded
    facts: dict[str, Value] = field(default_factory=dict)

    def sample(self, rows: int, seed: int) -> Floats:
        values = self.table.values
        donors = np.random.default_rng(seed).integers(len(values), size=(rows, values.shape[1]))
        for index, column in enumerate(self.table.fields):
            # A number and its gap flag are one column of the user's table.
            if column.gap_flag is not None:
                donors[:, index] = donors[:, column.gap_flag]
        return np.take_along_axis(values, donors, axis=0)


def fit(table: Encoded, training: Training) -> Independent:
    return Independent(table)
