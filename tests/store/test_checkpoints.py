"""Checkpoints in the store: kept through a stop, and gone with their training or their run."""

import pytest

from benchmarks.drivers.running import (
    finish,
    scores,
    start,
    trainer,
    untimed,
    watch,
    work_here,
)
from engine.store import progress, queue, runs
from engine.store.database import Store
from engine.store.progress import Stage
from engine.store.recording import load_task, record
from engine.study.making import TrainingLog
from engine.tasks.events import Checkpointed
from engine.tasks.perform import perform

CELL = {"data": "strong:60", "generators": ["tvae"], "replicates": 1}


@pytest.fixture(autouse=True)
def _often(monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_CHECKPOINT_SECONDS", "0")


def kept(store):
    return list(store.tables.glob("*.npz"))


def train(store, until=None):
    """Train here, stopping after that epoch's checkpoint. Give the epochs that were trained."""
    keys, epochs = queue.take(store, queue.LOCAL, slow=True), []

    def emit(event):
        record(store, keys, event)
        if isinstance(event, Checkpointed):
            epochs.append(event.log.epoch)
            if event.log.epoch == until:
                raise KeyboardInterrupt

    try:
        perform(load_task(store, keys), emit)
    except KeyboardInterrupt:
        queue.put_back(store, keys)
    return epochs


def undisturbed(tmp_path, **fields):
    store = Store(tmp_path / "undisturbed")
    run = start(store, **CELL | fields)
    work_here(store)
    return untimed(scores(store, run))


def test_a_stopped_training_goes_on_and_leaves_no_checkpoint(store, tmp_path):
    run = start(store, **CELL, epochs=[2, 6])
    assert train(store, until=4) == [1, 2, 3, 4]
    assert [path.stat().st_mode & 0o077 for path in kept(store)] == [0]
    assert train(store) == [5, 6]
    assert not kept(store)
    work_here(store)
    assert untimed(scores(store, run)) == undisturbed(tmp_path, epochs=[2, 6])


def test_a_retried_training_does_not_show_the_failed_ones_progress(store):
    run = start(store, **CELL, epochs=[6])
    keys = queue.take(store, queue.LOCAL, slow=True)
    record(store, keys, TrainingLog(epoch=2, epochs=6, updates=2, seconds=180, curve=()))
    queue.fail(store, keys, "Its worker was killed.")
    runs.resume(store, run)
    assert queue.take(store, queue.LOCAL, slow=True) == keys
    assert not progress.status(store, run).trainings


def test_a_checkpoint_goes_with_its_run(store):
    run = start(store, **CELL, epochs=[6])
    train(store, until=2)
    runs.delete(store, start(store, "weak:60"))
    assert kept(store)
    runs.delete(store, run)
    assert not kept(store)


def test_a_damaged_checkpoint_is_passed_over(store):
    start(store, **CELL, epochs=[3])
    train(store, until=2)
    (path,) = kept(store)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert train(store) == [1, 2, 3]


def test_a_checkpoint_of_another_version_of_the_method_is_passed_over(store, monkeypatch):
    start(store, **CELL, epochs=[3])
    train(store, until=2)
    monkeypatch.setattr("engine.study.plan.ENCODING_VERSION", -1)
    assert train(store) == [1, 2, 3]


def test_a_checkpoint_that_was_cut_short_goes_with_its_training(store, monkeypatch):
    start(store, **CELL, epochs=[2])
    train(store, until=1)
    (path,) = kept(store)
    path.rename(path.with_suffix(".partial"))
    monkeypatch.delenv("SYNTHSCOPE_CHECKPOINT_SECONDS")
    train(store)
    assert {path.suffix for path in store.tables.iterdir()} == {".parquet"}


def test_a_shorter_training_neither_uses_nor_replaces_a_longer_ones_checkpoint(store, tmp_path):
    longer = start(store, **CELL, epochs=[6])
    train(store, until=4)
    runs.cancel(store, longer)
    shorter = start(store, **CELL, epochs=[2])
    work_here(store)
    assert untimed(scores(store, shorter)) == undisturbed(tmp_path, epochs=[2])
    runs.resume(store, longer)
    assert train(store) == [5, 6]


@pytest.mark.parametrize(("is_saved", "lost"), [(False, "all 5 min"), (True, "the last 2 min")])
def test_cancel_says_what_it_would_lose_even_if_the_disk_took_no_checkpoint(store, is_saved, lost):
    run = start(store, **CELL, epochs=[6])
    keys = queue.take(store, queue.LOCAL, slow=True)
    log = TrainingLog(epoch=2, epochs=6, updates=2, seconds=180, curve=())
    if is_saved:
        record(store, keys, Checkpointed(log, {}))
    record(store, keys, log.model_copy(update={"seconds": 300, "kept_seconds": 180}))
    assert f"It loses {lost} of tvae's training" in progress.status(store, run).at_stake


@pytest.mark.slow
def test_a_killed_training_gives_the_tables_of_an_undisturbed_one(store, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_CHECKPOINT_SECONDS", "0.2")
    run = start(store, **CELL, epochs=[1500])
    watch(store, run, lambda _: kept(store))
    trainer(store).kill()
    assert finish(store, run).stage is Stage.FAILED
    runs.resume(store, run)
    status = watch(store, run, lambda status: status.trainings)
    assert status.trainings["tvae"].kept_seconds > 0
    assert finish(store, run).stage is Stage.FINISHED
    assert untimed(scores(store, run)) == undisturbed(tmp_path, epochs=[1500])
