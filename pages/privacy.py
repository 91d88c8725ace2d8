"""Privacy and export: may I share it?"""

import numpy as np
import streamlit as st

from engine.figures.curves import distances
from engine.figures.style import colour
from engine.figures.tables import Heading, Row, privacy_table, table
from engine.metrics.privacy import unique_matches
from engine.study.glossary import PRIVACY_SCORES
from engine.study.results import CellResult
from pages.parts import show
from pages.parts.downloads import run_downloads
from pages.parts.exporting import export_form, finished_exports
from pages.parts.view import open_view

show.heading("Privacy and export", "May I share it?")
view = open_view()
results = view.results
evidence, export, downloads = st.tabs(
    ["Privacy", "Export a table", "Report and scores"],
    default=None if results.cells else "Export a table",
    key="view",
    on_change="rerun",
    bind="query-params",
)


def matches_row(result: CellResult, known: tuple[str, ...]) -> Row:
    found = [unique_matches(view.dataset, one, known) for one in view.tables(result)]
    saw_test = result.cell.supplied and result.cell.supplied.saw_test
    chance = "–" if found[0].test is None or saw_test else f"{found[0].test:.1%}"
    share = np.mean([one.synthetic for one in found])
    return Row(result.label, [f"{share:.1%}", chance], colour(result.cell))


if evidence.open:
    with evidence:
        scored = tuple(result for result in results.cells if result.family("privacy"))
        if not scored:
            show.empty("No privacy scores yet. They appear here as they are computed.")
        st.caption("Before protection. These scores are evidence, never a guarantee of anonymity.")
        st.html(view.once(privacy_table, results))
        show.explain(*PRIVACY_SCORES)
        left, right = st.columns([3, 2], gap="large")
        with left:
            show.section(
                "How near to real patients?",
                "A safe generator's line follows the grey bars. One that copies "
                "piles up on the left.",
            )
            show.chart(view.once(distances, scored), "distances")
        with right:
            show.section(
                "What could an outsider know?",
                "The share of rows that single out one patient on those columns alone.",
            )
            names = [column.name for column in results.schema.used]
            known = st.multiselect(
                "Columns an outsider could know",
                names,
                key="known",
                bind="query-params",
                placeholder="Such as age and sex",
            )
            if known:
                rows = [view.once(matches_row, result, tuple(known)) for result in scored]
                headings = [Heading("Unique matches"), Heading("By chance", "unseen real rows")]
                st.html(table("Generator", headings, rows))

if export.open:
    with export:
        with show.refusals():
            export_form(view)
        finished_exports(view)

if downloads.open:
    with downloads:
        run_downloads(view)
