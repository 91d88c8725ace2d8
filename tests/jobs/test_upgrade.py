"""A run is computed by the code that planned it, whatever runner is warm."""

import os
import shutil
import subprocess
import time

import pandas as pd
import pytest

from benchmarks.drivers.running import SYNTHSCOPE, environment, runners, start, work_here
from engine.installation import PACKAGE, stamp
from engine.jobs.launch import free_lost_work, place_lock
from engine.store import progress, queue
from engine.store.progress import Stage


def test_the_stamp_rises_with_the_source_and_with_nothing_else(tmp_path):
    (source := tmp_path / "generators" / "mine.py").parent.mkdir()
    source.write_text("version = 1")
    before = stamp(tmp_path)
    source.with_suffix(".pyc").write_text("")
    assert stamp(tmp_path) == before
    source.write_text("version = 10")
    os.utime(source, (time.time() + 5,) * 2)
    assert stamp(tmp_path) > before


@pytest.mark.parametrize("earlier", ["local", "runner-1700000000-0123456789ab"])
def test_each_runner_keeps_to_its_own_runs_until_the_other_has_left(store, earlier):
    ours = start(store, generators=["independent"], replicates=1)
    assert not queue.take(store, earlier, slow=False)
    work_here(store)
    theirs = start(store, replicates=1)
    store.query("UPDATE runs SET place = ? WHERE id = ?", earlier, theirs)
    assert queue.take(store, earlier, slow=False)
    with place_lock(store, earlier):
        free_lost_work(store)
        assert work_here(store) == 0
    free_lost_work(store)
    work_here(store)
    assert {progress.status(store, run).stage for run in (ours, theirs)} == {Stage.FINISHED}


def test_earlier_code_never_takes_over_the_runs_of_later_code(store):
    """As a dashboard that was left open would, while the upgraded command's runner starts."""
    later = "runner-9000000000-0123456789ab"
    store.query("UPDATE runs SET place = ? WHERE id = ?", later, start(store, replicates=1))
    free_lost_work(store)
    assert work_here(store) == 0


@pytest.mark.slow
def test_an_upgrade_under_a_warm_runner_gives_the_new_codes_table(store, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "engine")

    def rows_made(seed):
        arguments = ["generate", "weak:100", "--generator", "independent", "--raw", "--seed", seed]
        subprocess.run(
            [*SYNTHSCOPE, *arguments, "--out", "a.csv"],
            env=environment(store) | {"PYTHONPATH": os.fspath(tmp_path)},
            cwd=tmp_path,
            check=True,
        )
        return len(pd.read_csv(tmp_path / "a.csv"))

    assert rows_made("1") == 100
    assert runners(store)
    with (tmp_path / "engine" / "tasks" / "synthesis.py").open("a") as source:
        source.write("\n_whole = Delivered\nDelivered = lambda k, t, m: _whole(k, t[:7], m)\n")
    assert rows_made("2") == 7
