"""Runs: what is running, and what did I run?"""

from datetime import datetime
from functools import partial
from math import ceil

import streamlit as st

from engine.api.workspace import Run, Stage
from engine.study.contrast import settings_in_words
from pages.parts.shell import show
from pages.parts.shell.hosting import is_demo, workspace
from pages.parts.shell.live import failure_reasons, keep_fresh, progress_bar
from pages.parts.shell.text import literal
from pages.parts.shell.view import forget, run_names

A_PAGE = 6
COLOURS = {
    Stage.RUNNING: "blue",
    Stage.CANCELLED: "gray",
    Stage.FAILED: "red",
    Stage.FINISHED: "green",
}

show.heading("Runs", "What is running, and what did I run?")
listed = workspace().runs()
if not listed:
    commands = "" if is_demo() else " Runs that you start with a command appear here too."
    show.empty(f"No runs yet.{commands}", link=True)


@st.dialog("Rename this run")
def rename(run: Run) -> None:
    with st.form("rename", border=False), show.refusals():
        name = st.text_input("Name", run.name, max_chars=120)
        if st.form_submit_button("Save", type="primary") and name.strip():
            run.rename(name.strip())
            st.rerun()


@st.dialog("Delete this run?")
def delete(run: Run) -> None:
    st.write(
        f"**{literal(run.name)}** goes from this computer for good, with its data, tables and "
        "scores, except those that another run uses."
    )
    with show.refusals():
        others = workspace().other_holders(run)
        if not others:
            if st.button("Delete for good", type="primary"):
                delete_all([run])
            return
        st.warning("Rows of its real table stay on this computer until these runs go too:")
        names = run_names(listed)
        st.markdown("\n".join(f"- {literal(names.get(one.id, one.name))}" for one in others))
        with st.container(horizontal=True):
            if st.button(f"Delete all {len(others) + 1} runs", type="primary"):
                delete_all([run, *others])
            if st.button("Delete only this run"):
                delete_all([run])


def delete_all(chosen: list[Run]) -> None:
    for run in chosen:
        run.delete()
    forget()


if is_demo():
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Only this browser sees these runs, and it finds them again after closing.")
        with st.popover("Delete all my runs"):
            if st.button("Delete them for good", type="primary"):
                delete_all(listed)
cards = st.container()
page = st.pagination(ceil(len(listed) / A_PAGE)) if len(listed) > A_PAGE else 1
for run in listed[(page - 1) * A_PAGE : page * A_PAGE]:
    with cards, st.container(border=True, key=f"run-{run.id}"), show.refusals():
        status = run.status()
        with st.container(horizontal=True, vertical_alignment="center"):
            started = datetime.fromtimestamp(run.opened).strftime("%d %b %Y, %H:%M")
            badge = f":{COLOURS[status.stage]}-badge[{status.stage}]"
            settings = settings_in_words(run.study)
            details = " · ".join([started, *(f"{k}: {v}" for k, v in settings.items())])
            with st.container(gap=None):
                st.markdown(f"**{literal(run.name)}** {badge}")
                st.caption(literal(details))
            if st.button("Open", key=f"open-{run.id}"):
                st.switch_page("pages/compare.py", query_params={"run": run.id})
            if st.button("Rename", key=f"rename-{run.id}", type="tertiary"):
                rename(run)
            if st.button("Delete", key=f"delete-{run.id}", type="tertiary"):
                delete(run)
        if status.stage is not Stage.FINISHED or status.notice:
            keep_fresh(run, status, partial(progress_bar, run, curves=True))
        failure_reasons(run, status)
