"""Any two runs, next to each other."""

import streamlit as st

from engine.figures.scatter import scatter
from engine.figures.tables import legend, score_table
from engine.store import progress
from engine.store.loading import datasets_of
from engine.study.contrast import differences
from engine.verdict.decision import decide
from engine.verdict.scoreboard import SCORES
from pages.parts.shell import address, show
from pages.parts.shell.hosting import store
from pages.parts.shell.live import follow
from pages.parts.shell.text import literal
from pages.parts.shell.view import own_first, run_names, view_of

SIDES = ("left", "right")


def side_by_side() -> None:
    names = run_names(own_first())
    if len(names) < 2:
        show.empty("This needs two runs. Start another with one thing changed.", link=True)
    picks = []
    # Before on the left, and after on the right.
    for side, default, place in zip(
        SIDES, list(names)[1::-1], st.columns(2, gap="large"), strict=True
    ):
        with place, st.container(horizontal=True):
            picks.append(_pick(side, names, default))
    statuses = {run: progress.status(store(), run) for run in dict(picks)}
    views = [view_of(run, dataset, statuses[run].revision) for run, dataset in picks]
    show.figure_format()
    with st.container():
        for run, status in statuses.items():
            follow(run, status)
    both = tuple(view.results for view in views)
    changes = (
        f"**{name}**: {literal(before)} → {literal(after)}."
        for name, (before, after) in differences(*both).items()
    )
    st.markdown(" ".join(changes) or "Their data and shared settings are the same.")
    st.html(legend(both))
    up = "f1_forest" if all(one.leading == "f1" for one in both) else "auc_forest"
    up = up if all(one.schema.target for one in both) else "pmse"
    scores = [SCORES[name] for name in dict.fromkeys([up, "correlation_rms", "pmse"])]
    for side, view, place in zip(SIDES, views, st.columns(2, gap="large"), strict=True):
        with place:
            verdict = view.once(decide, view.results)
            st.markdown(f"**{literal(verdict.headline) if verdict else 'No verdict yet'}.**")
            options = {"legend": False, "height": 300, "beside": both}
            figure = view.once(scatter, view.results, "correlation_distance", up, **options)
            show.chart(figure, f"scores-{side}")
            st.html(score_table(view.results, scores))
    show.explain("correlation_distance", *(score.name for score in scores))


def _pick(side: str, names: dict[str, str], default: str) -> tuple[str, str]:
    """A run, and one of its datasets."""
    asked = address.chosen(side)
    run = asked if asked and asked in names else default
    address.pick(side, f"On the {side}", names, run)
    datasets = datasets_of(store(), run)
    dataset = next(iter(datasets), "")
    if len(datasets) > 1:
        dataset = st.selectbox(
            "Dataset",
            datasets,
            format_func=datasets.__getitem__,
            key=f"{side}-dataset",
            bind="query-params",
        )
    return run, dataset
