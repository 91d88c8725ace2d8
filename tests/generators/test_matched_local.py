"""In a large table, `matched` draws a number from like rows where its regression misses a lot."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from engine.data.encoder import Encoder
from engine.generators import matched
from engine.generators.matched.local.forest import Forest
from engine.generators.matched.local.model import blurred
from engine.generators.protocol import Training
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from tests.generators.shapes import dataset, synthesise

ROWS = 6000


def ward_level(ward, week):
    return np.sin(1.7 * ward * week + ward**2)


def wards_by_week(rng, n):
    ward, week = rng.integers(0, 12, (2, n))
    level = ward_level(ward, week) + rng.normal(0, 0.1, n)
    return {"ward": ward, "week": week, "other": rng.normal(size=n), "level": level}


def waves(a, b, c):
    return np.sin(3 * a) + np.sin(4 * b) + np.sign(np.sin(5 * c))


def sum_of_waves(rng, n):
    a, b, c = rng.uniform(0, 4, (3, n))
    return {"a": a, "b": b, "c": c, "level": waves(a, b, c) + rng.normal(0, 0.1, n)}


def missed_doses(rng, n):
    morning, evening = rng.integers(1, 13, (2, n))
    doses = morning + evening
    missed = 1 + rng.binomial(2, 0.3, n)
    return {"morning": morning, "evening": evening, "share": (missed / doses).round(4)}


def either_side(rng, n):
    length, width, depth = rng.lognormal(0, 0.5, (3, n))
    size = length * width * depth * rng.normal(1, 0.05, n)
    return {
        "length": length,
        "width": width,
        "depth": depth,
        "offset": size * rng.choice([-1, 1], n),
    }


def facts(data):
    encoded = Encoder(data.schema, data.train, data.patients).encoded
    return matched.fit(encoded, Training(0, {})).facts


def test_many_curves_at_once_are_followed():
    made = synthesise(matched, dataset(sum_of_waves, ROWS))
    errors = made.level - waves(made.a, made.b, made.c)
    assert errors.abs().median() < 0.25


def test_a_plain_model_stays_where_held_out_rows_prefer_it():
    made = synthesise(matched, dataset(wards_by_week, ROWS))
    errors = made.level - ward_level(made.ward, made.week)
    assert 0.09 < errors.std() < 0.115


def test_fractions_keep_their_denominators():
    made = synthesise(matched, dataset(missed_doses, ROWS))
    missed = made.share * (made.morning + made.evening)
    assert (abs(missed - missed.round()) < 0.005).mean() > 0.97


def test_two_peaks_that_move_apart_stay_sharp():
    made = synthesise(matched, dataset(either_side, ROWS))
    ratios = made.offset.abs() / (made.length * made.width * made.depth)
    assert (abs(ratios - 1) < 0.2).mean() > 0.9


def test_rows_from_local_models_do_not_lean_toward_their_donors():
    def chained(rng, n):
        first = either_side(rng, n)
        return first | {
            "next": first["offset"] * np.sin(3 * first["length"]) * rng.normal(1, 0.3, n)
        }

    data = dataset(chained, ROWS)
    assert facts(data)["local_models"] >= 1
    scores = PRIVACY.compute(Scoring(data, synthesise(matched, data), 0))
    assert scores.unique_matches == 0
    assert scores.near_copies < 0.01
    assert scores.copying < 0.06
    assert scores.membership_auc < 0.55


def test_donors_of_ranks_seldom_give_one_row_two_of_their_own_values():
    def assays(rng, n):
        a, b = rng.uniform(0, 4, (2, n))
        first = np.sin(3 * a) + np.sin(4 * b) + rng.normal(0, 0.3, n)
        second = np.sin(3 * a) + np.sin(4 * first) + rng.normal(0, 0.3, n)
        logs = {"first": first, "second": second}
        return {"a": a, "b": b} | {name: np.exp(log) * (log > -1) for name, log in logs.items()}

    data = dataset(assays, ROWS)
    assert facts(data)["local_models"] == 2
    tables = data.train, data.test, synthesise(matched, data, rows=4 * ROWS)
    pairs = [table[["first", "second"]].to_numpy() for table in tables]
    real = np.sort(np.vstack(pairs[:2]), axis=0).T
    train, test, made = (
        KDTree(np.transpose(list(map(np.searchsorted, real, pair[pair.all(axis=1)].T))))
        for pair in pairs
    )
    members, others = (made.count_neighbors(side, 6, p=np.inf) for side in (train, test))
    assert members < 1.8 * others


@pytest.mark.parametrize("rare", [0, 8, 500])
def test_blurred_ranks_stay_evenly_spread_and_in_their_own_tail(rare):
    counts = np.r_[np.ones(rare, int), 2000, np.ones(rare, int)]
    ranks = np.repeat(np.arange(counts.sum()) + 0.5, 100)
    moved = blurred(ranks, counts, np.random.default_rng(rare))
    assert np.abs(moved - ranks).max() < 20
    drawn = np.bincount(moved.clip(0, counts.sum() - 1).astype(int))
    assert 50 < drawn.min() <= drawn.max() < 170


def test_local_models_are_for_many_separate_patients_whom_a_regression_misses():
    def linear(rng, n):
        return dict(zip("abc", rng.normal(size=(3, n)).cumsum(axis=0), strict=True))

    large = dataset(either_side, ROWS)
    assert facts(large)["local_models"] == 1
    visits = replace(large, patients=np.arange(ROWS).clip(1) - 1)
    for data in (dataset(either_side, 3000), dataset(linear, ROWS), visits):
        assert "local_models" not in facts(data)


@pytest.mark.parametrize("seed", range(4))
def test_a_row_draws_from_many_donors_and_none_of_the_fold_that_it_is_given(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(3, 600)).round(seed).astype(np.float32)
    folds = np.arange(600) % 4
    forest = Forest.grow(columns, (columns[0] * rng.normal(size=600)).round(seed), folds, 15, rng)
    rows = np.repeat(np.arange(40), 1000)
    donors = forest.donors(columns, rows, folds[rows], rng)
    assert (folds[donors] != folds[rows]).all()
    assert min(len(set(own)) for own in donors.reshape(40, -1)) >= 15
