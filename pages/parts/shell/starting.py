"""Starting work from a page: within demo mode's caps, and asking first if it is long."""

from collections.abc import Callable, Sequence

import streamlit as st

from engine.store import progress, runs
from engine.study.costs import LONG_SECONDS, in_words
from engine.study.demo import check_caps
from engine.study.plan import Plan
from engine.study.spec import Study
from pages.parts.shell import address
from pages.parts.shell.hosting import is_demo, store, visitor, wake_runner
from pages.parts.shell.show import refusals
from pages.parts.shell.view import View


def start(study: Study, plans: Sequence[Plan], then: Callable[[], object] = lambda: None) -> None:
    """Add a run, and make it the current one."""

    def add() -> None:
        address.choose("run", runs.add(store(), study, plans, owner=visitor()))
        then()

    _guarded(plans, add)


def extend(view: View, plan: Plan, study: Study | None = None) -> None:
    """Add work to the run in view."""
    runs.check_owner(store(), view.run, visitor())
    _guarded([plan], lambda: runs.extend(store(), view.run, study or view.results.study, plan))


def _guarded(plans: Sequence[Plan], action: Callable[[], None]) -> None:
    if is_demo():
        check_caps(plans)
    seconds = progress.estimate(store(), plans)
    if seconds > LONG_SECONDS:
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
