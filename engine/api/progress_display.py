"""A run's progress, where somebody waits for it: in a notebook, a terminal or a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from engine.store.progress import Status
from engine.terminal import say

Show = Callable[[Status], object]

SECONDS_BETWEEN_LINES = 10


def showing_progress() -> AbstractContextManager[Show]:
    # Any program may have imported IPython. Only a notebook's shell has a kernel.
    if (ipython := sys.modules.get("IPython")) and hasattr(ipython.get_ipython(), "kernel"):
        return _in_notebook()
    return _in_terminal() if sys.stderr.isatty() else _in_log()


@contextmanager
def _in_notebook() -> Iterator[Show]:
    from IPython.display import HTML, display

    shown = display(HTML(""), display_id=True)
    try:
        yield lambda now: shown.update(
            HTML(f'<progress value="{now.fraction:.3f}"></progress> {_line(now)}')
        )
    finally:
        shown.update(HTML(""))


@contextmanager
def _in_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = BarColumn(20), "{task.description}"
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("", total=1)
    try:
        bar.start()
        yield lambda now: bar.update(task, completed=now.fraction, description=_line(now))
    finally:
        # A terminal that was closed has no bar to clear.
        with suppress(OSError):
            bar.stop()


@contextmanager
def _in_log() -> Iterator[Show]:
    printed = time.monotonic()

    def show(status: Status) -> None:
        nonlocal printed
        if time.monotonic() - printed > SECONDS_BETWEEN_LINES:
            say(_line(status))
            printed = time.monotonic()

    yield show


def _line(status: Status) -> str:
    trainings = (
        f"{name} epoch {log.epoch:,.0f}/{log.epochs:,}" for name, log in status.trainings.items()
    )
    return ", ".join(
        [f"{status.done} of {status.total} tables and scores", *trainings, status.outlook]
    )
