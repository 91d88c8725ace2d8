"""Repeating the run in view with single correlations changed."""

from collections.abc import Callable

import streamlit as st

from engine.data.simulation import nearest_valid
from engine.figures.heatmaps import matrices
from engine.study.plan import plan_study
from engine.study.spec import Source, parse_study
from pages.parts.setup.correlation_editor import MOST_EDITABLE, draft, edit_correlations
from pages.parts.shell import captions, show
from pages.parts.shell.starting import start
from pages.parts.shell.text import literal
from pages.parts.shell.view import View


def rerun_with_edits(view: View, then: Callable[[], object]) -> None:
    study, simulation = view.results.study, view.results.source.simulation
    if simulation is None or simulation.features > MOST_EDITABLE or not study.generators:
        show.empty(
            f"This needs a comparison on simulated data, of at most {MOST_EDITABLE} features. "
            "Choose one in the sidebar, or start one.",
            link=True,
        )
    st.caption(
        f"Change how two features of **{literal(simulation.name)}** go together. The run is then "
        f"repeated, and set beside this one. {captions.COLOURS}"
    )
    left, right = st.columns([2, 3], gap="large")
    with left:
        edited = edit_correlations(simulation)
        pressed = st.button(
            "Run with these correlations",
            type="primary",
            icon=":material/play_arrow:",
            disabled=edited in (None, simulation),
        )
    matrix = draft(simulation)
    panels = {"Before": simulation.correlations(), "Edited": matrix}
    if edited is None:
        panels = {"Edited: impossible": matrix, "The nearest valid matrix": nearest_valid(matrix)}
    with right:
        show.chart(matrices(panels, simulation.feature_names), "edited")
    if pressed and edited:
        source = Source(data=edited)
        again = parse_study({**dict(study), "name": None, "datasets": [source], "sweep": None})
        start(again, [plan_study(again, source.load(again.seed))], then)
