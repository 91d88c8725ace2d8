"""Work is known by what it is computed from, and a run says where each piece belongs."""

import pytest

from benchmarks.drivers.running import scores, start, work_here
from engine.api.additions import sweep_base, with_supplied
from engine.api.comparison import Comparison
from engine.api.workspace import Workspace
from engine.ingest.readers.raw_table import Upload
from engine.store import progress
from engine.store.loading import load_run
from tests.tables import clinic


def on_file(store, path, **choices):
    clinic(200).train.to_csv(path, index=False)
    return start(store, [{"data": str(path), "columns": {"target": "disease_state", **choices}}])


def waiting(store):
    return {method for (method,) in store.query("SELECT method FROM items WHERE state != 'done'")}


def supply(store, run, name, seed):
    file = Upload(name, clinic(150, seed).train.to_csv(index=False).encode())
    view = Comparison.load(store, run)
    Workspace(store).start(with_supplied(view, file, None, print, saw_test=False))


@pytest.fixture
def run(store, tmp_path):
    run = on_file(store, tmp_path / "ward.csv")
    work_here(store)
    return run


def test_a_sweep_keeps_every_value_though_two_give_one_table(store):
    run = start(store, sweep={"vary": "noise", "values": [0, 0.001, 0.5]})
    work_here(store)
    clean, nearly, noisy = found = load_run(store, run)
    assert [one.point.value for one in found] == [0, 0.001, 0.5]
    assert clean.dataset == nearly.dataset != noisy.dataset
    assert len({one.schema.name for one in found}) == 3
    assert [len(one.records()) for one in found] == [2, 2, 2]
    assert sweep_base(Comparison.load(store, run, 2)).key == clean.dataset


def test_two_supplied_files_of_one_name_are_scored_and_deleted_apart(store, run):
    for seed in (1, 2):
        supply(store, run, "theirs.csv", seed)
    work_here(store)
    view = Comparison.load(store, run)
    first, second = view.cell("theirs.csv"), view.cell("theirs.csv (2)")
    kept = view.table(second)
    assert not view.table(first).equals(kept)
    assert {one.result.label for one in view.verdict.ranking} == set(view.scores["generator"])
    view.drop(Workspace(store).run(run), first)
    view = Comparison.load(store, run)
    assert view.table(view.cell("theirs.csv")).equals(kept)


def test_a_renamed_supplied_file_shows_at_once_and_outlives_its_twin(store, run):
    supply(store, run, "first.csv", 1)
    work_here(store)
    revision = progress.status(store, run).revision
    supply(store, run, "second.csv", 1)
    assert not waiting(store)
    assert progress.status(store, run).revision != revision
    view = Comparison.load(store, run)
    view.drop(Workspace(store).run(run), view.cell("first.csv"))
    view = Comparison.load(store, run)
    assert len(view.table(view.cell("second.csv"))) == 150


def test_a_renamed_file_recomputes_nothing_and_keeps_its_own_name(store, run, tmp_path):
    renamed = on_file(store, tmp_path / "renamed.csv")
    assert not waiting(store)
    assert scores(store, renamed) == [r | {"dataset": "renamed.csv"} for r in scores(store, run)]
    assert {record["dataset"] for record in scores(store, run)} == {"ward.csv"}


def test_another_outsider_recomputes_the_privacy_scores_alone(store, run, tmp_path):
    other = on_file(store, tmp_path / "ward.csv", known=["age", "sex"])
    assert waiting(store) == {"privacy"}
    work_here(store)
    assert scores(store, other)[0]["known_matches"] > 0
    assert scores(store, run)[0]["known_matches"] is None
