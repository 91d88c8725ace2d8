"""Tracing and inference catch what they should, and leave fresh patients alone."""

import numpy as np
import pytest

from engine.data.numeric import from_matrix, to_matrix
from engine.data.outsider import Outsider
from engine.generators import cart, matched
from engine.methods.membership import Attack
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from engine.verdict.privacy_checks import Mark, check_privacy
from tests.copiers import MEASUREMENTS, SKEWED, WIDE, moment_copy, privacy
from tests.generators.shapes import synthesise
from tests.visiting import visiting, visits_of


def checked(dataset, table, outsider=None):
    scores = privacy(dataset, table, 0, outsider)
    return check_privacy([scores], len(set(dataset.test_owners)))


def traced_from_outside(dataset, table, population):
    """The AUC of Mahalanobis products, by an outsider with a large sample of their own."""
    columns = dataset.schema.used
    reference, others = (to_matrix(population.fresh(n, n), columns) for n in (10_000, 2000))
    root = np.linalg.cholesky(np.linalg.inv(np.cov(reference.T)))
    made, usual, members, others = (
        (rows - reference.mean(axis=0)) @ root
        for rows in (
            to_matrix(table, columns),
            reference,
            to_matrix(dataset.train, columns),
            others,
        )
    )
    made, usual, members, others = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True)
        for rows in (made, usual, members, others)
    )
    excess = made.T @ made / len(made) - usual.T @ usual / len(usual)
    inside, outside = (((rows @ excess) * rows).sum(axis=1) for rows in (members, others))
    return (inside[:, None] > outside).mean()


def test_a_table_that_copies_only_the_moments_fails_though_no_row_is_near_a_patient():
    dataset = WIDE.dataset(400, 100)
    scores = privacy(dataset, moment_copy(dataset), 0)
    assert scores.membership_attack is Attack.CORRELATIONS
    assert scores.near_copies == 0
    assert check_privacy([scores], 100).membership.mark is Mark.FAIL


def test_real_columns_that_are_only_shuffled_are_traced_by_their_distributions():
    dataset = WIDE.dataset(200, 200)
    rng = np.random.default_rng(0)
    shuffled = dataset.train.apply(lambda values: values.iloc[rng.permutation(200)].array)
    scores = PRIVACY.compute(Scoring(dataset, shuffled, 0))
    assert scores.membership_attack is Attack.MARGINS
    assert scores.membership_auc > 0.65


@pytest.mark.parametrize("make", [moment_copy, lambda data: synthesise(matched, data)])
def test_membership_is_near_what_an_outsider_with_a_large_sample_reaches(make):
    datasets = [WIDE.dataset(400, 100, seed) for seed in range(5)]
    pairs = [
        (
            PRIVACY.compute(Scoring(dataset, table, 0)).membership_auc,
            traced_from_outside(dataset, table, WIDE),
        )
        for dataset, table in zip(datasets, map(make, datasets), strict=True)
    ]
    ours, theirs = np.mean(pairs, axis=0)
    assert ours == pytest.approx(theirs, abs=0.05)


def test_matched_hides_its_patients_and_lies_nearer_to_the_population_than_cart():
    def distance(table):
        made, true = (np.corrcoef(to_matrix(t, WIDE.schema.used).T) for t in (table, population))
        return np.square(made - true).sum()

    population = WIDE.fresh(10_000, 1)
    datasets = [WIDE.dataset(400, 0, seed) for seed in range(4)]
    tables = [synthesise(matched, dataset) for dataset in datasets]
    assert np.mean(list(map(traced_from_outside, datasets, tables, [WIDE] * 4))) < 0.6
    assert sum(map(distance, tables)) < sum(distance(synthesise(cart, d)) for d in datasets)


def test_matched_does_not_learn_a_patient_from_their_repeated_visits():
    dataset = visiting(100, each=10)
    made, fixed = synthesise(matched, dataset), ["born", "height", "sex"]
    assert len(made.merge(dataset.train[fixed].drop_duplicates())) < 0.01 * len(made)


@pytest.mark.parametrize("has_visits", [False, True])
def test_fresh_patients_fail_at_most_once_in_twenty(has_visits):
    found = [
        checked(visiting(240, seed), visits_of(240, [seed, 2])[0])
        if has_visits
        else checked(SKEWED.dataset(240, 60, seed), SKEWED.fresh(240, seed))
        for seed in range(20)
    ]
    assert sum(bool(checks.marked(Mark.FAIL, Mark.WARNING)) for checks in found) <= 1


def test_a_sensitive_column_that_is_kept_beside_the_known_ones_is_named():
    dataset, columns = MEASUREMENTS.dataset(600, 300), MEASUREMENTS.schema.used
    numbers, kept = to_matrix(MEASUREMENTS.fresh(600, 0), columns), [0, 1, 2, -1]
    numbers[:, kept] = to_matrix(dataset.train, columns)[:, kept]
    outsider = Outsider(known=("x0", "x1", "x2"), sensitive=("y",))
    leaking = checked(dataset, from_matrix(numbers, columns), outsider)
    assert leaking.inference.mark is leaking.known_matches.mark is Mark.WARNING
    assert "helps to guess y" in leaking.inference.sentence
    fresh = checked(dataset, MEASUREMENTS.fresh(600, 0), outsider)
    assert fresh.inference.mark is fresh.known_matches.mark is Mark.PASS
