"""The shortcuts for many rows or levels give what the long way gives."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import NEAR_COPY, Index, count_patients
from engine.data.numeric import from_matrix, variables
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.methods import correlation, membership
from engine.rules import discovery
from engine.scores.correlation import CORRELATION, Correlations
from engine.scores.family import Scoring, _packed
from engine.verdict.thin_pairs import thin_pairs


@pytest.mark.parametrize("on_a_grid", [False, True])
def test_a_search_by_spans_finds_the_best_two_and_every_tie(on_a_grid):
    rng = np.random.default_rng(0)
    points, queries = (rng.normal(0, 4, (rows, 4)) for rows in (12_000, 600))
    if on_a_grid:
        points, queries = rng.permutation(np.unique(points.round(), axis=0)), queries.round() + 0.5
    tree, found = KDTree(points), Index(points).nearest(queries)
    distances = tree.query(queries, 2)[0]
    assert np.column_stack([found.distance, found.runner_up]) == pytest.approx(distances)
    ties = tree.query_ball_point(queries, distances[:, 0] + 1e-9, return_length=True)
    assert (np.bincount(found.tied_queries) == ties).all()


@pytest.mark.parametrize("far_out", [0, 300])
@pytest.mark.parametrize("visits", [1, 4])
def test_the_quick_look_misses_no_near_copy(far_out, visits):
    rng = np.random.default_rng(1)
    points = rng.normal(far_out, 1, (400, 6))
    queries = points + rng.normal(size=points.shape) * rng.uniform(0, 0.4, (400, 1))
    index = Index(points, np.arange(400) // visits if visits > 1 else None)
    near, marked = index.nearest(queries).ratio <= NEAR_COPY, index.may_be_copies(queries)
    assert near.sum() > 50
    assert marked[near].all()
    assert far_out or marked.sum() <= near.sum() + 2


@pytest.mark.parametrize("patients", [300, 60])
def test_patients_are_counted_once_in_each_group(patients):
    rng = np.random.default_rng(2)
    groups, owners = rng.integers(-1, 5, 300), rng.permutation(300) % patients
    expected = [len(set(owners[groups == group])) for group in range(6)]
    assert count_patients(groups, owners, 6).tolist() == expected


def test_resampling_a_share_of_the_patients_shows_the_same_noise(monkeypatch):
    rng = np.random.default_rng(3)
    columns = [Column(name=f"x{i}", kind=Kind.CONTINUOUS) for i in range(8)]
    values = rng.normal(size=(3000, 8)) + rng.normal(size=(3000, 1))
    values[rng.random(3000) < 0.2, 3] = np.nan
    rows = from_matrix(values, columns)
    dataset = Dataset(Schema(name="many", columns=tuple(columns)), rows, rows[:0])
    real = correlation.correlation_matrix(rows, columns)
    assert real == pytest.approx(rows.corr().to_numpy())

    def noise():
        return np.mean([d.correlation_distance for d in correlation.resampled(dataset, real, 0)])

    whole = noise()
    monkeypatch.setattr(correlation, "MOST_DRAWN", 500)
    assert noise() == pytest.approx(whole, rel=0.15)


def test_the_correlations_of_thousands_of_levels_are_bounded_and_stored_small(tmp_path):
    codes = np.random.default_rng(4).integers(20, size=(400, 60))
    table = pd.DataFrame(np.char.add("kind ", np.array([*"abcdefghijklmnopqrst"]))[codes])
    table.add_prefix("item ").to_csv(path := tmp_path / "wide.csv", index=False)
    dataset = load_dataset(str(path), Choices(), 0)
    schema = dataset.schema
    assert len(variables(schema.correlated)) == 780 < len(variables(schema.used))
    assert any("13 commonest" in note for note in schema.notes)
    scores = CORRELATION.compute(Scoring(dataset, dataset.test, 0))
    assert scores.matrix.shape == thin_pairs(dataset).shape
    stored = scores.model_dump_json()
    assert len(stored) < 1e6
    read = Correlations.model_validate_json(stored).matrix
    np.testing.assert_allclose(read, scores.matrix, atol=5e-4)
    whole = scores.model_dump(mode="json") | {"matrix": _packed(scores.matrix)}
    np.testing.assert_array_equal(Correlations.model_validate(whole).matrix, scores.matrix)


def test_a_wide_tables_axes_come_out_the_same_from_its_rows(monkeypatch):
    standard = np.random.default_rng(5).normal(size=(30, 80))
    values, axes = membership._principal_axes(standard)
    monkeypatch.setattr(membership, "MANY_FEATURES", 0)
    few_values, few_axes = membership._principal_axes(standard)
    assert few_values == pytest.approx(values[-30:])
    assert np.abs(few_axes) == pytest.approx(np.abs(axes[:, -30:]))


def test_rules_do_not_depend_on_the_size_of_a_block(monkeypatch):
    rng = np.random.default_rng(6)
    columns = [Column(name=f"c{i}", kind=Kind.NOMINAL, levels=tuple("abc")) for i in range(4)]
    codes = rng.integers(3, size=(600, 4)).astype(float)
    codes[codes[:, 2] == 1, 3] = 0
    rows = from_matrix(codes, columns)
    dataset = Dataset(Schema(name="levels", columns=tuple(columns)), rows, rows[:0])
    whole = discovery.find_rules(dataset)
    monkeypatch.setattr(discovery, "CAUSES_A_BLOCK", 5)
    assert len(whole) == 1
    assert discovery.find_rules(dataset) == whole
