"""Any two runs, next to each other."""

import streamlit as st

from engine.figures.scatter import scatter
from engine.figures.tables import score_table
from engine.store import progress, runs
from engine.store.loading import datasets_of
from engine.study.glossary import SCORES
from engine.study.verdict import decide
from pages.parts import show
from pages.parts.hosting import store
from pages.parts.text import literal
from pages.parts.view import run_names, view_of


def side_by_side() -> None:
    names = run_names(runs.listed(store()))
    if len(names) < 2:
        show.empty("This needs two runs. Start another with one thing changed.", link=True)
    for index, (side, place) in enumerate(
        zip(("left", "right"), st.columns(2, gap="large"), strict=True)
    ):
        with place:
            run = st.selectbox(
                f"On the {side}",
                names,
                index,
                format_func=names.__getitem__,
                key=side,
                bind="query-params",
            )
            _summary(run, side)


def _summary(run: str, side: str) -> None:
    datasets = datasets_of(store(), run)
    dataset = next(iter(datasets))
    if len(datasets) > 1:
        dataset = st.selectbox(
            "Dataset", datasets, format_func=datasets.__getitem__, key=f"{side}-dataset"
        )
    view = view_of(run, dataset, progress.status(store(), run).revision)
    results = view.results
    verdict = view.once(decide, results)
    st.markdown(f"**{literal(verdict.headline) if verdict else 'No verdict yet'}.**")
    up = f"{results.leading}_forest" if results.schema.target else "pmse"
    show.chart(
        view.once(scatter, results, "correlation_distance", up, height=320), f"scores-{side}"
    )
    names = dict.fromkeys([up, "correlation_rms", "pmse"])
    st.html(score_table(results, [SCORES[name] for name in names]))
