"""Real processes, really killed. Nothing finished is lost, and the user is told."""

import json
import random
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from benchmarks.drivers.running import (
    SYNTHSCOPE,
    command,
    environment,
    finish,
    is_gone,
    runners,
    scores,
    start,
    stop_runner,
    trainer,
    until,
    untimed,
    watch,
    work_here,
    workers,
)
from engine.errors import Refusal
from engine.jobs.launch import wake
from engine.store import progress, runs
from engine.store.database import Store
from engine.store.loading import failures, load_run
from engine.store.progress import Stage

ENDLESS = 1_000_000


def only_endless_is_left(store):
    left = "SELECT json_extract(spec, '$.cell.epochs') FROM items WHERE state != 'done'"
    return {epochs for (epochs,) in store.query(left)} == {ENDLESS}


def training(store, **fields):
    """A run whose cart and first rung are scored, and whose second rung will never come."""
    run = start(store, generators=["cart", "tvae"], epochs=[2, ENDLESS], **fields)
    watch(store, run, lambda status: status.trainings and only_endless_is_left(store))
    return run


def test_cancelling_stops_the_training_and_keeps_its_rungs(store):
    run = training(store)
    log = progress.status(store, run).trainings["tvae"]
    assert log.updates == log.epoch >= 2
    assert log.curve
    worker, before = trainer(store), scores(store, run)
    assert not runners(store)[0].net_connections("inet")
    runs.cancel(store, run)
    until(lambda: is_gone(worker), 10)
    assert progress.status(store, run).stage is Stage.CANCELLED
    assert scores(store, run) == before
    assert [record["epochs"] for record in before] == [None, None, 2, 2]


def test_a_killed_worker_fails_its_own_cell_and_no_other(store):
    run = training(store)
    before = scores(store, run)
    trainer(store).kill()
    assert finish(store, run).stage is Stage.FAILED
    assert failures(store, run) == [
        ("tvae", "Its worker was killed, most often a sign that memory ran out.")
    ]
    assert scores(store, run) == before
    assert finish(store, start(store, "weak:100")).stage is Stage.FINISHED


def test_a_worker_out_of_memory_fails_with_the_reason_and_a_retry_mends_it(store):
    finish(store, start(store))
    for worker in workers(store):
        worker.rlimit(
            psutil.RLIMIT_AS, (worker.memory_info().vms + 20_000_000, psutil.RLIM_INFINITY)
        )
    run = start(store, "weak:400000", ["independent"], 1)
    watch(store, run, lambda status: status.failed)
    runs.cancel(store, run)
    assert any("memory" in reason for _, reason in failures(store, run))
    stop_runner(store)
    runs.resume(store, run)
    watch(store, run, lambda _: load_run(store, run)[0].cells[0].replicates)


def test_idle_workers_that_die_fail_nothing(store):
    finish(store, start(store))
    idle = workers(store)
    for worker in idle:
        worker.kill()
    until(lambda: all(map(is_gone, idle)))
    assert finish(store, start(store, "weak:100")).stage is Stage.FINISHED


def test_a_killed_runner_leaves_no_orphan_and_its_work_is_taken_up(store):
    run = training(store)
    before, (runner,) = scores(store, run), runners(store)
    family = runner.children(recursive=True)
    runner.kill()
    until(lambda: all(map(is_gone, family)), 20)
    until(lambda: wake(store) or workers(store))
    assert trainer(store) not in family
    watch(store, run, lambda status: status.trainings)
    assert scores(store, run) == before


def test_deleting_a_run_stops_its_work_and_empties_the_store(store):
    run = training(store)
    worker = trainer(store)
    runs.delete(store, run)
    until(lambda: is_gone(worker), 10)
    assert not list(store.tables.iterdir())
    with pytest.raises(Refusal, match="deleted"):
        progress.status(store, run)


