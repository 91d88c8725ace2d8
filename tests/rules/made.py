"""Tables in which columns follow from others."""

import numpy as np
import pandas as pd

from engine.data.derived.evaluation import Cells
from engine.rules.formulas.search import find_formulas
from tests.ingest.helpers import load

ITEMS = [f"q{number}" for number in range(1, 10)]


def days(numbers):
    return pd.to_timedelta(numbers, unit="D")


def admissions(rows=300, seed=0):
    """Free columns alone."""
    rng = np.random.default_rng(seed)
    admitted = pd.Timestamp("2021-01-01") + days(rng.integers(0, 900, rows))
    mood = rng.normal(1.5, 0.7, (rows, 1)) + rng.normal(0, 0.8, (rows, len(ITEMS)))
    return pd.DataFrame(
        {
            "born": admitted - days(rng.integers(20 * 365, 90 * 365, rows)),
            "admitted": admitted,
            "discharged": admitted + days(rng.geometric(0.12, rows)),
            "weight": rng.normal(80, 13, rows).round(1),
            "height": rng.normal(171, 9, rows).round(),
            "sbp": rng.normal(135, 16, rows).round(),
            "dbp": rng.normal(78, 9, rows).round(),
            "ward": rng.choice(["heart", "lung", "gut", "bone", "eye"], rows),
            "treated": rng.choice(["no", "yes"], rows),
            **dict(zip(ITEMS, mood.round().clip(0, 3).astype(int).T, strict=True)),
        }
    )


def age_in(table):
    born, then = (pd.to_datetime(table[name]).dt for name in ("born", "admitted"))
    return then.year - born.year - (then.month * 32 + then.day < born.month * 32 + born.day)


def stay_in(table):
    return (pd.to_datetime(table.discharged) - pd.to_datetime(table.admitted)).dt.days


def bmi_in(table):
    return (table.weight / (table.height / 100) ** 2).round(1)


def total_in(table):
    return table[ITEMS].astype(float).sum(axis=1, skipna=False)


DERIVED = {
    "stay": stay_in,
    "days in": lambda t: stay_in(t) + 1,
    "weeks": lambda t: (stay_in(t) / 7).round(1),
    "age": age_in,
    "exact age": lambda t: ((t.admitted - t.born).dt.days / 365.25).round(2),
    "year": lambda t: t.admitted.dt.year,
    "total": total_in,
    "mean": lambda t: (total_in(t) / 9).round(2),
    "reversed": lambda t: total_in(t) + 3 - 2 * t.q4.astype(float),
    "drop": lambda t: t.sbp - t.dbp - 55,
    "pressure": lambda t: ((t.sbp + 2 * t.dbp) / 3).round(1),
    "pounds": lambda t: (t.weight * 2.20462).round(2),
    "bmi": bmi_in,
    "ratio": lambda t: (t.sbp / t.dbp).round(3),
    "change": lambda t: (100 * (t.weight - t.dbp) / t.dbp).round(1),
    "whole": lambda t: np.floor(t.weight),
    "surface": lambda t: np.sqrt(t.weight * t.height / 3600).round(3),
    "band": lambda t: pd.cut(t.sbp, [0, 120, 140, 999], right=False, labels=["ok", "up", "high"]),
    "odd": lambda t: np.where(t.dbp.between(70, 85), "normal", "abnormal"),
    "unit": lambda t: np.where(t.ward.isin(["bone", "eye"]), "surgery", "medicine"),
}


def with_derived(*names, rows=300, seed=0):
    table = admissions(rows, seed)
    return table.assign(**{name: DERIVED[name](table) for name in names})


def recurrences(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    followed, recurred = rng.integers(100, 3000, rows), rng.random(rows) < 0.45
    return pd.DataFrame(
        {
            "age": rng.integers(35, 85, rows),
            "nodes": rng.poisson(4 + 3 * recurred),
            "recurred": recurred * 1,
            "to_recurrence": np.where(recurred, followed * rng.random(rows), followed).round(),
            "died": (rng.random(rows) < 0.2 + 0.5 * recurred) * 1,
            "to_death": followed,
        }
    )


def formulas_of(table, **choices):
    """The formulas that are found, by column, and the cells that they were found on."""
    dataset = load(table, **{"patient": "none"} | choices)
    found = {formula.column: formula for formula in find_formulas(dataset)}
    return found, Cells.of(dataset.train, dataset.schema.used)
