"""The run that is being looked at, carried in the URL, and what has been worked out about it."""

import gc
from collections import Counter

import streamlit as st

from engine.api.comparison import Comparison
from engine.api.workspace import NOT_YOURS, Run
from engine.study.results import CellResult
from pages.parts.shell import fields
from pages.parts.shell.hosting import is_demo, workspace
from pages.parts.shell.live import follow
from pages.parts.shell.show import empty, figure_format
from pages.parts.shell.state import RUN, Slot, Words, linked

NO_RUN = "Nothing to show yet. Start a comparison, and this page fills in."
GONE = "That run is no longer there: it has been deleted."


def open_view(*, needs_target: bool = False, otherwise: str = NO_RUN) -> Comparison:
    """Load the current run for a page that shows one; the page follows it while it computes."""
    run = current_run()
    if run is None:
        empty(otherwise, link=True)
    status = run.status()
    with st.sidebar:
        view = view_of(run, pick_dataset(run), status.revision)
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
    runs = workspace().runs()
    if _asked(RUN) not in (None, *(run.id for run in runs)):
        say_gone()
        RUN.put(None)
    if not runs:
        return None
    with st.sidebar:
        return pick_run("Showing", RUN, runs, runs[0])


def say_gone() -> None:
    st.warning(NOT_YOURS if is_demo() else GONE, icon=":material/delete:")


def pick_run(label: str, slot: Slot, runs: list[Run], default: Run) -> Run | None:
    """Offer the runs. None if the one that was asked for is not among them."""
    # A default is kept like a choice, or each new run would take the place of the one in view.
    slot.put(_asked(slot) or default.id)
    names = run_names(runs)
    chosen = fields.select(label, names, slot, None, titles=names.__getitem__, spell=str)
    return next((run for run in runs if run.id == chosen), None)


def _asked(slot: Slot) -> str | None:
    chosen = slot.get()
    return (chosen[-1] if isinstance(chosen, Words) else chosen) or None


def pick_dataset(run: Run, name: str = "dataset") -> int:
    names = run.dataset_names()
    if len(names) < 2:
        return 0
    return fields.select(
        "Dataset", range(len(names)), linked(name, run.id), titles=names.__getitem__
    )


def about_table(view: Comparison, name: str) -> Slot:
    """Give the slot of a choice among this run's columns. A sweep's datasets share it."""
    return linked(name, (view.run, view.results.point.source))


def drop(view: Comparison, *results: CellResult) -> None:
    view.drop(workspace().run(view.run), *results)
    forget()


def forget() -> None:
    """Redraw after a deletion, so that the data leaves memory as it left the disk."""
    if RUN.get() not in [run.id for run in workspace().runs()]:
        RUN.put(None)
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
    return by_label[fields.select(label, by_label, linked("generator"), width=280)]
