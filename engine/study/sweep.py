"""What if: one dataset turned into a series that differs in one thing."""

import re
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat, field_validator

from engine.data.dataset import Dataset
from engine.data.designs import Design
from engine.data.simulation import FEWEST_ROWS, MOST_FEATURES, MOST_ROWS, Simulation, simulate
from engine.errors import Refusal
from engine.keys import derive_seed
from engine.study.cells import Point

Recipe = Simulation | Design | None
"""How a dataset can be simulated anew. None for real data."""
TEST_PATIENTS = 2000
"""The fewest that judge a simulation's sweep of sample size: an F1 is then known to about 0.01."""


class Vary(StrEnum):
    ROWS = "rows"
    STRENGTH = "strength"
    NOISE = "noise"
    FEATURES = "features"
    EPOCHS = "epochs"

    @property
    def is_count(self) -> bool:
        return self not in (Vary.STRENGTH, Vary.NOISE)


TITLES = {
    Vary.ROWS: "Sample size",
    Vary.STRENGTH: "Correlation strength",
    Vary.NOISE: "Label noise",
    Vary.FEATURES: "Number of features",
    Vary.EPOCHS: "Epochs",
}
MEANINGS = {
    Vary.ROWS: "The values are numbers of training rows; in a simulated study, of patients. Each "
    "sample holds the smaller ones, and the same test rows judge them all.",
    Vary.STRENGTH: "The values are the correlation of neighbouring features, between 0 and 1.",
    Vary.NOISE: "The values are the share of rows, from 0 to 1, given a random row's outcome.",
    Vary.FEATURES: "The values count the columns beside the outcome, taken from the left.",
    Vary.EPOCHS: "The values are passes over the rows, for copulagan, ctgan and tvae.",
}
SUFFIXES = {
    Vary.ROWS: ", {:,.0f} rows",
    Vary.STRENGTH: ", strength {:g}",
    Vary.NOISE: ", label noise {:g}",
    Vary.FEATURES: ", {:.0f} features",
}


class Sweep(BaseModel, frozen=True, extra="forbid"):
    vary: Vary
    values: tuple[FiniteFloat, ...] = Field(min_length=2, max_length=12)

    @field_validator("values")
    @classmethod
    def _ascending(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(values)) < 2:
            raise ValueError("a sweep needs two different values")
        return tuple(sorted(set(values)))

    def datasets(
        self, source: int, base: Dataset, recipe: Recipe, seed: int
    ) -> dict[Point, Dataset]:
        """Make one for each value; but epochs are rungs of one training, on the one dataset."""
        low, high = limits(self.vary, base, recipe)
        counts = self.vary.is_count
        for value in self.values:
            if not low <= value <= high or (counts and value % 1):
                kind = "whole numbers" if counts else "numbers"
                raise Refusal(
                    f"{TITLES[self.vary]} takes {kind} from {low:,} to {high:,}, not {value:g}."
                )
        if self.vary is Vary.EPOCHS:
            return {Point(source=source): base}
        varied: dict[Point, Dataset] = {}
        series = self._series(base, recipe, seed)
        for value, dataset in zip(self.values, series, strict=True):
            is_source = dataset.key == base.key and not any(point.is_source for point in varied)
            # A simulation's own name tells its size.
            if not (is_source or (counts and _is_drawn_anew(self.vary, recipe))):
                name = base.schema.name + SUFFIXES[self.vary].format(value)
                dataset = replace(dataset, schema=dataset.schema.model_copy(update={"name": name}))
            varied[Point(source=source, value=value, is_source=is_source)] = dataset
        return varied

    def _series(self, base: Dataset, recipe: Recipe, seed: int) -> list[Dataset]:
        if not (recipe and self.vary is Vary.ROWS):
            return [self._varied(base, recipe, value, seed) for value in self.values]
        pool = _enlarged(base, recipe, int(self.values[-1]), seed)
        return [_first(pool, int(value)) for value in self.values]

    def _varied(self, base: Dataset, recipe: Recipe, value: float, seed: int) -> Dataset:
        rng = np.random.default_rng(derive_seed(seed, "sweep"))
        if self.vary is Vary.NOISE:
            names = base.schema.needed_outcome().names
            train, test = (_noisy(rows, names, value, rng) for rows in (base.train, base.test))
            return replace(base, train=train, test=test)
        if self.vary is Vary.ROWS:
            return _subsample(base, int(value), rng)
        if not isinstance(recipe, Simulation):
            return _narrow(base, int(value))
        is_strength = self.vary is Vary.STRENGTH
        change = {"decay": -np.log(value)} if is_strength else {self.vary.value: value}
        drawn = simulate(Simulation(**{**recipe.model_dump(), **change}), seed)
        analysis = base.schema.analysis
        return drawn.with_analysis(analysis) if analysis and _has(drawn, analysis.names) else drawn


