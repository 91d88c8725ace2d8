"""Patients with several visits each, as a dataset and as an unnumbered table."""

import numpy as np

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix

VISITS = Schema(
    name="visits",
    columns=(
        Column(name="born", kind=Kind.DATE),
        Column(name="height", kind=Kind.INTEGER),
        Column(name="sex", kind=Kind.BINARY, levels=("female", "male")),
        Column(name="weight", kind=Kind.CONTINUOUS, decimals=1),
        Column(name="pressure", kind=Kind.INTEGER),
        Column(name="pulse", kind=Kind.INTEGER),
        Column(name="ill", kind=Kind.BINARY, levels=("no", "yes")),
    ),
    target="ill",
    positive="yes",
)


def visits_of(patients, seed, each=5, drift=0.0):
    """Rows in no order, and their patients. With `drift`, no measurement repeats exactly."""
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.repeat(np.arange(patients), each))
    age, build, girth, vessels, frailty = rng.normal(size=(5, patients))[:, owners]
    sex = rng.integers(2, size=patients)[owners]
    noise = rng.normal(size=(6, len(owners)))
    height = 164 + 13 * sex + 7 * (build + drift * noise[0])
    weight = 0.9 * height - 78 + 8 * girth + noise[1]
    pressure = 130 + 10 * age + 5 * girth + 6 * vessels + 5 * noise[2]
    ill = pressure + 5 * frailty + 3 * noise[3] > 134
    born = -2000 - 4000 * (age + drift * noise[4])
    numbers = np.column_stack([born, height, sex, weight, pressure, 70 + 9 * noise[5], ill])
    return from_matrix(numbers, VISITS.columns), owners


def visiting(patients=200, seed=0, **how):
    train, owners = visits_of(patients, [seed, 0], **how)
    test, test_owners = visits_of(patients // 4, [seed, 1], **how)
    return Dataset(VISITS, train, test, owners, test_owners)
