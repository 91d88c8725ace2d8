"""Correlations: which relationships were lost?"""

from typing import Any

import streamlit as st

from engine.data.numeric import variables
from engine.figures import bars, heatmaps, rows
from engine.figures.tables import score_table
from engine.scores.correlation import CORRELATION
from pages.parts.shell import captions, fields, show
from pages.parts.shell.state import linked, on_selection, screen
from pages.parts.shell.text import literal
from pages.parts.shell.view import about_table, open_view, pick_cell

show.heading("Correlations", "Which relationships were lost?")
view = open_view()
results = view.results
ready = [result for result in results.cells if result.of(CORRELATION)]
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    result = pick_cell(ready if results.real.of(CORRELATION) else [])
    columns = [variable.column for variable in variables(results.schema.correlated)]
    most: int | None = heatmaps.MOST_SHOWN
    if len(columns) > heatmaps.MOST_SHOWN and fields.switch(
        f"Show all {len(columns)}, not the {most} that changed most", linked("all")
    ):
        most = None
about = results.schema.name, result.label
one, everyone, target, shapes = fields.tabs(
    "Real and synthetic", "All generators", "With the target", "Distributions"
)
# Each generator has a pair of its own, at first the one that it changed most.
across, up = (linked(axis, (view.run, view.number, result.label)) for axis in "xy")


def choose_pair(selection: Any) -> None:
    for point in selection.points:
        if places := point.get("customdata"):
            places = list(places.values()) if isinstance(places, dict) else places
            row, column = (columns[place].name for place in places)
            screen().choose({up: row, across: column})


if one.open:
    with one:
        figure = view.once(heatmaps.triptych, results, result, most)
        st.caption(captions.HEATMAPS)
        clicked = on_selection("heatmaps", choose_pair)
        show.chart(figure, "heatmaps", *about, on_select=clicked, selection_mode="points")
        show.section(
            "One pair, row by row",
            f"Click a cell of the difference, or choose a pair. At most {rows.MOST_POINTS:,} rows "
            "of the first replicate are drawn, and categories are jittered.",
        )
        if worst := view.once(view.worst_change, result):
            st.markdown(literal(worst))
        names = [column.name for column in results.schema.used]
        first, second = view.once(view.worst_pair, result)
        with st.container(horizontal=True):
            x = fields.select("Across", names, across, first)
            y = fields.select("Up", names, up, second)
        show.chart(view.once(view.figures.pair, x, y, result), "pair", *about)

if everyone.open:
    with everyone:
        st.caption("Synthetic minus real, on one scale. The fainter, the better.")
        figure = view.once(heatmaps.differences, results, most)
        show.chart(figure, "differences", results.schema.name)
        st.html(score_table(results, CORRELATION.scores))
        show.explain(*CORRELATION.scores)

if target.open:
    with target:
        if results.schema.outcome is None:
            show.empty("This run has no target.")
        st.caption(
            f"How strongly each column goes with {literal(results.schema.outcome.name)}. Bars that "
            "shrink alike cost a model little; bars that change their proportions mislead it."
        )
        figure = view.once(bars.target_correlations, results, result)
        show.chart(figure, "target-correlations", *about)

if shapes.open:
    with shapes:
        names = [column.name for column in results.schema.used]
        chosen = fields.several("Columns", names, about_table(view, "columns"), names[:6])
        with st.grid(3, min_column_width=260):
            for name in chosen:
                figure = view.once(view.figures.distribution, name, result)
                show.chart(figure, f"distribution-{names.index(name) + 1}", *about)
