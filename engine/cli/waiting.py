"""Starting a run from a command, and following it on standard error."""

import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from engine.cli.terminal import say
from engine.errors import Refusal
from engine.jobs.launch import wake
from engine.store import progress, runs
from engine.store.database import Store
from engine.store.loading import load_run
from engine.store.progress import Stage, Status
from engine.store.queue import LOCAL
from engine.study.costs import LONG_SECONDS, in_words
from engine.study.plan import Plan
from engine.study.results import Results
from engine.study.spec import Study

SECONDS_BETWEEN_LINES = 10
"""Where standard error is a file. A terminal's one line is redrawn."""


def carry_out(
    store: Store, study: Study, plans: Sequence[Plan], *, ask: bool, cluster: str | None = None
) -> list[Results]:
    """Run it to the end, and give the results for each dataset. Ctrl-C cancels it."""
    if not cluster:
        _confirm(progress.estimate(store, plans), ask)
    with _place(store, cluster) as place:
        run = runs.add(store, study, plans, place)
        try:
            _follow(store, run, place)
        except KeyboardInterrupt:
            runs.cancel(store, run)
            say("\nCancelled. Finished results are kept, and the same command goes on from them.")
            raise
    return load_run(store, run)


def _place(store: Store, cluster: str | None) -> AbstractContextManager[str]:
    if cluster is None:
        return nullcontext(LOCAL)
    try:
        from engine.jobs.cluster import dispatching
    except ModuleNotFoundError as error:
        raise Refusal("--cluster needs the extra `cluster`: pip install '.[cluster]'") from error
    return dispatching(store, cluster)


def _confirm(seconds: float, ask: bool) -> None:
    if seconds <= LONG_SECONDS:
        return
    say(f"This will take about {in_words(seconds)} on this machine.")
    if ask and sys.stdin.isatty():
        say("Go on? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing was started.")


def _follow(store: Store, run: str, place: str) -> None:
    start = printed = time.monotonic()
    while (status := progress.status(store, run)).stage is Stage.RUNNING:
        if place == LOCAL:
            wake(store)
        now = time.monotonic()
        if sys.stderr.isatty():
            say(f"\r\033[K{_line(status)}", end="")
        elif now - printed > SECONDS_BETWEEN_LINES:
            say(_line(status))
            printed = now
        time.sleep(min(0.05 + (now - start) / 100, 1))
    if sys.stderr.isatty():
        say("\r\033[K", end="")
    if status.notice:
        say(status.notice)
    if status.stage is Stage.CANCELLED:
        raise Refusal("The run was cancelled. The same command goes on from its finished results.")


def _line(status: Status) -> str:
    trainings = (
        f"{name} epoch {log.epoch:,.0f}/{log.epochs:,}" for name, log in status.trainings.items()
    )
    return ", ".join(
        [f"{status.done} of {status.total} tables and scores", *trainings, status.outlook]
    )
