"""One worker process, as the runner sees it."""

import multiprocessing
import os
import pkgutil
import shutil
import signal
import tempfile
import threading
from concurrent.futures import Future
from multiprocessing.context import BaseContext
from pathlib import Path

from pebble import ProcessExpired, ProcessPool

from engine.store import queue
from engine.store.database import Store

NICENESS = 10
"""Of the trainings' workers: they yield to quick tasks, and to the user's other programs."""
MOST_FALSE_STARTS = 3
PRELOAD_VARIABLE = "SYNTHSCOPE_PRELOAD"
"""By which the runner names more modules to `preloading`, in another process."""


class _WorkerError(Exception):
    """A worker's error as text, since the error itself may not survive pickling."""


class Slot:
    """A pool of one. A worker killed while it holds a pool's lock then harms no other."""

    def __init__(
        self,
        store: Store,
        place: str,
        context: BaseContext,
        finished: threading.Event,
        *,
        slow: bool,
    ) -> None:
        self._store, self._context, self._finished = store, context, finished
        self._place, self.slow = place, slow
        self.keys: list[str] = []
        self._pool: ProcessPool | None = None
        self._future: Future[None] = Future()
        self._scratch = ""
        self._false_starts = 0

    def warm(self) -> ProcessPool:
        if self._pool is None or not self._pool.active:
            self.close()
            self._scratch = tempfile.mkdtemp(f".{self._place}", "worker-", self._store.scratch)
            self._pool = ProcessPool(
                1, initializer=_prepare, initargs=(self._scratch, self.slow), context=self._context
            )
            # Asking a new pool whether it is active starts its worker.
            _ = self._pool.active
        return self._pool

    def start(self, keys: list[str]) -> None:
        self.keys = keys
        self._future = self.warm().schedule(_work, (self._store.home, keys))
        self._future.add_done_callback(lambda _: self._finished.set())

    def settle(self) -> None:
        """Free the slot if its task has ended, or if no run wants it any more."""
        if not self.keys:
            return
        if not self._future.done():
            if not queue.is_abandoned(self._store, self.keys):
                return
            self.close()
        elif error := self._future.exception():
            self.close()
            # A worker that died between tasks is no fault of the next one.
            self._false_starts += 1
            if isinstance(error, ProcessExpired) or self._false_starts > MOST_FALSE_STARTS:
                queue.fail(self._store, self.keys, _reason(error))
        else:
            self._false_starts = 0
            self.keys = []
            return
        queue.put_back(self._store, self.keys)
        self.keys = []

    def close(self) -> None:
        if self._pool is not None:
            self._pool.stop()
            self._pool.join()
            self._pool = None
            shutil.rmtree(self._scratch, ignore_errors=True)


def _reason(error: BaseException) -> str:
    if isinstance(error, _WorkerError):
        return f"Its worker could not run it ({error})."
    if not isinstance(error, ProcessExpired):
        return f"Its worker could not run it ({type(error).__name__}: {error})."
    if error.exitcode == -9:
        return "Its worker was killed, most often a sign that memory ran out."
    return f"Its worker died with exit code {error.exitcode}."


def _prepare(scratch: str, slow: bool) -> None:
    """Runs first in each worker."""
    # pebble's own handler would have to wait for a library's C code to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if slow and hasattr(os, "nice"):
        os.nice(NICENESS)
    # What libraries write stays in a folder that goes when the worker does. What they print may
    # quote the data, and is not kept.
    os.chdir(scratch)
    os.environ["TMPDIR"] = tempfile.tempdir = scratch
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(home: Path, keys: list[str]) -> None:
    # By name, so that the runner itself never imports pandas and the rest.
    try:
        pkgutil.resolve_name("engine.jobs.worker:work")(home, keys)
    except BaseException as error:
        raise _WorkerError(f"{type(error).__name__}: {error}") from None
