"""What if: what changes if I change this?"""

import streamlit as st

from pages.parts.learning import arms
from pages.parts.learning.mechanism import mechanism
from pages.parts.learning.other_cohort import other_cohort
from pages.parts.learning.rerunning import rerun_with_edits
from pages.parts.learning.side_by_side import side_by_side
from pages.parts.learning.sweeping import sweep_curves, sweep_form
from pages.parts.shell import show
from pages.parts.shell.view import open_view

PAIR, HANDS_ON = "Two runs side by side", "Distort a table by hand"
NO_RUN = f"This starts from a comparison, and you have none yet. **{HANDS_ON}** needs none."

show.heading("What if", "What changes if I change this?")
if origin := st.session_state.pop("edited_from", None):
    st.session_state.update(view=PAIR, left=origin, right=st.session_state["run"])
sweep, cohort, edit, pair, hands_on, swap = st.tabs(
    ["Vary one thing", "Change the cohort", "Edit a correlation", PAIR, HANDS_ON, arms.TITLE],
    key="view",
    on_change="rerun",
    bind="query-params",
)
if sweep.open:
    with sweep:
        view = open_view(otherwise=NO_RUN)
        with show.refusals():
            sweep_form(view)
        sweep_curves(view)
if cohort.open:
    with cohort:
        other_cohort(open_view(otherwise=NO_RUN))
if edit.open:
    with edit, show.refusals():
        view = open_view(otherwise=NO_RUN)
        rerun_with_edits(view, then=lambda: st.session_state.update(edited_from=view.run))
if pair.open:
    with pair:
        side_by_side()
if hands_on.open:
    with hands_on:
        mechanism()
if swap.open:
    with swap:
        arms.swap_arms()
