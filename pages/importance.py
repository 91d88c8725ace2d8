"""Importance: would I pick the same predictors?"""

from itertools import product

import streamlit as st

from engine.figures import bars
from engine.verdict.findings import listing
from pages.parts.shell import captions, show
from pages.parts.shell.text import literal
from pages.parts.shell.view import open_view, pick_cell

TOP = 3

show.heading("Importance", "Would I pick the same predictors?")
view = open_view(needs_target=True)
results = view.results
ready = [
    r
    for r in results.cells
    if bars.importances(r, "gini") and bars.importances(results.real, "gini")
]
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    result = pick_cell(ready)
    count = len(results.schema.predictors)
    is_cut = count > bars.MOST_BARS and not st.toggle(
        f"Show all {count}, not the {bars.MOST_BARS} strongest", key="every", bind="query-params"
    )

real, made = (bars.ranked_predictors(results, one)[:TOP] for one in (results.real, result))
found = "the same ones" if set(real) == set(made) else f"**{literal(listing(made))}**"
swaps = list(product(set(real) - set(made), set(made) - set(real)))
if swaps and all(bars.is_tied(results, *swap) for swap in swaps):
    found += ", a difference that is within noise"
st.markdown(
    f"The real rows' strongest predictors are **{literal(listing(real))}**. "
    f"From {literal(result.label)} you would pick {found}."
)
show.chart(
    view.once(bars.importance, results, (result,), bars.MOST_BARS if is_cut else None), "importance"
)
st.caption(captions.importance(results))
