"""Paper study: do the paper's findings hold?"""

import streamlit as st

from engine.figures.paper import claims_table
from engine.study.findings import listing
from engine.study.paper.claims import check_claims, stand_ins
from pages.parts import show
from pages.parts.lessons import lessons
from pages.parts.paper_figures import paper_figures
from pages.parts.paper_grid import open_paper, paper_grid

show.heading("Paper study", "Do the findings of Miletic and Sariyar (JMIR AI 2025) hold?")
paper = open_paper()
claims, figures, grid, teaching = st.tabs(
    ["Claims", "Figures", "What was run", "Lessons"],
    key="view",
    on_change="rerun",
    bind="query-params",
)
if claims.open:
    with claims:
        st.html(claims_table(paper.once(lambda: check_claims(paper.study))))
        replaced = stand_ins(paper.study)
        who = (
            f"cart stands in for R's synthpop on {listing(replaced)}"
            if replaced
            else "synthpop is the R package itself"
        )
        st.caption(
            f"Where our set-up differs: {who}. Each generator is fitted once, "
            "with seed 0. Our pMSE "
            "uses boosted trees, since the paper names no model. Our reading of "
            "its simulation gives "
            "a real F1 near 0.95 on the strong structure, where it reports about 0.75. Pima is "
            "absent unless you have a copy. matched and compact tabula are ours, and stay out of "
            "these checks."
        )
if figures.open:
    with figures:
        paper_figures(paper)
if grid.open:
    with grid:
        paper_grid(paper)
if teaching.open:
    with teaching:
        lessons()
