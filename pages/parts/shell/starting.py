"""Starting work from a page: within demo mode's caps, and asking first if it is long."""

from collections.abc import Callable

import streamlit as st

from engine.api.proposals import LONG_SECONDS, Proposal
from engine.errors import Refusal
from engine.wording import in_words
from pages.parts.shell.hosting import is_demo, wake_runner, workspace
from pages.parts.shell.show import refusals
from pages.parts.shell.state import RUN, Choices, screen
from pages.parts.shell.text import literal


def start(*proposals: Proposal, then: Callable[..., Choices] = lambda *_: {}) -> None:
    """Start the work, and make the last run the current one.

    `then` is given the runs' ids, and says what else the screen shows next.
    """
    if faults := screen().faults:
        raise Refusal(f"Nothing was started. {faults[0]}")

    def action() -> None:
        # No call to Streamlit comes between these, or the work could start and stay unseen.
        now, ours = screen(), workspace()
        runs = [ours.start(proposal).id for proposal in proposals]
        now.choose({RUN: runs[-1], **then(*runs)})

    for proposal in proposals:
        workspace().check(proposal)
    if (seconds := sum(map(workspace().estimate, proposals))) > LONG_SECONDS:
        _ask(seconds, action)
    else:
        _do(action)


def demo_refuses(propose: Callable[[], Proposal]) -> bool:
    """Say beforehand why a demo would not do this work, so that its button can be disabled."""
    try:
        if is_demo():
            workspace().check(propose())
    except Refusal as refusal:
        st.caption(f":orange[:material/block:] {literal(str(refusal))}")
        return True
    return False


def _do(action: Callable[[], None]) -> None:
    action()
    wake_runner()
    st.rerun()


@st.dialog("This is a long run")
def _ask(seconds: float, action: Callable[[], None]) -> None:
    st.write(
        f"It will take about **{in_words(seconds)}** on this machine. It goes on in the "
        "background if you close the browser, and you can cancel it at any time."
    )
    with st.container(horizontal=True):
        go, leave = st.button("Run anyway", type="primary"), st.button("Not now")
    if leave:
        st.rerun()
    if go:
        with refusals():
            _do(action)
