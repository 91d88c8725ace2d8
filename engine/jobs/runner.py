"""The runner: one detached process that hands the store's work to a pool of warm workers.

It imports nothing heavy, opens no port, and leaves when it has been idle for a while.
"""

import multiprocessing
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.context import BaseContext
from pathlib import Path

from filelock import Timeout

from engine.cores import workers
from engine.jobs.launch import is_held, place_lock, wanted_mark
from engine.jobs.slots import PRELOAD_VARIABLE, Slot
from engine.store import queue
from engine.store.database import Store

IDLE_SECONDS = 300
TICK = 0.02


def serve(store: Store, place: str, context: BaseContext) -> None:
    idle_seconds = float(os.environ.get("SYNTHSCOPE_IDLE_SECONDS", IDLE_SECONDS))
    finished = threading.Event()
    # Quick tasks have workers of their own, so they never wait behind a training.
    slots = [
        Slot(store, place, context, finished, slow=slow)
        for slow in (False, True)
        for _ in range(workers())
    ]
    queue.recover(store, place)
    for slot in slots[:2]:
        slot.warm()
    seen, busy = None, time.time()
    try:
        while not store.is_gone:
            changes = store.query("PRAGMA data_version")[0][0]
            if finished.is_set() or changes != seen:
                finished.clear()
                seen = changes
                _turn(store, place, slots)
            if any(slot.keys for slot in slots):
                busy = time.time()
            elif time.time() - max(busy, wanted_mark(store, place).stat().st_mtime) > idle_seconds:
                return
            finished.wait(TICK)
    finally:
        for slot in slots:
            slot.close()


def _turn(store: Store, place: str, slots: list[Slot]) -> None:
    for slot in slots:
        slot.settle()
    for slow in (False, True):
        for slot in (slot for slot in slots if slot.slow == slow and not slot.keys):
            keys = queue.take(store, place, slow=slow)
            if not keys:
                break
            slot.start(keys)


def _context(preload: list[str]) -> BaseContext:
    """Forking from a server that has done the imports makes a new worker warm at once.

    Elsewhere than on Linux, forking after those imports is unsafe or impossible.
    """
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    os.environ[PRELOAD_VARIABLE] = " ".join(preload)
    context.set_forkserver_preload(["engine.jobs.preloading"])
    return context


def _clear_scratch(store: Store, place: str) -> None:
    """Delete what dead workers left. Another installation's may still be at work."""
    for folder in store.scratch.glob("worker-*"):
        owner = folder.suffix.removeprefix(".") or place
        if owner == place or not is_held(place_lock(store, owner)):
            shutil.rmtree(folder, ignore_errors=True)


def main(home: str, place: str, *preload: str) -> None:
    os.umask(0o077)
    store = Store(Path(home))
    # The wait outlasts a look at the lock by `wake`, which holds it for an instant.
    with suppress(Timeout), place_lock(store, place).acquire(timeout=0.5):
        wanted_mark(store, place).touch()
        _clear_scratch(store, place)
        serve(store, place, _context(list(preload)))


if __name__ == "__main__":
    main(*sys.argv[1:])
