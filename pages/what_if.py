"""What if: what changes if I change this?"""

import streamlit as st

from pages.parts import show
from pages.parts.mechanism import mechanism
from pages.parts.side_by_side import side_by_side
from pages.parts.sweeping import sweep_curves, sweep_form
from pages.parts.view import open_view

show.heading("What if", "What changes if I change this?")
sweep, pair, hands_on = st.tabs(
    ["Vary one thing", "Two runs side by side", "Distort a table by hand"],
    key="view",
    on_change="rerun",
    bind="query-params",
)
if sweep.open:
    with sweep:
        view = open_view()
        with show.refusals():
            sweep_form(view)
        sweep_curves(view)
if pair.open:
    with pair:
        side_by_side()
if hands_on.open:
    with hands_on:
        mechanism()
