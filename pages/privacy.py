"""Privacy and export: may I share it?"""

import streamlit as st

from engine.figures.curves import READING_DISTANCES, distances
from engine.figures.tables import checks_table, privacy_table
from engine.scores.privacy import PRIVACY
from engine.verdict.scoreboard import PRIVACY_SCORES
from pages.parts.results.downloads import run_downloads
from pages.parts.results.exporting import export_form, finished_exports
from pages.parts.results.outsider import pick_outsider
from pages.parts.shell import fields, show
from pages.parts.shell.view import open_view, pick_cell

show.heading("Privacy and export", "May I share it?")
view = open_view()
results = view.results
evidence, export, downloads = fields.tabs(
    "Privacy",
    "Export a table",
    "Report and scores",
    default="Privacy" if results.cells else "Export a table",
)


if evidence.open:
    with evidence:
        scored = tuple(result for result in results.cells if result.of(PRIVACY))
        if not scored:
            show.empty("No privacy scores yet. They appear here as they are computed.")
        st.caption(
            "Each generator's tables as it made them. An export is checked again, on its own. "
            "These scores are evidence, never a guarantee of anonymity."
        )
        st.html(view.once(privacy_table, results))
        show.explain(*PRIVACY_SCORES)
        left, right = st.columns([2, 3], gap="large")
        with left:
            show.section("How near to real patients?", READING_DISTANCES)
            show.chart(view.once(distances, scored), "distances", results.schema.name)
        with right, show.refusals():
            show.section(
                "What could an outsider learn?",
                "Name what they could know, such as age and sex, and what must stay secret.",
            )
            result, outsider = pick_cell(list(scored)), pick_outsider(view)
            with st.spinner("Checking…"):
                st.html(checks_table(view.once(view.checks, result, outsider)))

if export.open:
    with export:
        with show.refusals():
            export_form(view)
        finished_exports(view, results.exports)

if downloads.open:
    with downloads:
        run_downloads(view)
