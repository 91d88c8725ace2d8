"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys

import pytest
from distributed import Client

from benchmarks.drivers.running import (
    SYNTHSCOPE,
    command,
    environment,
    runners,
    stop_runner,
    until,
    untimed,
)
from engine.jobs.launch import wake
from engine.store import progress, runs
from engine.store.database import Store
from engine.store.progress import Stage

STUDY = """
datasets = ["strong:200", "alternating:200"]
generators = ["cart", "matched", "tvae"]
epochs = [2, 4]
classifiers = ["forest", "xgboost"]
replicates = 2
"""


@pytest.fixture
def cluster(tmp_path):
    """The workers' own home is a folder that must stay absent: they share no disk with us."""
    settings = {"env": {**os.environ, "SYNTHSCOPE_HOME": str(tmp_path / "remote")}, "cwd": tmp_path}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    scheduler = [*dask, "scheduler", *local, "--port", "0", "--scheduler-file", file]
    processes = [subprocess.Popen(scheduler, **settings, **quiet)]
    try:
        address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        processes += [subprocess.Popen(worker, **settings, **quiet) for _ in range(2)]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def submit(store, file, address):
    arguments = [*SYNTHSCOPE, "study", file, "--cluster", address, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(arguments, env=environment(store), **pipes)
    run = until(lambda: runs.rows_of_runs(store))[0]["id"]
    return process, run


def test_scores_equal_the_local_ones_though_a_worker_is_killed(store, cluster, tmp_path):
    address, processes = cluster
    file = tmp_path / "study.toml"
    file.write_text(STUDY)
    process, run = submit(store, file, address)
    until(lambda: progress.status(store, run).done > 20)
    processes[1].kill()
    assert progress.status(store, run).stage is Stage.RUNNING
    printed, said = process.communicate(timeout=300)
    assert process.returncode == 0, said
    assert not runners(store)
    assert not (tmp_path / "remote").exists()
    local = Store(tmp_path / "local")
    expected = json.loads(command(local, "study", file, "--json").stdout)
    stop_runner(local)
    assert len(expected) == 16
    assert untimed(json.loads(printed)) == untimed(expected)


@pytest.mark.slow
def test_a_study_whose_command_died_says_so_and_resumes(store, cluster, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('datasets = ["weak:200"]\ngenerators = ["cart"]')
    process, run = submit(store, file, cluster[0])
    until(lambda: progress.status(store, run).done > 5)
    process.kill()
    process.communicate()
    wake(store)
    stopped = progress.status(store, run)
    assert stopped.stage is Stage.CANCELLED
    assert "has ended" in stopped.notice
    # Killed again, and this time no dashboard comes by to notice.
    process, _ = submit(store, file, cluster[0])
    until(lambda: progress.status(store, run).done > stopped.done + 5)
    process.kill()
    process.communicate()
    assert (
        len(json.loads(command(store, "study", file, "--cluster", cluster[0], "--json").stdout))
        == 10
    )
    assert [one["id"] for one in runs.rows_of_runs(store)] == [run]


def test_an_address_with_no_scheduler_is_refused(store, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('datasets = ["weak:200"]')
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        said = command(store, "study", file, "--cluster", address, status=2).stderr
    assert "No Dask scheduler answers" in said
    assert not runs.rows_of_runs(store)
