"""The run that is being looked at, carried in the URL, and what has been worked out about it."""

import gc
from collections import Counter

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.api.comparison import Comparison
from engine.api.workspace import Run
from engine.study.results import CellResult
from pages.parts.shell import address
from pages.parts.shell.hosting import workspace
from pages.parts.shell.live import follow
from pages.parts.shell.show import empty, figure_format

NO_RUN = "Nothing to show yet. Start a comparison, and this page fills in."


def open_view(*, needs_target: bool = False, otherwise: str = NO_RUN) -> Comparison:
    """Load the current run for a page that shows one; the page follows it while it computes."""
    run = current_run()
    if run is None:
        empty(otherwise, link=True)
    status = run.status()
    view = view_of(run, pick_dataset(run, st.sidebar), status.revision)
    figure_format()
    follow(run, status)
    if needs_target and view.results.schema.outcome is None:
        empty("This run has no target. Choose the outcome column, and run again.", link=True)
    return view


@st.cache_resource(max_entries=64, show_spinner=False, hash_funcs={Run: lambda run: run.id})
def view_of(run: Run, number: int, revision: str) -> Comparison:
    return Comparison.load(run.store, run.id, number)


def current_run() -> Run | None:
    """Take the URL's run, else the one last looked at, else the newest. The sidebar changes it."""
    runs = {run.id: run for run in workspace().runs()}
    asked = address.chosen("run")
    if asked and asked not in runs:
        st.warning("That run is no longer there: it has been deleted.", icon=":material/delete:")
        st.session_state.pop("run", None)
        st.query_params.pop("run", None)
    shown = runs.get(asked or "") or next(iter(runs.values()), None)
    if shown:
        with st.sidebar:
            address.pick("run", "Showing", run_names(list(runs.values())), shown.id)
    return shown


def pick_dataset(run: Run, place: DeltaGenerator, key: str = "dataset") -> int:
    names = run.dataset_names()
    if len(names) < 2:
        return 0
    return place.selectbox(
        "Dataset", range(len(names)), format_func=names.__getitem__, key=key, bind="query-params"
    )


def drop(view: Comparison, *results: CellResult) -> None:
    view.drop(workspace().run(view.run), *results)
    forget()


def forget() -> None:
    """Redraw after a deletion, so that the data leaves memory as it left the disk."""
    view_of.clear()
    gc.collect()
    st.rerun()


def run_names(listed: list[Run]) -> dict[str, str]:
    """Name the runs by id, told apart where two are alike."""
    counts = Counter(run.name for run in listed)
    return {run.id: run.name + (f" ({run.id})" if counts[run.name] > 1 else "") for run in listed}


def pick_cell(cells: list[CellResult], label: str = "Generator") -> CellResult:
    """Offer `cells`; the choice is in the URL, and follows the user from page to page."""
    if not cells:
        empty("No results yet. They appear here as they are computed.")
    by_label = {result.label: result for result in cells}
    return by_label[st.selectbox(label, by_label, key="generator", bind="query-params", width=280)]
