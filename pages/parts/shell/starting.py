"""Starting work from a page: within demo mode's caps, and asking first if it is long."""

from collections.abc import Callable

import streamlit as st

from engine.api.proposals import LONG_SECONDS, Proposal
from engine.wording import in_words
from pages.parts.shell import address
from pages.parts.shell.hosting import wake_runner, workspace
from pages.parts.shell.show import refusals


def start(proposal: Proposal, then: Callable[[], object] = lambda: None) -> None:
    """Start the work, and make its run the current one."""

    def action() -> None:
        address.choose("run", workspace().start(proposal).id)
        then()

    workspace().check(proposal)
    if (seconds := workspace().estimate(proposal)) > LONG_SECONDS:
        _ask(seconds, action)
    else:
        _do(action)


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
