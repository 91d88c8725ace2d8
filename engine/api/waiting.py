"""Starting a run, and waiting until it has ended."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.api.comparison import Comparison
from engine.api.progress_display import showing_progress
from engine.api.proposals import LONG_SECONDS, Proposal
from engine.api.warming import open_store
from engine.api.workspace import Run, Workspace
from engine.errors import Refusal
from engine.jobs.launch import wake
from engine.store.database import Store
from engine.store.progress import Stage
from engine.store.queue import LOCAL
from engine.terminal import note, say
from engine.wording import in_words


def carry_out(
    proposal: Proposal,
    inputs: tuple[Path, ...] = (),
    *,
    progress: bool = True,
    ask: bool = False,
    cluster: str | None = None,
) -> list[Comparison]:
    """Run it to the end, and give the results for each dataset. Ctrl-C cancels it."""
    workspace = Workspace(open_store())
    if not cluster:
        _confirm(workspace.estimate(proposal), ask)
    with _place(workspace.store, cluster) as place:
        run = workspace.start(proposal, place)
        _wait(run, progress, is_local=not cluster)
    loaded = (Comparison.load(run.store, run.id, number) for number in range(len(proposal.plans)))
    found = [replace(one, inputs=inputs, wait=partial(_finish, run, progress)) for one in loaded]
    for one in found:
        for text in one.notes:
            note(f"{one.results.schema.name}: {text}" if len(found) > 1 else text)
    return found


def _finish(run: Run, progress: bool) -> None:
    """Do here whatever has been queued again since the run ended, even on a cluster."""
    say("A stored table was damaged, and is being made again.")
    run.resume()
    _wait(run, progress, is_local=True)


def _wait(run: Run, progress: bool, *, is_local: bool) -> None:
    start = time.monotonic()
    with _cancelling(run), showing_progress() if progress else nullcontext(lambda _: None) as show:
        while (status := run.status()).stage is Stage.RUNNING:
            if is_local:
                wake(run.store)
            show(status)
            time.sleep(min(0.05 + (time.monotonic() - start) / 100, 1))
    if status.notice:
        say(status.notice)
    if status.stage is Stage.CANCELLED:
        raise Refusal("The run was cancelled. Run it again to go on from its finished results.")


@contextmanager
def _cancelling(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        run.cancel()
        say("\nCancelled. Finished results are kept. Run it again to go on from them.")
        raise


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
