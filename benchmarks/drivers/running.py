"""Drive the real runner, workers and command."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psutil

from engine.jobs.launch import wake
from engine.store import progress, queue, runs
from engine.store.database import Store
from engine.store.loading import load_run
from engine.store.progress import Stage, Status
from engine.store.recording import load_task, record
from engine.study.plan import plan_variants
from engine.study.spec import parse_study
from engine.tasks.perform import perform

T = TypeVar("T")
SYNTHSCOPE = [sys.executable, "-m", "engine.cli"]
TIMINGS = ("fit_seconds", "sample_seconds")


def start(
    store: Store,
    data: str | Sequence[Any] = "strong:100",
    generators: Sequence[str] = ("cart",),
    replicates: int = 2,
    **fields: Any,
) -> str:
    datasets = [data] if isinstance(data, str) else data
    study = parse_study(
        {"datasets": datasets, "generators": generators, "replicates": replicates, **fields}
    )
    plans = plan_variants(study, [source.load(study.seed) for source in study.datasets])
    return runs.add(store, study, plans)


def until(condition: Callable[[], T | None], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


def watch(
    store: Store, run: str, condition: Callable[[Status], object], seconds: float = 120
) -> Status:
    """Keep a runner alive, as a page does, until the run's status meets the condition."""

    def is_met() -> object:
        wake(store)
        return condition(progress.status(store, run))

    until(is_met, seconds)
    return progress.status(store, run)


def finish(store: Store, run: str, seconds: float = 120) -> Status:
    return watch(store, run, lambda status: status.stage is not Stage.RUNNING, seconds)


def work_here(store: Store) -> int:
    """Do all waiting work in this process, and say how many tasks that was."""
    tasks = 0
    while keys := queue.take(store, queue.LOCAL, slow=False) or queue.take(
        store, queue.LOCAL, slow=True
    ):
        if task := load_task(store, keys):
            perform(task, partial(record, store, keys))
            tasks += 1
    return tasks


def scores(store: Store, run: str) -> list[dict[str, Any]]:
    return untimed(record for results in load_run(store, run) for record in results.records())


def untimed(records: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{name: value for name, value in r.items() if name not in TIMINGS} for r in records]


def environment(store: Store) -> dict[str, str]:
    return {**os.environ, "SYNTHSCOPE_HOME": str(store.home)}


def command(
    store: Store, *arguments: object, status: int = 0, cwd: Path | None = None, timeout: float = 600
) -> subprocess.CompletedProcess[str]:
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


def runners(store: Store) -> list[psutil.Process]:
    """The runners of this test's own store."""
    ours = ["engine.jobs.runner", str(store.home)]
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[2:4] == ours]


def workers(store: Store) -> list[psutil.Process]:
    """The processes that stand in the store's scratch folders."""
    found = []
    for process in psutil.process_iter(["cwd"]):
        if (process.info["cwd"] or "").startswith(str(store.scratch / "worker-")):
            found.append(process)
    return found


def trainer(store: Store) -> psutil.Process:
    return until(
        lambda: next((p for p in workers(store) if p.nice() > psutil.Process().nice()), None)
    )


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def stop_runner(store: Store) -> None:
    for runner in runners(store):
        with suppress(psutil.NoSuchProcess):
            runner.kill()


def everything_in(folder: Path) -> bytes:
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
