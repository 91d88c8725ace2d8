"""Any two runs, next to each other."""

import streamlit as st

from engine.figures.scatter import scatter
from engine.figures.tables import legend, score_table
from engine.scores.correlation import DISTANCE, PAIR_ERROR
from engine.scores.pmse import PMSE
from engine.study.contrast import differences
from pages.parts.shell import fields, show
from pages.parts.shell.hosting import workspace
from pages.parts.shell.live import follow
from pages.parts.shell.state import Choices, linked
from pages.parts.shell.text import literal
from pages.parts.shell.view import pick_dataset, pick_run, say_gone, view_of

PAIR = "Two runs side by side"
SIDES = ("left", "right")


def beside(left: str, right: str, dataset: int = 0) -> Choices:
    """Give the choices that show one of a run's datasets, with another run on its right."""
    sides = {linked("left"): left, linked("left-dataset", left): dataset, linked("right"): right}
    return {fields.TAB: PAIR, **sides}


def side_by_side() -> None:
    runs = workspace().runs()
    if len(runs) < 2:
        show.empty("This needs two runs. Start another with one thing changed.", link=True)
    picks = []
    # Before on the left, and after on the right.
    for side, default, place in zip(SIDES, runs[1::-1], st.columns(2, gap="large"), strict=True):
        with place.container(horizontal=True):
            if run := pick_run(f"On the {side}", linked(side), runs, default):
                picks.append((run, pick_dataset(run, f"{side}-dataset")))
        if not run:
            with place:
                say_gone()
    if len(picks) < len(SIDES):
        return
    statuses = {run: run.status() for run in dict(picks)}
    views = [view_of(run, dataset, statuses[run].revision) for run, dataset in picks]
    show.figure_format()
    with st.container():
        for run, status in statuses.items():
            follow(run, status)
    both = tuple(view.results for view in views)
    changes = (
        f"**{literal(name)}**: {literal(before)} → {literal(after)}."
        for name, (before, after) in differences(*both).items()
    )
    st.markdown(" ".join(changes) or "Their data and shared settings are the same.")
    st.html(legend(both))
    shared = {one.utility if one.schema.outcome else PMSE for one in both}
    up = shared.pop() if len(shared) == 1 else PMSE
    scores = list(dict.fromkeys([up, PAIR_ERROR, PMSE]))
    for side, view, place in zip(SIDES, views, st.columns(2, gap="large"), strict=True):
        with place:
            verdict = view.verdict
            st.markdown(f"**{literal(verdict.headline) if verdict else 'No verdict yet'}.**")
            options = {"legend": False, "height": 300, "beside": both}
            figure = view.once(scatter, view.results, DISTANCE, up, **options)
            show.chart(figure, f"scores-{side}", view.results.schema.name)
            st.html(score_table(view.results, scores))
    show.explain(DISTANCE, *scores)
