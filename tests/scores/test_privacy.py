from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from engine.data.dataset import Dataset
from engine.data.neighbours import Index
from engine.data.outsider import Outsider
from engine.scores.family import NO_TEST_ROWS, Scoring
from engine.scores.privacy import PRIVACY, Privacy
from engine.verdict.copying import Copying, judge_copying
from tests.copiers import CHEATS, CHECKLIST, MEASUREMENTS, QUESTIONNAIRE, SKEWED, privacy
from tests.tables import clinic

TABLES = {
    "even split": (MEASUREMENTS, 500, 500),
    "80/20 split": (SKEWED, 455, 114),
    "duplicates": (QUESTIONNAIRE, 2400, 600),
}


def score(dataset, draw, replicates, seed=0):
    seeds = range(10 * seed, 10 * seed + replicates)
    return [privacy(dataset, draw(len(dataset.train), s), s) for s in seeds]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 80), st.sampled_from([0, 300]))
def test_the_index_finds_every_nearest_point(seed, width, size, offset):
    rng = np.random.default_rng(seed)
    points = np.unique(rng.integers(0, 4, (size, width)), axis=0) / 7 + offset
    queries = rng.integers(0, 4, (30, width)) / 7 + offset
    found, distances = Index(points).nearest(queries), cdist(queries, points)
    tied = np.isclose(distances, distances.min(axis=1, keepdims=True))
    assert found.distance == pytest.approx(distances.min(axis=1))
    assert (
        sorted(np.c_[found.tied_queries, found.tied_points].tolist()) == np.argwhere(tied).tolist()
    )


def test_a_copy_scores_one_on_mixed_columns_with_gaps():
    dataset = clinic(gaps=True)
    scores = PRIVACY.compute(Scoring(dataset, dataset.train, 0))
    assert scores.copying == pytest.approx(scores.copying_ceiling)
    assert min(scores.copying, scores.membership_auc, scores.unique_matches) > 0.85
    assert scores.test_unique_matches < 0.1
    assert Privacy.model_validate_json(scores.model_dump_json()) == scores


def test_ties_are_split_by_their_counts():
    row = MEASUREMENTS.fresh(1, 0)
    low, middle, high = (row.assign(x0=value) for value in (0.0, 1.0, 2.0))
    train, test = pd.concat([low] * 3 + [row.assign(x0=9.0)]), pd.concat([high] * 2 + [low] * 2)
    scores = privacy(Dataset(MEASUREMENTS.schema, train, test), middle, 0)
    assert scores.copying == pytest.approx((3 / 7 - 0.5) / 0.5)


@pytest.mark.parametrize("cheat", CHEATS)
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("replicates", [1, 5])
def test_cheats_are_flagged(table, cheat, replicates):
    population, *sizes = TABLES[table]
    dataset = population.dataset(*sizes)
    scores = score(dataset, population.copier(dataset, **CHEATS[cheat]), replicates)
    assert judge_copying(scores).copying is Copying.COPIES


def test_copies_under_heavy_noise_are_flagged_by_their_lean():
    dataset = MEASUREMENTS.dataset(500, 500)
    scores = score(dataset, MEASUREMENTS.copier(dataset, noise=0.4), 3)
    assert "clearly closer" in judge_copying(scores).sentence


@pytest.mark.parametrize("cheat", CHEATS)
def test_where_every_row_is_common_a_cheat_is_not_cleared(cheat):
    dataset = CHECKLIST.dataset(800, 200)
    scores = score(dataset, CHECKLIST.copier(dataset, **CHEATS[cheat]), 10)
    assert judge_copying(scores).copying is not Copying.NO_SIGN


@pytest.mark.parametrize("table", TABLES)
def test_fresh_samples_raise_at_most_one_alarm_in_twenty_splits(table):
    population, *sizes = TABLES[table]
    verdicts = [
        judge_copying(score(population.dataset(*sizes, seed), population.fresh, 3, seed)).copying
        for seed in range(20)
    ]
    assert verdicts.count(Copying.COPIES) <= 1
    assert verdicts.count(Copying.NO_SIGN) >= 15


def test_standard_errors_match_the_spread_over_splits():
    runs = [
        score(MEASUREMENTS.dataset(80, 20, seed), lambda _, s: MEASUREMENTS.fresh(1000, s), 1)[0]
        for seed in range(100)
    ]
    spread = np.std([run.copying for run in runs])
    assert np.mean([run.copying_error for run in runs]) == pytest.approx(spread, rel=0.2)
    assert np.mean([run.copying_split_error for run in runs]) > 0.7 * spread


def test_without_test_rows_the_scores_that_need_them_are_withheld():
    dataset = MEASUREMENTS.dataset(200, 0)
    result = privacy(dataset, dataset.train, 0)
    assert result == Privacy(unique_matches=1.0, distances=result.distances, notes=(NO_TEST_ROWS,))
    assert result.distances.test is None
    assert judge_copying([result]).copying is Copying.COPIES


def test_the_histogram_has_the_datasets_bins_and_no_count_under_five():
    dataset = MEASUREMENTS.dataset(1500, 150)
    copy, fresh = privacy(dataset, dataset.train, 1), privacy(dataset, dataset.test, 2)
    assert (copy.distances.edges, copy.distances.test) == (
        fresh.distances.edges,
        fresh.distances.test,
    )
    assert copy.distances.synthetic[0] == 1
    assert min(round(150 * share) for share in copy.distances.test if share) >= 5
    assert any("random sample" in note for note in copy.notes)


def test_a_patient_with_repeated_rows_is_still_unique():
    dataset = MEASUREMENTS.dataset(100, 100)
    twice = replace(dataset, train=pd.concat([dataset.train] * 2))
    one_patient = replace(twice, patients=np.tile(np.arange(100), 2))
    outsider = Outsider(known=("x0", "x1"))
    assert privacy(twice, dataset.train, 0, outsider).known_matches == 0
    assert privacy(one_patient, dataset.train.assign(x2=0.0), 0, outsider).known_matches == 1
