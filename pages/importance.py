"""Importance: would I pick the same predictors?"""

import streamlit as st

from engine.figures import bars
from pages.parts.shell import captions, fields, show
from pages.parts.shell.state import linked
from pages.parts.shell.text import literal
from pages.parts.shell.view import open_view, pick_cell

show.heading("Importance", "Would I pick the same predictors?")
view = open_view(needs_target=True)
results = view.results
picked = {one: found for one in results.cells if (found := view.predictors(one))}
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    result = pick_cell(list(picked))
    count = len(results.schema.predictors)
    is_cut = count > bars.MOST_BARS and not fields.switch(
        f"Show all {count}, not the {bars.MOST_BARS} strongest", linked("every")
    )

st.markdown(f"**{literal(picked[result].sentence)}**")
figure = view.once(bars.importance, results, (result,), bars.MOST_BARS if is_cut else None)
show.chart(figure, "importance", results.schema.name, result.label)
st.caption(captions.importance(results))
