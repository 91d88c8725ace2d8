"""The paper's simulation: correlated normal features and a thresholded linear target."""

from enum import StrEnum

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, from_matrix
from engine.errors import Refusal
from engine.keys import derive_seed

DECIMALS = 4
INTERCEPT = 2.0
TARGET = Column(name="y", kind=Kind.BINARY, levels=("0", "1"))


class Structure(StrEnum):
    STRONG = "strong"
    WEAK = "weak"
    ALTERNATING = "alternating"


DECAY = {Structure.STRONG: 0.1, Structure.WEAK: 0.3, Structure.ALTERNATING: 0.25}


class Simulation(BaseModel):
    """The settings of a simulated table. The defaults are the paper's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    structure: Structure
    rows: int = Field(default=500, ge=20, le=1_000_000)
    features: int = Field(default=10, ge=2, le=499)
    decay: FiniteFloat | None = Field(default=None, ge=0.001)
    """α in exp(-α·|i-j|); None takes the structure's."""
    alternate: bool | None = None
    """Whether signs alternate; None takes the structure's."""
    coefficients: tuple[FiniteFloat, ...] = (0.5, 1.5, 0.75, -0.25)
    """Of X1, X2, ... in Y. Later features get 0, and spare coefficients are ignored."""
    band: FiniteFloat = Field(default=0.1, ge=0)
    """Within this share of Y's median, either side of it, the target is a coin toss."""

    @property
    def name(self) -> str:
        """`strong:500`, followed by whatever differs from the paper."""
        changed = self.model_dump(exclude_defaults=True, exclude={"structure", "rows"})
        details = ", ".join(f"{setting} {value}" for setting, value in changed.items())
        return f"{self.structure}:{self.rows}" + (f" ({details})" if details else "")

    def correlations(self) -> Floats:
        """The features' population correlation matrix."""
        decay = DECAY[self.structure] if self.decay is None else self.decay
        alternate = self.structure is Structure.ALTERNATING
        sign = -1.0 if (alternate if self.alternate is None else self.alternate) else 1.0
        steps = np.abs(np.subtract.outer(np.arange(self.features), np.arange(self.features)))
        return sign**steps * np.exp(-decay * steps)

    def weights(self) -> Floats:
        padded = self.coefficients + (0.0,) * self.features
        return np.array(padded[: self.features])


def simulate(simulation: Simulation, seed: int) -> Dataset:
    """Training rows, and a fresh draw of the same size as test rows."""
    features = tuple(
        Column(name=f"X{number}", kind=Kind.CONTINUOUS, decimals=DECIMALS)
        for number in range(1, simulation.features + 1)
    )
    schema = Schema(
        name=simulation.name,
        columns=(*features, TARGET),
        target=TARGET.name,
        positive="1",
        true_predictors=tuple(
            column.name
            for column, weight in zip(features, simulation.weights(), strict=True)
            if weight
        ),
    )
    train, test = (_draw(simulation, schema, derive_seed(seed, part)) for part in ("train", "test"))
    if train[TARGET.name].nunique() < 2:
        raise Refusal("These settings gave every row the same class. Use more rows.")
    return Dataset(schema, train, test)


def _draw(simulation: Simulation, schema: Schema, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    factor = np.linalg.cholesky(simulation.correlations())
    noise = rng.standard_normal((simulation.rows, simulation.features))
    features = (noise @ factor.T).round(DECIMALS)
    score = INTERCEPT + features @ simulation.weights()
    median = np.median(score)
    in_band = np.abs(score - median) <= simulation.band * abs(median)
    target = np.where(in_band, rng.integers(0, 2, simulation.rows), score > median)
    return from_matrix(np.column_stack([features, target]), schema.columns)