def test_ctrl_c_cancels_the_run_and_keeps_what_is_finished(store):
    arguments = ["compare", "strong:100", "--generators", "cart,tvae", "--epochs", str(ENDLESS)]
    process = subprocess.Popen(
        [*SYNTHSCOPE, *arguments, "--replicates", "1"],
        env=environment(store),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    run = until(lambda: runs.rows_of_runs(store))[0]["id"]
    watch(store, run, lambda status: status.trainings and only_endless_is_left(store))
    worker = trainer(store)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "This will take about" in said
    assert "Finished results are kept" in said
    assert "Traceback" not in said
    until(lambda: is_gone(worker), 10)
    assert scores(store, run)[0]["f1_forest"] > 0.5


def test_a_runner_that_cannot_start_is_reported_not_waited_for(store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_IDLE_SECONDS", "soon")
    with pytest.raises(Refusal, match="keeps failing"):
        finish(store, start(store))


def test_an_idle_runner_leaves(store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_IDLE_SECONDS", "0.5")
    assert finish(store, start(store)).stage is Stage.FINISHED
    until(lambda: not runners(store) and not workers(store), 30)


def test_commands_that_start_together_share_one_runner_and_agree(store):
    arguments = [*SYNTHSCOPE, "compare", "weak:100", "--generators", "cart", "--json"]
    processes = [
        subprocess.Popen(arguments, env=environment(store), stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    outputs = [json.loads(process.communicate(timeout=120)[0]) for process in processes]
    assert outputs[0] == outputs[1] == outputs[2]
    assert len(outputs[0]) == 10
    until(lambda: len(runners(store)) == 1, 10)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(disk)]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    store = Store(disk / "home")
    yield store
    stop_runner(store)
    subprocess.run(["umount", "--lazy", str(disk)], check=True)


@pytest.mark.parametrize("left", [0, 2_600_000])
def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(small_disk, left):
    store = small_disk
    first = start(store)
    finish(store, first)
    before = scores(store, first)
    arguments = (
        "compare",
        "weak:2000",
        "--generators",
        "independent",
        "--replicates",
        "5",
        "--json",
    )
    filler = store.home.parent / "filler"
    filler.write_bytes(bytes(store.free_bytes() - left))
    told = subprocess.run(
        [*SYNTHSCOPE, *arguments],
        env=environment(store),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert told.returncode in (1, 2)
    assert "is full" in told.stderr
    assert "Traceback" not in told.stderr
    filler.unlink()
    assert scores(store, first) == before
    assert len(json.loads(command(store, *arguments).stdout)) == 5


@pytest.mark.parametrize(
    ("cells", "kills"), [(16, 5), pytest.param(200, 50, marks=pytest.mark.slow)]
)
def test_a_run_under_random_kills_ends_as_an_undisturbed_one(store, tmp_path, cells, kills):
    grid = {
        "data": [f"alternating:{60 + rows}" for rows in range(cells // 2)],
        "generators": ["cart", "independent"],
        "replicates": 2,
    }
    calm = Store(tmp_path / "calm")
    expected = start(calm, **grid)
    work_here(calm)
    run, rng, killed = start(store, **grid), random.Random(0), 0
    total = progress.status(store, run).total
    for moment in sorted(rng.sample(range(total // 8, 2 * total // 3), kills)):
        watch(store, run, lambda status, moment=moment: status.done + status.failed >= moment)
        time.sleep(rng.random() / 50)
        victims = until(lambda: wake(store) or (workers(store) and workers(store) + runners(store)))
        with suppress(psutil.NoSuchProcess):
            rng.choice(victims).kill()
            killed += 1
        runs.resume(store, run)
    finish(store, run, 600)
    runs.resume(store, run)
    assert finish(store, run).stage is Stage.FINISHED
    assert killed >= 0.9 * kills - 1
    assert untimed(scores(store, run)) == scores(calm, expected)
    assert store.query("PRAGMA integrity_check")[0][0] == "ok"
