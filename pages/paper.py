"""Paper study: do the paper's findings hold?"""

import streamlit as st

from engine.api.teaching import check_beyond, check_claims, stand_ins, tally
from engine.figures.paper import claims_table
from engine.wording import listed
from pages.parts.learning.lessons import lessons
from pages.parts.learning.paper_figures import paper_figures
from pages.parts.learning.paper_grid import open_paper, paper_grid
from pages.parts.shell import fields, show

SET_UP = """\
- matched and compact tabula are ours, and stay out of these checks.
- The paper did not run great. It joins the paper's TabuLa in the claim on language models.
- Each generator is fitted once, with seed 0. Another fit of a network can differ.
- Our pMSE uses boosted trees, since the paper names no model.
- Our reading of its simulation gives a real F1 near 0.95 on the strong structure, where it
  reports about 0.75.
- Not every cell was run, and Pima is absent unless you have a copy: see **What was run**.
"""

show.heading("Paper study", "Do the findings of Miletic and Sariyar (JMIR AI 2025) hold?")
paper = open_paper()
claims, figures, grid, teaching = fields.tabs("Claims", "Figures", "What was run", "Lessons")
if claims.open:
    with claims:
        checked = paper.once(lambda: check_claims(paper.study))
        st.markdown(f"We repeated the study on {len(paper.study)} tables. {tally(checked)}")
        st.html(claims_table(checked))
        show.section("Beyond the paper")
        st.markdown("The paper names diffusion models as the family that it left out.")
        st.html(claims_table(paper.once(lambda: check_beyond(paper.study))))
        show.section("Where our set-up differs")
        replaced = stand_ins(paper.study)
        who = (
            f"cart stands in for R's synthpop on {listed(replaced)}."
            if replaced
            else "The claims about synthpop rest on the R package itself, not on our cart."
        )
        st.caption(f"- {who}\n{SET_UP}")
if figures.open:
    with figures:
        paper_figures(paper)
if grid.open:
    with grid:
        paper_grid(paper)
if teaching.open:
    with teaching:
        lessons()