def limits(vary: Vary, base: Dataset, recipe: Recipe) -> tuple[float, float]:
    simulation = recipe if isinstance(recipe, Simulation) else None
    if vary is Vary.STRENGTH and simulation is None:
        raise Refusal("Correlation strength can be varied in the paper's simulated data only.")
    if vary in (Vary.STRENGTH, Vary.FEATURES) and simulation and simulation.matrix:
        raise Refusal(f"{TITLES[vary]} cannot vary without losing this run's edited correlations.")
    if vary is Vary.NOISE and base.schema.outcome is None:
        raise Refusal("Label noise needs a target.")
    if vary is Vary.FEATURES and simulation is None and len(_features(base)) < 3:
        raise Refusal("This table has too few columns beside its outcome and its analysis.")
    return {
        Vary.ROWS: (FEWEST_ROWS, MOST_ROWS if recipe else len(base.train)),
        Vary.STRENGTH: (0.01, 0.99),
        Vary.NOISE: (0, 1),
        Vary.FEATURES: (2, MOST_FEATURES if simulation else len(_features(base))),
        Vary.EPOCHS: (1, 100_000),
    }[vary]


def suggested(vary: Vary, base: Dataset, recipe: Recipe) -> list[float]:
    low, high = limits(vary, base, recipe)
    rows = recipe.patients if isinstance(recipe, Design) else len(base.train)
    size = rows if vary is Vary.ROWS else len(_features(base))
    factors = (0.25, 0.5, 1, 2) if _is_drawn_anew(vary, recipe) else (0.125, 0.25, 0.5, 1)
    fixed: dict[Vary, list[float]] = {
        Vary.STRENGTH: [0.2, 0.5, 0.75, 0.9],
        Vary.NOISE: [0, 0.2, 0.4, 0.6],
        Vary.EPOCHS: [30, 100, 300, 1000],
    }
    return fixed.get(vary) or sorted({min(max(round(size * f), low), high) for f in factors})


def _is_drawn_anew(vary: Vary, recipe: Recipe) -> bool:
    """A clinical study has its columns, so only its size is free."""
    return isinstance(recipe, Simulation) or (recipe is not None and vary is Vary.ROWS)


def _has(dataset: Dataset, names: list[str]) -> bool:
    return all(name in dataset.train for name in names)


def _noisy(
    table: pd.DataFrame, names: list[str], share: float, rng: np.random.Generator
) -> pd.DataFrame:
    """The same draws serve every share, so a noisier table has all of a cleaner one's noise."""
    rows = np.arange(len(table))
    donors = np.where(rng.random(len(table)) < share, rng.permutation(rows), rows)
    return table.assign(**{name: table[name].iloc[donors].array for name in names})


def _enlarged(base: Dataset, recipe: Simulation | Design, patients: int, seed: int) -> Dataset:
    """Add to a simulation until it has that many training patients, and a large test set.

    It grows by draws whose sizes do not depend on `patients`, so neither do the first rows.
    """
    pool = base.without_test_rows()
    while (size := int(pool.train_owners.max()) + 1) < patients:
        more = _draw(recipe, max(size, TEST_PATIENTS), derive_seed(seed, "sweep", size))
        pool = replace(pool, test=more.train, test_patients=more.patients).joined()
    # A quarter, as in a real table's split, lets the privacy checks keep up with the training rows.
    tested = max(TEST_PATIENTS, patients // 4)
    if len(np.unique(base.test_owners)) < tested:
        base = _draw(recipe, tested, seed)
    return replace(pool, test=base.test, test_patients=base.test_patients)


def _draw(recipe: Simulation | Design, patients: int, seed: int) -> Dataset:
    if isinstance(recipe, Design):
        return replace(recipe, patients=patients).draw(seed)
    return simulate(recipe.model_copy(update={"rows": patients}), seed)


def _first(pool: Dataset, patients: int) -> Dataset:
    """Keep the first training patients, under the name of a simulation of that size."""
    rows = int((pool.train_owners < patients).sum())
    name = re.sub(r":\d+", f":{patients}", pool.schema.name, count=1)
    return replace(
        pool,
        schema=pool.schema.model_copy(update={"name": name}),
        train=pool.train.iloc[:rows],
        patients=None if pool.patients is None else pool.patients[:rows],
    )


def _subsample(base: Dataset, rows: int, rng: np.random.Generator) -> Dataset:
    """Whole patients, but for the last, as a smaller study would have had them."""
    turns = rng.permutation(base.train_owners.max() + 1).argsort()[base.train_owners]
    kept = np.sort(turns.argsort(kind="stable")[:rows])
    patients = None if base.patients is None else pd.factorize(base.patients[kept])[0]
    return replace(base, train=base.train.iloc[kept].reset_index(drop=True), patients=patients)


def _features(base: Dataset) -> list[str]:
    """Those that a sweep may drop: neither the outcome nor the user's analysis."""
    schema = base.schema
    kept = {
        schema.target,
        schema.time,
        schema.visit,
        *(schema.analysis.names if schema.analysis else ()),
    }
    return [column.name for column in schema.used if column.name not in kept]


def _narrow(base: Dataset, features: int) -> Dataset:
    dropped = _features(base)[features:]
    train, test = (table.drop(columns=dropped) for table in (base.train, base.test))
    return replace(base, schema=base.schema.without(dropped), train=train, test=test)
