"""What if the cohort were different? It is an export, so the table can be taken away."""

import streamlit as st

from engine.api.additions import with_export
from engine.api.comparison import Comparison
from engine.protection.request import ExportRequest
from pages.parts.results.cohort import pick_cohort
from pages.parts.results.exporting import (
    demo_refuses_export,
    exportable,
    finished_exports,
    labels,
    pick_table,
)
from pages.parts.results.rules import waived_rules
from pages.parts.shell import show
from pages.parts.shell.starting import start


def other_cohort(view: Comparison) -> None:
    cells = exportable(view)
    if not cells:
        show.empty("This needs a run with a generator.", link=True)
    st.caption(
        "What if twice as many had diabetes, or all were ten years older? Rows are picked from a "
        "larger synthetic table to make that cohort, then protected and checked like any export."
    )
    cohort = pick_cohort(view)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell, rows = pick_table(view, cells)
        is_off = demo_refuses_export(view, cell, rows) or cohort is None
        pressed = st.button(
            "Make this cohort", type="primary", icon=":material/groups:", disabled=is_off
        )
    if pressed:
        with show.refusals():
            request = ExportRequest(rows=rows, cohort=cohort, waived_rules=waived_rules(view))
            start(with_export(view, cell, request))
    if changed := [made for made in view.results.exports if made.request.cohort]:
        finished_exports(view, changed)
        labels(view.results.schema)
