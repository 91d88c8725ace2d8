"""Compare: which generator suits this data?"""

from functools import partial

import streamlit as st

from engine.api.workspace import Run, Status
from engine.figures.tables import scoreboard, verdict_card
from engine.verdict.scoreboard import headline_scores
from pages.parts.results.about import about_run
from pages.parts.results.supplied import supply_table
from pages.parts.setup.new_run import new_run
from pages.parts.shell import fields, show
from pages.parts.shell.hosting import is_demo
from pages.parts.shell.live import keep_fresh, progress_bar
from pages.parts.shell.state import PageEnded, Slot
from pages.parts.shell.text import literal
from pages.parts.shell.view import current_run, pick_dataset, view_of

IS_OPEN, IS_NEW = Slot("setting_up", is_fleeting=True), Slot("just_started")

show.heading("Compare", "Which generator suits this data?")
run = current_run()
if run is None:
    IS_OPEN.put(True)
with st.sidebar.container():
    if IS_NEW.get():
        show.scroll_to_top()
        IS_NEW.put(False)
form = fields.expander("New comparison", IS_OPEN, icon=":material/add_circle:")
if form.open:
    with form, show.refusals():
        new_run(then=lambda _: {IS_OPEN: False, IS_NEW: True})
if run is None:
    raise PageEnded

with st.sidebar:
    status, dataset = run.status(), pick_dataset(run)
show.figure_format()


def outcome(run: Run, now: Status) -> None:
    view = view_of(run, dataset, now.revision)
    results, verdict = view.results, view.verdict
    with st.container():
        if verdict:
            st.html(verdict_card(verdict, is_provisional=any(r.awaited for r in results.cells)))
        progress_bar(run, now, curves=True)
    train, test = results.patients.train, results.patients.test
    whose = f", of {train:,} and {test:,} patients" if train < results.train_rows else ""
    show.section(
        literal(results.schema.name),
        f"{results.train_rows:,} training rows and {results.test_rows:,} test rows{whose}. "
        "Each score is a mean ± its spread over replicates, which reflects sampling alone.",
    )
    if results.cells:
        st.html(scoreboard(results, headline_scores(results), verdict))
    else:
        st.info("This run is an export. Privacy and export shows its file and scores.")


keep_fresh(run, status, partial(outcome, run))
view = view_of(run, dataset, status.revision)
# In containers, so that what comes and goes does not move, and thereby fold, what lies below.
remark = st.container()
if any(result.cell.generator == "matched" for result in view.results.cells):
    remark.caption(
        "matched aims at the clear training correlations, so correlation distance favours it. "
        "The distance to the test rows favours nobody."
    )
with st.container(horizontal=True):
    if view.results.schema.outcome:
        st.page_link("pages/conclusions.py", label="See the analysis", icon=":material/balance:")
    st.page_link("pages/correlations.py", label="See what was lost", icon=":material/grid_on:")
    st.page_link(
        "pages/privacy.py",
        label="Get the data and a report",
        icon=":material/download:",
        query_params={"view": "Export a table"},
    )
show.explain(*headline_scores(view.results))
with st.container():
    about_run(view)
if not is_demo():
    supply_table(view)
