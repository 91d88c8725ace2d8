"""A simulated study of repeated visits, whose slopes are known."""

import numpy as np
import pandas as pd

from engine.data.analysis import Analysis
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Integers, from_matrix
from engine.keys import derive_seed

SLOPE, TREATMENT_EFFECT = -4.0, 1.5
"""Of eGFR in a year, on placebo; and what the treatment adds to that."""
BETWEEN, SLOPE_SPREAD, WITHIN = 12.0, 2.0, 4.0
"""Standard deviations: of patients of one age at the start, of their slopes, and at a visit."""
MONTHS = np.array([0, 3, 6, 12, 18, 24, 36, 48])
MISSED = 0.1
LOW_EGFR = 35
LEAVING = (0.04, 0.3)
"""The chance that a visit is the last: as a rule, and after a low eGFR."""

COLUMNS = (
    Column(name="patient", kind=Kind.IDENTIFIER),
    Column(name="arm", kind=Kind.BINARY, levels=("placebo", "treatment")),
    Column(name="age", kind=Kind.INTEGER),
    Column(name="sex", kind=Kind.BINARY, levels=("female", "male")),
    Column(name="month", kind=Kind.INTEGER),
    Column(name="pressure", kind=Kind.INTEGER),
    Column(name="swelling", kind=Kind.BINARY, levels=("no", "yes")),
    Column(name="egfr", kind=Kind.CONTINUOUS, decimals=1),
)


def simulate_visits(patients: int, seed: int) -> Dataset:
    """Draw a kidney trial's visits as training rows, and a second trial's as test rows."""
    schema = Schema(
        name=f"visits:{patients}",
        columns=COLUMNS,
        target="egfr",
        analysis=Analysis(exposure="arm"),
        true_predictors=("arm", "age", "month", "pressure", "swelling"),
        linked_by=("patient",),
        patient="patient",
        visit="month",
    )
    train, test = (draw_visits(patients, derive_seed(seed, part)) for part in ("train", "test"))
    return Dataset(schema, train[0], test[0], train[1], test[1])


def draw_visits(patients: int, seed: int) -> tuple[pd.DataFrame, Integers]:
    """Draw the rows, and the patient of each."""
    rng, shape = np.random.default_rng(seed), (patients, len(MONTHS))
    arm, sex = rng.permutation(patients)[:, None] % 2, rng.integers(2, size=(patients, 1))
    age = rng.normal(62, 10, (patients, 1)).clip(30, 90).round()
    level, pace, vessels = rng.standard_normal((3, patients, 1))
    slope = SLOPE + TREATMENT_EFFECT * arm + SLOPE_SPREAD * pace
    kidneys = 62 - 0.4 * (age - 62) + BETWEEN * level + slope * MONTHS / 12
    egfr = (kidneys + rng.normal(0, WITHIN, shape)).clip(2)
    pressure = 135 - 0.3 * (kidneys - 60) + 10 * vessels + rng.normal(0, 8, shape)
    swelling = rng.logistic(size=shape) + vessels > 1.5 + 0.07 * (kidneys - 55)
    comes = (rng.random(shape) > MISSED) | (MONTHS == 0)
    leaves = comes & (rng.random(shape) < np.where(egfr < LOW_EGFR, LEAVING[1], LEAVING[0]))
    seen = comes & (leaves.cumsum(axis=1) == leaves)
    columns = np.broadcast_arrays(arm, age, sex, MONTHS, pressure, swelling, egfr)
    rows = np.column_stack([column[seen] for column in columns]).astype(float)
    return from_matrix(rows, COLUMNS[1:]), np.nonzero(seen)[0]
