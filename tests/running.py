"""Driving the real runner, workers and command from tests."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil

from engine.jobs.launch import wake
from engine.store import progress, queue, runs
from engine.store.loading import load_run
from engine.store.progress import Stage
from engine.store.recording import load_task, record
from engine.study.plan import plan_study
from engine.study.spec import parse_study
from engine.tasks.perform import perform

SYNTHSCOPE = [sys.executable, "-m", "engine.cli"]
TIMINGS = ("fit_seconds", "sample_seconds")


def start(store, data="strong:100", generators=("cart",), replicates=2, **fields):
    datasets = [data] if isinstance(data, str) else data
    study = parse_study(
        {"datasets": datasets, "generators": generators, "replicates": replicates, **fields}
    )
    plans = [plan_study(study, source.load(study.seed)) for source in study.datasets]
    return runs.add(store, study, plans)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


def watch(store, run, condition, seconds=120):
    """Keep a runner alive, as a page does, until the run's status meets the condition."""
    until(lambda: wake(store) or condition(progress.status(store, run)), seconds)
    return progress.status(store, run)


def finish(store, run, seconds=120):
    return watch(store, run, lambda status: status.stage is not Stage.RUNNING, seconds)


def work_here(store):
    """Do all waiting work in this process, and say how many tasks that was."""
    tasks = 0
    while keys := queue.take(store, queue.LOCAL, slow=False) or queue.take(
        store, queue.LOCAL, slow=True
    ):
        if task := load_task(store, keys):
            perform(task, partial(record, store, keys))
            tasks += 1
    return tasks


def scores(store, run):
    return untimed(record for results in load_run(store, run) for record in results.records())


def untimed(records):
    return [{name: value for name, value in r.items() if name not in TIMINGS} for r in records]


def environment(store):
    return {**os.environ, "SYNTHSCOPE_HOME": str(store.home)}


def command(store, *arguments, status=0, cwd=None, timeout=600):
    done = subprocess.run(
        [*SYNTHSCOPE, *map(str, arguments)],
        env=environment(store),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def runners(store):
    """The runners of this test's own store."""
    ours = ["engine.jobs.runner", str(store.home)]
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[2:4] == ours]


def workers(store):
    """The processes that stand in the store's scratch folders."""
    found = []
    for process in psutil.process_iter(["cwd"]):
        if (process.info["cwd"] or "").startswith(str(store.scratch / "worker-")):
            found.append(process)
    return found


def trainer(store):
    return until(
        lambda: next((p for p in workers(store) if p.nice() > psutil.Process().nice()), None)
    )


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def stop_runner(store):
    for runner in runners(store):
        with suppress(psutil.NoSuchProcess):
            runner.kill()


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
