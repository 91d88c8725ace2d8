"""The paper's simulation: correlated normal features and a thresholded linear target."""

import warnings
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, from_matrix
from engine.errors import Refusal
from engine.keys import derive_seed

FEWEST_ROWS, MOST_ROWS, MOST_FEATURES = 20, 1_000_000, 499
DECIMALS = 4
INTERCEPT = 2.0
LEAST_EIGENVALUE = 1e-4
NEAREST_STEPS = 200
TARGET = Column(name="y", kind=Kind.BINARY, levels=("0", "1"))


class Structure(StrEnum):
    STRONG = "strong"
    WEAK = "weak"
    ALTERNATING = "alternating"


DECAY = {Structure.STRONG: 0.1, Structure.WEAK: 0.3, Structure.ALTERNATING: 0.25}


class Simulation(BaseModel, frozen=True, extra="forbid"):
    """The settings of a simulated table. The defaults are the paper's."""

    structure: Structure
    rows: int = Field(default=500, ge=FEWEST_ROWS, le=MOST_ROWS)
    features: int = Field(default=10, ge=2, le=MOST_FEATURES)
    decay: FiniteFloat | None = Field(default=None, ge=0.001)
    """α in exp(-α·|i-j|); None takes the structure's."""
    alternate: bool | None = None
    """Whether signs alternate; None takes the structure's."""
    coefficients: tuple[FiniteFloat, ...] = (0.5, 1.5, 0.75, -0.25)
    """Of X1, X2, ... in Y. Later features get 0, and spare coefficients are ignored."""
    band: FiniteFloat = Field(default=0.1, ge=0)
    """Within this share of Y's median, either side of it, the target is a coin toss."""
    matrix: tuple[tuple[FiniteFloat, ...], ...] | None = None
    """The features' correlations themselves, in place of `decay` and `alternate`."""

    @model_validator(mode="after")
    def _matrix_is_valid(self) -> Self:
        if self.matrix is not None:
            fits = {len(self.matrix), *map(len, self.matrix)} == {self.features}
            if not (fits and is_valid(np.array(self.matrix))):
                raise ValueError(
                    f"matrix must be a valid correlation matrix of size {self.features}"
                )
        return self

    @property
    def name(self) -> str:
        """Spell `strong:500`, followed by whatever differs from the paper."""
        changed = self.model_dump(exclude_defaults=True, exclude={"structure", "rows"})
        details = ", ".join(
            "edited correlations" if setting == "matrix" else f"{setting} {value}"
            for setting, value in changed.items()
        )
        return f"{self.structure}:{self.rows}" + (f" ({details})" if details else "")

    @property
    def feature_names(self) -> list[str]:
        return [f"X{number}" for number in range(1, self.features + 1)]

    def correlations(self) -> Floats:
        """Build the features' population correlation matrix."""
        if self.matrix is not None:
            return np.array(self.matrix)
        decay = DECAY[self.structure] if self.decay is None else self.decay
        alternate = self.structure is Structure.ALTERNATING
        sign = -1.0 if (alternate if self.alternate is None else self.alternate) else 1.0
        steps = np.abs(np.subtract.outer(np.arange(self.features), np.arange(self.features)))
        return sign**steps * np.exp(-decay * steps)

    def weights(self) -> Floats:
        padded = self.coefficients + (0.0,) * self.features
        return np.array(padded[: self.features])


def simulation_named(name: str) -> Simulation | None:
    """Read `strong:500` as a simulation; None for a name that is not of that form."""
    structure, has_rows, _ = name.lower().partition(":")
    if structure not in DECAY or not has_rows:
        return None
    return Simulation(structure=Structure(structure), rows=size_in(name))


def size_in(name: str) -> int:
    rows = name.replace(",", "").partition(":")[2]
    if not (rows.isdecimal() and FEWEST_ROWS <= int(rows) <= MOST_ROWS):
        raise Refusal(
            f"The row count must be a whole number from {FEWEST_ROWS} to {MOST_ROWS:,}; got {name}."
        )
    return int(rows)


def simulate(simulation: Simulation, seed: int) -> Dataset:
    """Draw training rows, and a fresh draw of the same size as test rows."""
    names = simulation.feature_names
    features = [Column(name=name, kind=Kind.CONTINUOUS, decimals=DECIMALS) for name in names]
    schema = Schema(
        name=simulation.name,
        columns=(*features, TARGET),
        target=TARGET.name,
        positive="1",
        true_predictors=tuple(names[index] for index in np.flatnonzero(simulation.weights())),
    )
    train, test = (_draw(simulation, schema, derive_seed(seed, part)) for part in ("train", "test"))
    if train[TARGET.name].nunique() < 2:
        raise Refusal("These settings gave every row the same class. Use more rows.")
    return Dataset(schema, train, test)


def is_valid(matrix: Floats) -> bool:
    """Tell whether some table could have these correlations."""
    is_shaped = np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
    return bool(is_shaped and np.linalg.eigvalsh(matrix)[0] >= LEAST_EIGENVALUE)


def nearest_valid(matrix: Floats) -> Floats:
    """Find the nearest correlation matrix in the sum of squares, kept just inside."""
    from statsmodels.stats.correlation_tools import corr_clipped, corr_nearest

    floor = 10 * LEAST_EIGENVALUE
    # It nearly always warns that its steps ran out. Clipping makes the last one valid.
    with warnings.catch_warnings(action="ignore"):
        nearest = corr_nearest(matrix, floor, n_fact=NEAREST_STEPS / len(matrix))
    return corr_clipped(nearest, floor).round(6)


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
