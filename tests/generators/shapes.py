"""Seeded tables with structure that no correlation shows, and how to try a generator on them."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from xgboost import XGBClassifier

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.encoder import Encoder
from engine.data.numeric import from_matrix, to_matrix
from engine.generators.protocol import Training

SHAPES = {}


def shape(draw):
    SHAPES[draw.__name__] = draw
    return draw


def dataset(draw, rows=1500, seed=0):
    """Booleans become binary, text nominal, and floats keep their decimals. `y` is the target."""
    table = pd.DataFrame(draw(np.random.default_rng(seed), 2 * rows))
    columns = [_column(name, values) for name, values in table.items()]
    for column in columns:
        if column.kind is Kind.NOMINAL:
            table[column.name] = pd.Categorical(table[column.name], column.levels).codes
    table = from_matrix(table.to_numpy(float), columns)
    schema = Schema(name=draw.__name__, columns=columns, target="y" if "y" in table else None)
    return Dataset(schema, table[:rows], table[rows:].reset_index(drop=True))


def synthesise(generator, data, seed=0, rows=None):
    encoder = Encoder(data.schema, data.train, data.patients)
    fitted = generator.fit(encoder.encoded, Training(seed, {"leaf": 5}))
    return encoder.decode(fitted.sample(rows or len(data.train), seed))


def detection(data, synthetic):
    """The AUC of telling synthetic rows from the test rows; 0.5 is not at all."""
    pooled = to_matrix(pd.concat([data.test, synthetic]), data.schema.used)
    made = np.arange(len(pooled)) >= len(data.test)
    trees = XGBClassifier(n_estimators=60, max_depth=5, n_jobs=1)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return roc_auc_score(
        made, cross_val_predict(trees, pooled, made, cv=folds, method="predict_proba")[:, 1]
    )


def _column(name, values):
    if values.dtype == bool:
        return Column(name=name, kind=Kind.BINARY, levels=("0", "1"))
    if values.dtype == object:
        return Column(name=name, kind=Kind.NOMINAL, levels=sorted(values.unique()))
    real = values.dropna()
    decimals = next((places for places in range(4) if real.round(places).equals(real)), 4)
    return Column(name=name, kind=Kind.CONTINUOUS, decimals=decimals)


@shape
def xor_target(rng, n):
    a, b, c, d = rng.normal(size=(4, n))
    return {"a": a, "b": b, "c": c, "d": d, "y": ((a > 0) ^ (b > 0)) ^ (rng.random(n) < 0.03)}


@shape
def u_shaped_risk(rng, n):
    sodium, age = rng.normal(140, 5, n).round(1), rng.normal(60, 12, n).round()
    risk = 1 / (1 + np.exp(2.5 - 2 * ((sodium - 140) / 5) ** 2))
    return {"y": rng.random(n) < risk, "sodium": sodium, "age": age}


@shape
def two_clusters(rng, n):
    centre = rng.choice([-2.5, 2.5], n)
    return {
        name: sign * centre + rng.normal(size=n)
        for name, sign in zip("abcd", (1, -1, 1, 0.5), strict=True)
    }


@shape
def spread_grows_with_mean(rng, n):
    dose = rng.uniform(1, 10, n)
    return {"dose": dose, "level": dose * (3 + rng.normal(size=n)), "other": rng.normal(size=n)}


@shape
def zero_inflated(rng, n):
    age, frailty = rng.normal(60, 12, n).round(), rng.normal(size=n)
    admitted = rng.random(n) < 1 / (1 + np.exp(0.5 - 1.5 * frailty))
    cost = admitted * rng.lognormal(9 - age / 30, 0.5).round(2)
    return {"age": age, "frailty": frailty, "cost": cost, "y": cost * rng.random(n) > 300}


@shape
def body_mass_index(rng, n):
    height = rng.normal(170, 10, n).round()
    weight = (rng.lognormal(3.25, 0.17, n) * (height / 100) ** 2).round(1)
    return {"height": height, "weight": weight, "bmi": (weight / (height / 100) ** 2).round(1)}


@shape
def stay_within_follow_up(rng, n):
    follow_up = rng.integers(1, 120, n)
    stay = np.minimum(rng.gamma(2, 12, n).round(), follow_up)
    return {"age": rng.normal(60, 12, n).round(), "follow_up": follow_up, "stay": stay}


@shape
def follow_up_beyond_stay(rng, n):
    stay = rng.gamma(2, 8, n).round()
    return {"stay": stay, "follow_up": stay + rng.exponential(15, n).round()}


@shape
def ratio(rng, n):
    albumin, creatinine = rng.lognormal(3, 1.2, n).round(1) + 1, rng.lognormal(0, 0.5, n).round(2)
    return {"ratio": albumin / creatinine, "albumin": albumin, "creatinine": creatinine}


@shape
def sum_of_parts(rng, n):
    parts = {name: rng.poisson(mean, n) for name, mean in {"a": 1, "b": 4, "c": 20}.items()}
    return parts | {"total": sum(parts.values())}


@shape
def shares_of_a_whole(rng, n):
    return dict(zip("abcd", rng.dirichlet([0.7, 2, 1, 3], n).T, strict=True))


@shape
def ring(rng, n):
    angle, radius = rng.uniform(0, 2 * np.pi, n), rng.normal(1, 0.05, n)
    return {"a": radius * np.cos(angle), "b": radius * np.sin(angle)}


@shape
def wave(rng, n):
    hour = rng.uniform(0, 72, n)
    return {"hour": hour, "level": np.sin(hour * np.pi / 12) + rng.normal(0, 0.1, n)}


@shape
def chessboard(rng, n):
    a, b = rng.uniform(0, 4, (2, n))
    return {"a": a, "b": b, "y": (a // 1 + b // 1) % 2 == 0}


@shape
def heavy_tails(rng, n):
    common = rng.normal(size=n)
    scale = np.sqrt(2.5 / rng.chisquare(2.5, n))
    return {name: (common + rng.normal(size=n)) * scale for name in "abc"}


@shape
def interaction(rng, n):
    treated, dose, age = rng.random(n) < 0.5, rng.normal(size=n), rng.normal(size=n)
    response = np.where(treated, 2, -2) * dose + dose * age + rng.normal(0, 0.3, n)
    return {"dose": dose, "age": age, "treated": treated, "response": response}


@shape
def implied_categories(rng, n):
    age, female = rng.integers(18, 90, n), rng.random(n) < 0.5
    pregnant = female & (age < 45) & (rng.random(n) < 0.4)
    decade = np.char.add("d", (age // 10).astype(str)).astype(object)
    return {"pregnant": pregnant, "age": age, "female": female, "decade": decade}


@shape
def filled_only_for_smokers(rng, n):
    age, smoker = rng.normal(55, 12, n).round(), rng.random(n) < 0.3
    years = (age * rng.beta(2, 3, n)).round(1)
    return {
        "age": age,
        "smoker": smoker,
        "years": np.where(smoker, years, np.nan),
        "packs": smoker * rng.integers(1, 40, n),
    }


@shape
def towns_in_counties(rng, n):
    town = (120 * rng.random(n) ** 1.5).astype(int)
    names = {"town": town, "county": town % 12}
    return {"income": np.sin(town) + rng.normal(0, 0.5, n)} | {
        name: codes.astype(str).astype(object) for name, codes in names.items()
    }
