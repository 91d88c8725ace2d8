"""A simulated randomised trial, whose hazard ratio is known."""

import numpy as np
import pandas as pd

from engine.data.analysis import Analysis
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix
from engine.keys import derive_seed

HAZARD_RATIO = 0.7
"""Of the treatment, among patients of one age, stage, marker and diabetes."""
SHAPE, MEDIAN_DAYS = 1.2, 1100
"""Of the Weibull time to death of an average patient on placebo."""
FOLLOW_UP_DAYS, MEAN_DAYS_TO_DROP_OUT = (1095, 1825), 9000

COLUMNS = (
    Column(name="arm", kind=Kind.BINARY, levels=("placebo", "treatment")),
    Column(name="age", kind=Kind.INTEGER),
    Column(name="sex", kind=Kind.BINARY, levels=("female", "male")),
    Column(name="stage", kind=Kind.ORDINAL, levels=("1", "2", "3")),
    Column(name="diabetes", kind=Kind.BINARY, levels=("no", "yes")),
    Column(name="marker", kind=Kind.CONTINUOUS, decimals=2),
    Column(name="days", kind=Kind.INTEGER),
    Column(name="died", kind=Kind.BINARY, levels=("no", "yes")),
)


def simulate_trial(rows: int, seed: int) -> Dataset:
    """Draw a trial's patients as training rows, and a second trial as test rows."""
    schema = Schema(
        name=f"trial:{rows}",
        columns=COLUMNS,
        target="died",
        positive="yes",
        time="days",
        analysis=Analysis(exposure="arm", adjust=("age", "stage", "diabetes", "marker")),
        true_predictors=("arm", "age", "stage", "diabetes", "marker"),
    )
    return Dataset(schema, *(_draw(rows, derive_seed(seed, part)) for part in ("train", "test")))


def _draw(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    arm, sex = rng.permutation(rows) % 2, rng.integers(2, size=rows)
    age = rng.normal(62, 10, rows).clip(30, 90).round()
    stage = rng.choice(3, rows, p=(0.35, 0.4, 0.25))
    diabetes = rng.random(rows) < 1 / (1 + np.exp(1.5 - 0.04 * (age - 62)))
    marker = np.exp(rng.normal(1 + 0.3 * (stage - 1), 0.5)).round(2)
    risk = np.log(HAZARD_RATIO) * arm + 0.03 * (age - 62) + 0.5 * (stage - 1)
    risk += 0.4 * diabetes + 0.15 * (marker - 3)
    death = MEDIAN_DAYS * (rng.exponential(size=rows) / np.log(2) / np.exp(risk)) ** (1 / SHAPE)
    end = np.minimum(
        rng.uniform(*FOLLOW_UP_DAYS, rows), rng.exponential(MEAN_DAYS_TO_DROP_OUT, rows)
    )
    days = np.ceil(np.minimum(death, end))
    return from_matrix(
        np.column_stack([arm, age, sex, stage, diabetes, marker, days, death <= end]), COLUMNS
    )
