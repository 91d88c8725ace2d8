"""Runs that the page's address carries, by id, so that a link outlasts a renaming."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx


def chosen(name: str) -> str | None:
    """Give the chosen run. The address decides on arrival, and after Back or Forward.

    Otherwise it may be out of date: a poll that was under way brings the address as it was.
    """
    carried, kept = st.query_params.get(name), st.session_state.get(name)
    context = get_script_run_ctx()
    return (carried or kept) if context and context.is_history_navigation else (kept or carried)


def choose(name: str, run: str) -> None:
    st.session_state[name] = run
    # Navigation drops the address's parameters, so each page puts its own back.
    if st.query_params.get(name) != run:
        st.query_params[name] = run


def pick(name: str, label: str, names: dict[str, str], run: str) -> None:
    """Draw a list of runs that shows `run`, and keeps the choice under `name`."""
    key = f"{name}_picker"
    choose(name, run)
    st.session_state[key] = run
    st.selectbox(
        label,
        names,
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: choose(name, st.session_state[key]),
    )
