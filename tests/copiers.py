"""Populations, and generators that cheat in known ways, for testing the privacy guards."""

import numpy as np
import pandas as pd

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix, to_matrix
from engine.data.outsider import Outsider
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY

TARGET = Column(name="y", kind=Kind.BINARY, levels=("0", "1"))


class Population:
    """Correlated features and a target. `fresh` is the ideal generator: it never saw a real row."""

    def __init__(self, features, kind=Kind.CONTINUOUS, shape=lambda z: z):
        decimals = 4 if kind is Kind.CONTINUOUS else None
        columns = [Column(name=f"x{i}", kind=kind, decimals=decimals) for i in range(features)]
        self.schema = Schema(name="p", columns=(*columns, TARGET), target="y", positive="1")
        self.shape = shape

    def fresh(self, rows, seed):
        rng = np.random.default_rng([seed, 0])
        z = 0.7 * (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, len(self.schema.columns))))
        return from_matrix(np.c_[self.shape(z[:, :-1]), z[:, -1] > 0.5], self.schema.columns)

    def dataset(self, train, test, seed=0):
        return Dataset(self.schema, self.fresh(train, 9000 + seed), self.fresh(test, 8000 + seed))

    def copier(self, dataset, share=1.0, noise=0.0):
        """Makes `share` of its rows from training rows, with `noise` standard deviations added."""
        real = to_matrix(dataset.train, self.schema.columns)

        def draw(rows, seed):
            rng = np.random.default_rng([seed, 1])
            copies = real[rng.integers(len(real), size=round(share * rows))]
            copies[:, :-1] += (
                noise * real[:, :-1].std(axis=0) * rng.normal(size=copies[:, 1:].shape)
            )
            parts = [from_matrix(copies, self.schema.columns), self.fresh(rows - len(copies), seed)]
            return pd.concat(parts).sample(frac=1, random_state=rng).reset_index(drop=True)

        return draw


def _scale(z):
    return np.digitize(z, [0.75, 1.4, 1.8])


MEASUREMENTS = Population(10)
SKEWED = Population(30, shape=np.exp)
WIDE = Population(40)
QUESTIONNAIRE = Population(9, Kind.INTEGER, _scale)
"""Mostly duplicate rows, with a tail of unique ones."""
CHECKLIST = Population(3, Kind.INTEGER, lambda z: z > 0)
"""Sixteen possible rows, all of them common."""

CHEATS = {"copy": {}, "noise": {"noise": 0.01}, "mix": {"share": 0.2}}


def moment_copy(dataset):
    """New rows with exactly the training rows' means and covariances, but for the target's cut."""
    real = to_matrix(dataset.train, dataset.schema.used)
    noise = np.random.default_rng(0).normal(size=real.shape)
    white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(len(real))
    rows = real.mean(axis=0) + white @ np.linalg.cholesky(np.cov(real.T, ddof=0)).T
    rows[:, -1] = rows[:, -1] > np.quantile(rows[:, -1], 1 - real[:, -1].mean())
    return from_matrix(rows, dataset.schema.used)


def privacy(dataset, table, seed, outsider=None):
    return PRIVACY.compute(Scoring(dataset, table, seed, outsider or Outsider()))
