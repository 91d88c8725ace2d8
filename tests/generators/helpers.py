"""What the generators' tests share."""

import numpy as np

from engine.data.encoder import Encoded, Encoder, Field
from engine.data.simulation import Simulation, simulate
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS


def fit(name, table, seed=1, settings=None, **options):
    generator = GENERATORS[name]
    return generator.fit(table, Training(seed, generator.resolve(settings or {}), **options))


def encode(dataset, real_names=False):
    return Encoder(dataset.schema, dataset.train, real_names=real_names).encoded


def simulated(structure, rows, seed=0, **settings):
    return simulate(Simulation(structure=structure, rows=rows, **settings), seed)


def numbers(*columns):
    """An encoded table of numbers at full precision."""
    fields = tuple(Field(f"c{index}", decimals=None) for index in range(len(columns)))
    return Encoded(np.column_stack(columns).astype(float), fields)
