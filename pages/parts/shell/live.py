"""A run's progress, and the buttons that stop and resume it."""

import time
from collections.abc import Callable

import streamlit as st

from engine.api.offers import GENERATORS
from engine.api.workspace import Run, Stage, Status
from engine.errors import Refusal
from engine.figures.curves import losses
from engine.wording import in_words
from pages.parts.shell.hosting import is_demo, wake_runner
from pages.parts.shell.show import chart, refusals
from pages.parts.shell.text import literal

SECONDS_BETWEEN_REDRAWS = 2


def _poll_seconds(status: Status) -> float | None:
    """Poll often for a run of seconds, and seldom where a class's browsers share one server."""
    if status.stage is not Stage.RUNNING:
        return None
    # Each look takes time from the workers, so a short run gets about a dozen.
    return 2 if is_demo() else min(max(status.seconds_left / 12, 0.25), 1)


def follow(run: Run, status: Status) -> None:
    """Show progress and failures, and redraw the whole page as results arrive."""
    # Kept once the run has ended, or the widgets below would move up, and lose what is being typed.
    place = st.container()
    if status.stage is Stage.FINISHED and not status.notice:
        return
    drawn = time.monotonic()

    def draw(now: Status) -> None:
        if now.revision != status.revision and time.monotonic() - drawn > SECONDS_BETWEEN_REDRAWS:
            st.rerun()
        progress_bar(run, now)

    with place:
        keep_fresh(run, status, draw)
        failure_reasons(run, status)


def keep_fresh(run: Run, status: Status, draw: Callable[[Status], None]) -> None:
    """Draw one part of the page now, and again at each poll while the run goes on."""
    # The first drawing does not poll: starting the page again would drop a press further down.
    unseen = [status]

    @st.fragment(run_every=_poll_seconds(status))
    def poll() -> None:
        with refusals():
            draw(unseen.pop() if unseen else _fresh_status(run, status.stage))

    poll()


def failure_reasons(run: Run, status: Status) -> None:
    for method, reason in run.failures() if status.failed else ():
        st.caption(f":red[:material/error:] **{method}**: {literal(reason)}")


def _fresh_status(run: Run, drawn: Stage) -> Status:
    """Poll from a fragment, and redraw the whole page if the run has ended, stopped or gone."""
    try:
        now = run.status()
    except Refusal:
        st.rerun()
    if now.stage is not drawn:
        st.rerun()
    if now.stage is Stage.RUNNING:
        with refusals():
            wake_runner()
    return now


def progress_bar(run: Run, status: Status, *, curves: bool = False) -> None:
    if status.notice:
        st.caption(f":material/info: {literal(status.notice)}")
    if status.stage is Stage.FINISHED:
        return
    done = f"{status.done} of {status.total} tables and scores"
    text, label, action = {
        Stage.RUNNING: (f"{done} · {status.outlook}", "Cancel", run.cancel),
        Stage.CANCELLED: (f"Cancelled after {done}, which are kept", "Resume", run.resume),
        Stage.FAILED: (f"{done} are done; the rest failed", "Retry", run.resume),
    }[status.stage]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        share = status.done / status.total if status.stage is Stage.FAILED else status.fraction
        st.progress(min(max(share, 0.0), 1.0), text)
        if st.button(label, key=f"{label}-{run.id}"):
            with refusals():
                action()
                st.rerun()
    trainings = status.trainings.items()
    if trainings:
        st.caption(status.at_stake)
    for place, (name, log) in zip(
        st.columns(max(len(trainings), 2)) if trainings else (), trainings, strict=False
    ):
        with place:
            st.caption(
                f"**{name}** · epoch {log.epoch:,.0f} of {log.epochs:,} · {log.updates:,} weight "
                "updates"
                + f" · about {in_words(log.seconds_to(None))} left"
                * (log.epoch < log.epochs)
            )
            if curves and log.curve:
                chart(losses(log, GENERATORS[name].colour), f"loss-{name}-{run.id}", run.name)
