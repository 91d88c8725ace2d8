"""Repeating the run in view with single correlations changed."""

import streamlit as st

from engine.api.additions import with_simulation
from engine.api.comparison import Comparison
from engine.data.simulation import nearest_valid
from engine.figures.heatmaps import matrices
from pages.parts.learning.side_by_side import beside
from pages.parts.setup.correlation_editor import MOST_EDITABLE, draft, edit_correlations
from pages.parts.shell import captions, show
from pages.parts.shell.starting import demo_refuses, start
from pages.parts.shell.text import literal


def rerun_with_edits(view: Comparison) -> None:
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
            disabled=edited in (None, simulation)
            or demo_refuses(lambda: with_simulation(view, simulation)),
        )
    matrix = draft(simulation)
    panels = {"Before": simulation.correlations(), "Edited": matrix}
    if edited is None:
        panels = {"Edited: impossible": matrix, "The nearest valid matrix": nearest_valid(matrix)}
    with right:
        show.chart(matrices(panels, simulation.feature_names), "edited", simulation.name)
    if not (pressed and edited):
        return
    if study.sweep:
        # The unedited table need not be among a sweep's. Its run is found again, or else made.
        start(with_simulation(view, simulation), with_simulation(view, edited), then=beside)
    else:
        start(with_simulation(view, edited), then=lambda run: beside(view.run, run, view.number))
