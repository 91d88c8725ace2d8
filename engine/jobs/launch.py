"""Making sure that a runner is at work. Light to import, so a command can call it first of all."""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import Refusal
from engine.installation import PACKAGE
from engine.store import queue
from engine.store.database import DISK_FULL, LEAST_FREE_BYTES, Store, private

SECONDS_TO_START = 3
MOST_CRASHES = 3
CLUSTER = "cluster-"
"""How the place of a cluster run starts."""
LOG = "runner.log"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""Workers get a core each. Their results then do not depend on the number of cores."""
NO_TELEMETRY = {"HF_HUB_DISABLE_TELEMETRY": "1"}
CLUSTER_LOST = "The command that ran this on a cluster has ended. Run it again, or resume it here."

_started: dict[Path, tuple[float, subprocess.Popen[bytes]]] = {}
_crashes: Counter[Path] = Counter()


def wake(store: Store, preload: Sequence[str] = ()) -> None:
    """Start the runner unless there is one, and keep it from leaving as idle. Cheap to repeat.

    A new runner imports `preload` once, for all its workers.
    """
    with store.guarded():
        if store.free_bytes() < LEAST_FREE_BYTES:
            raise Refusal(DISK_FULL)
        wanted_mark(store, queue.LOCAL).touch(0o600)
        free_lost_work(store)
        _ensure_runner(store, preload)


def _ensure_runner(store: Store, preload: Sequence[str]) -> None:
    started, process = _started.get(store.home, (0.0, None))
    starting = process and process.poll() is None and time.monotonic() - started < SECONDS_TO_START
    if starting or is_held(place_lock(store, queue.LOCAL)):
        return
    _crashes[store.home] = _crashes[store.home] + 1 if process and process.poll() == 1 else 0
    if _crashes[store.home] > MOST_CRASHES:
        del _crashes[store.home], _started[store.home]
        raise Refusal(f"The background runner keeps failing. {store.home / LOG} says why.")
    paths = [str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    with open(store.home / LOG, "ab", opener=private) as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "engine.jobs.runner", str(store.home), queue.LOCAL, *preload],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=store.scratch,
            env={**os.environ, **ONE_THREAD, **NO_TELEMETRY, "PYTHONPATH": os.pathsep.join(paths)},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    _started[store.home] = time.monotonic(), process


def place_lock(store: Store, place: str) -> FileLock:
    """Give the lock held by whoever does a place's work. The system frees it when they die."""
    return FileLock(store.locks / place, mode=0o600)


def wanted_mark(store: Store, place: str) -> Path:
    """Give the file whose time says when a place's runner was last asked for."""
    return store.locks / f"{place}.wanted"


def is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


def free_lost_work(store: Store) -> None:
    """Cancel a cluster run whose command has died, and take over from a runner that has left."""
    places = store.query(
        """SELECT place FROM runs WHERE place != ?1 AND NOT cancelled
        UNION SELECT place FROM items WHERE state = 'running' AND place != ?1""",
        queue.LOCAL,
    )
    for (place,) in places:
        if is_held(place_lock(store, place)):
            continue
        queue.recover(store, place)
        if place.startswith(CLUSTER):
            queue.cancel_place(store, place, CLUSTER_LOST)
        # Never the reverse: earlier code would store its results under the later code's keys.
        elif place < queue.LOCAL:
            queue.take_over(store, place)
