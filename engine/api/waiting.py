"""Starting a run, and waiting until it has ended."""

import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from engine.api.comparison import Comparison
from engine.api.progress_display import showing_progress
from engine.api.proposals import LONG_SECONDS, Proposal
from engine.api.warming import open_store, warm
from engine.api.workspace import Run, Workspace
from engine.errors import Refusal
from engine.store.database import Store
from engine.store.progress import Stage, Status
from engine.store.queue import LOCAL
from engine.terminal import note, say
from engine.wording import in_words


def carry_out(
    proposal: Proposal, *, progress: bool = True, ask: bool = False, cluster: str | None = None
) -> list[Comparison]:
    """Run it to the end, and give the results for each dataset. Ctrl-C cancels it."""
    workspace = Workspace(open_store())
    if not cluster:
        _confirm(workspace.estimate(proposal), ask)
    with _place(workspace.store, cluster) as place:
        run = workspace.start(proposal, place)
        try:
            with showing_progress() if progress else nullcontext(lambda _: None) as show:
                status = _wait(run, show, is_local=not cluster)
        except KeyboardInterrupt:
            run.cancel()
            say("\nCancelled. Finished results are kept. Run it again to go on from them.")
            raise
    if status.notice:
        say(status.notice)
    if status.stage is Stage.CANCELLED:
        raise Refusal("The run was cancelled. Run it again to go on from its finished results.")
    found = [Comparison.load(run.store, run.id, number) for number in range(len(proposal.plans))]
    for one in found:
        for text in one.notes:
            note(f"{one.results.schema.name}: {text}" if len(found) > 1 else text)
    return found


def _wait(run: Run, show: Callable[[Status], object], *, is_local: bool) -> Status:
    start = time.monotonic()
    while (status := run.status()).stage is Stage.RUNNING:
        if is_local:
            warm()
        show(status)
        time.sleep(min(0.05 + (time.monotonic() - start) / 100, 1))
    return status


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
