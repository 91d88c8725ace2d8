import importlib.util
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from engine.trees.compiling import compiled
from engine.trees.ranks import HIGHEST, Ranking
from engine.trees.tree import Builder, Growth
from tests.tables import ROOT


def grown(rows, outcome, classes=0, leaf=1, refines=True, weights=None, tried=None, seed=0):
    ranking = Ranking.fit(rows)
    growth = Growth(tried or rows.shape[1], leaf, 2 * leaf, refines)
    weights = np.ones(len(rows), int) if weights is None else weights
    return Builder(ranking.ranks(rows), outcome, classes, growth).grow(weights, seed), ranking


def awkward(seed):
    """Columns that are plain, skewed, tied, constant, gappy or empty, and any kind of outcome."""
    rng = np.random.default_rng(seed)
    count, classes = rng.choice([1, 2, 7, 90, 3000]), rng.choice([0, 2, 3, 40])
    z = rng.normal(size=(count, 7))
    outcome = z.sum(axis=1) / 3
    z[:, 1], z[:, 2], z[:, 3], z[:, 4] = np.exp(9 * z[:, 1]), z[:, 2].round(), 1, np.nan
    z[:, 5:][rng.random((count, 2)) < [0.1, 0.9]] = np.nan
    rows = z[:, rng.permutation(7)[: rng.integers(1, 8)]]
    weights = rng.poisson(1, count) + (np.arange(count) == 0)
    outcome = (np.abs(outcome) * 20).astype(int) % classes if classes else outcome
    options = {"leaf": int(rng.choice([1, 5])), "refines": bool(seed % 2), "weights": weights}
    return rows, outcome, int(classes), options | {"tried": int(rng.integers(rows.shape[1])) + 1}


@pytest.mark.parametrize("seed", range(60))
def test_each_row_walks_to_the_leaf_that_holds_it(seed):
    rows, outcome, classes, options = awkward(seed)
    tree, ranking = grown(rows, outcome, classes, **options)
    assert np.array_equal(np.sort(tree.rows), np.flatnonzero(options["weights"]))
    spans, places = tree.spans[tree.leaves(ranking.ranks(rows))[tree.rows]], range(len(tree.rows))
    assert ((spans["start"] <= places) & (places < spans["end"])).all()
    assert (spans["end"] - spans["start"]).min() >= min(options["leaf"], len(tree.rows))
    again, _ = grown(rows, outcome, classes, **options)
    assert np.array_equal(tree.nodes, again.nodes)


@pytest.mark.parametrize("seed", range(60))
def test_losses_are_those_of_walking_every_changed_row_anew(seed):
    rows, outcome, classes, options = awkward(seed)
    tree, ranking = grown(rows, outcome, classes, **options)
    labels, worst = outcome.astype(float), 1.0 if classes else np.inf
    _, answers = tree.averages(options["weights"], labels, classes)
    some, groups = np.random.default_rng(0).permutation(len(rows)), np.arange(rows.shape[1]) // 2

    def error(columns):
        changed = np.where(columns, rows[np.roll(some, 1)], rows[some])
        given = answers[tree.leaves(ranking.ranks(changed))]
        return np.minimum((given - labels[some]) ** 2, worst).mean()

    found = tree.losses(ranking.ranks(rows), some, answers, labels, worst, groups.astype(np.uint32))
    assert found == pytest.approx([error(groups == one) - error(False) for one in set(groups)])


@pytest.mark.parametrize("seed", range(5))
def test_columns_of_few_values_give_scikit_learns_very_tree(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(30, size=(2000, 4)).astype(float)
    outcome = (rows @ [1, -1, 0.5, 0]) / 15 + rng.normal(size=2000)
    rows[rng.random(2000) < 0.2, 1] = np.nan
    tree, ranking = grown(rows, outcome, leaf=20)
    ours = tree.averages(np.ones(2000, int), outcome, 0)[1][tree.leaves(ranking.ranks(rows))]
    theirs = DecisionTreeRegressor(min_samples_leaf=20).fit(rows, outcome)
    assert ours == pytest.approx(theirs.predict(rows))


@pytest.mark.parametrize("share", [0.002, 0.3, 0.777, 0.9995])
def test_a_sharp_threshold_is_met_in_one_split_even_in_a_far_tail(share):
    rows = np.exp(4 * np.random.default_rng(0).normal(size=(20_000, 2)))
    tree, _ = grown(rows, (rows[:, 0] > np.quantile(rows[:, 0], share)).astype(int), 2, leaf=5)
    assert len(tree.nodes) == 3


@pytest.mark.parametrize("lowest", [1, 30_000, 65_000])
def test_gaps_are_split_from_values_that_reach_the_highest_rank(lowest):
    ranks = np.r_[np.zeros(10), np.linspace(lowest, HIGHEST, 40)].astype(np.uint16)[None]
    is_gap = (ranks[0] == 0).astype(int)
    tree = Builder(ranks, is_gap, 2, Growth(1, 1, 2, False)).grow(np.ones(50, int), 0)
    answers = tree.averages(np.ones(50, int), is_gap.astype(float), 2)[1]
    assert len(tree.nodes) == 3
    assert np.array_equal(answers[tree.leaves(ranks)], is_gap)


def test_ranks_keep_the_order_of_values_of_any_size_and_number():
    close = np.array([-1e308, 1, np.nextafter(1, 2), np.nextafter(1, 2) + 2e-16, 1e308])[:, None]
    assert Ranking.fit(close).ranks(close).tolist() == [[1, 2, 3, 4, 5]]
    many = np.r_[np.nan, np.arange(200_000.0)][:, None]
    ranks = Ranking.fit(many).ranks(many)[0]
    assert np.array_equal(np.unique(ranks), np.arange(HIGHEST + 1))
    assert (np.diff(ranks.astype(int)) >= 0).all()


def test_with_no_folder_to_keep_code_in_the_loops_compile_and_stay_within_their_arrays(tmp_path):
    """Compiled code checks no index, so this run turns the checks on."""
    shutil.copytree(ROOT / "engine", tmp_path / "engine", ignore=shutil.ignore_patterns("*.nb?"))
    # A file in a folder's place stops even root.
    shutil.rmtree(kept := tmp_path / "engine/trees/__pycache__", ignore_errors=True)
    kept.touch()
    code = f"""
import engine.trees.tree, tests.trees.test_builder as tests
assert engine.trees.tree.__file__.startswith({str(tmp_path)!r})
for seed in range(60):
    tests.test_losses_are_those_of_walking_every_changed_row_anew(seed)
tests.test_a_sharp_threshold_is_met_in_one_split_even_in_a_far_tail(0.9995)"""
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "PYTHONPATH": str(ROOT)}
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(kept))
    environment = os.environ | settings | folders
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)


def test_kept_code_is_used_again_and_replaced_once_damaged(tmp_path, monkeypatch):
    source = tmp_path / "kept.py"
    source.write_text("def twice(number: int) -> int:\n    return 2 * number\n")

    def is_kept():
        spec = importlib.util.spec_from_file_location("kept", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        monkeypatch.setitem(sys.modules, "kept", module)
        twice = compiled(module.twice)
        assert twice(4) == 8
        return bool(twice.stats.cache_hits)

    assert [is_kept(), is_kept()] == [False, True]
    next(tmp_path.rglob("*.nbi")).write_bytes(b"half a file")
    assert [is_kept(), is_kept()] == [False, True]
