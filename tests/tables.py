"""Small seeded tables that tests share, and the way to the public ones beside the checkout."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix

ROOT = Path(__file__).resolve().parents[1]

PUBLIC_TABLES = (
    "wdbc_kaggle_data.csv",
    "kidney_disease.csv",
    "risk_factors_cervical_cancer.csv",
    "hcvdat0.csv",
    "processed.cleveland.data",
    "Z-Alizadeh sani dataset.xlsx",
    "abm.dta",
    "P_DPQ.xpt",
)

CLINIC = Schema(
    name="clinic",
    columns=(
        Column(name="age", kind=Kind.INTEGER),
        Column(name="sex", kind=Kind.BINARY, levels=("female", "male")),
        Column(name="ward", kind=Kind.NOMINAL, levels=("heart", "lung", "skin")),
        Column(name="BP, sitting (mmHg)", kind=Kind.CONTINUOUS, decimals=1),
        Column(name="pain", kind=Kind.ORDINAL, levels=("none", "mild", "severe")),
        Column(name="disease_state", kind=Kind.BINARY, levels=("0", "1")),
    ),
    target="disease_state",
    positive="1",
)


def shared(path):
    """A file of the folder `shared` beside the checkout; skips the test where it is absent."""
    file = ROOT.parent / "shared" / path
    if not file.exists():
        pytest.skip(f"../shared/{path} is not here; it may not be shipped with the project")
    return file


def clinic(rows=400, seed=0, gaps=False):
    """Related columns of five kinds. With `gaps`, the young often lack a pressure or a pain."""
    rng = np.random.default_rng(seed)

    def draw():
        age = rng.normal(55, 12, rows).round()
        sex = rng.integers(0, 2, rows)
        ward = np.where(rng.random(rows) < 0.5, sex, rng.integers(0, 3, rows))
        pressure = 90 + 0.7 * age + 8 * (ward == 0) + rng.normal(0, 8, rows)
        pain = np.digitize(age + rng.normal(0, 12, rows), [48, 65]).astype(float)
        ill = pressure + 4 * pain + rng.normal(0, 6, rows) > 140
        if gaps:
            pressure[rng.random(rows) < np.where(age < 50, 0.5, 0.05)] = np.nan
            pain[rng.random(rows) < np.where(age < 50, 0.3, 0.05)] = np.nan
        return from_matrix(np.column_stack([age, sex, ward, pressure, pain, ill]), CLINIC.columns)

    return Dataset(CLINIC, draw(), draw())


def like(entry, rows, classes):
    """Random numbers under the column names of a public table."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.normal(50, 9, rows).round(1) for name in entry.columns})
    return table.assign(**{entry.columns[-1]: rng.choice(classes, rows)})
