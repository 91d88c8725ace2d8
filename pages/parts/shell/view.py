"""The run that is being looked at, carried in the URL, and what has been worked out about it."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from engine.data.dataset import Dataset
from engine.store import files, progress, runs
from engine.store.database import Store
from engine.store.loading import datasets_of, load_results
from engine.store.recording import load_table
from engine.store.runs import Run
from engine.study.results import CellResult, Results
from pages.parts.shell import address
from pages.parts.shell.hosting import store, visitor
from pages.parts.shell.live import follow
from pages.parts.shell.show import empty, figure_format

T = TypeVar("T")
MOST_REMEMBERED = 200
NO_RUN = "Nothing to show yet. Start a comparison, and this page fills in."


@dataclass(eq=False)
class Memo:
    """Whatever is derived from one unchanging thing, worked out once."""

    _found: dict[Hashable, Any] = field(default_factory=dict, kw_only=True)

    def once(self, function: Callable[..., T], *arguments: Hashable, **options: Hashable) -> T:
        key = (function.__module__, function.__qualname__, arguments, tuple(options.items()))
        if key not in self._found:
            if len(self._found) > MOST_REMEMBERED:
                self._found.clear()
            self._found[key] = function(*arguments, **options)
        return self._found[key]


@dataclass(eq=False)
class View(Memo):
    """One revision of a run's results on one dataset."""

    run: str
    results: Results

    @property
    def dataset(self) -> Dataset:
        return _dataset(store(), self.results.dataset)

    def table(self, result: CellResult, index: int = 0) -> pd.DataFrame:
        return _table(store(), self.results.dataset, result.replicates[index].key, result)

    def draw(self, figure: Callable[..., T], result: CellResult, *names: str) -> T:
        """A figure of the real rows and a cell's first table, on the named columns."""
        columns = map(self.results.schema.column, names)
        return figure(self.dataset.train, self.table(result), result.cell, *columns)

    def tables(self, result: CellResult) -> list[pd.DataFrame]:
        return [self.table(result, index) for index in range(len(result.replicates))]


def open_view(*, needs_target: bool = False, otherwise: str = NO_RUN) -> View:
    """The current run, for a page that shows one; the page follows it while it computes."""
    run = current_run()
    if run is None:
        empty(otherwise, link=True)
    status = progress.status(store(), run)
    view = view_of(run, current_dataset(run), status.revision)
    figure_format()
    follow(run, status)
    if needs_target and view.results.schema.target is None:
        empty("This run has no target. Choose the outcome column, and run again.", link=True)
    return view


def view_of(run: str, dataset: str, revision: str) -> View:
    return _view(store(), run, dataset, revision)


def current_run() -> str | None:
    """The URL's, else the one last looked at, else the newest. The sidebar can change it."""
    listed = own_first()
    names = run_names(listed)
    asked = address.chosen("run")
    if asked and asked not in names:
        st.warning("That run is no longer there: it has been deleted.", icon=":material/delete:")
        st.session_state.pop("run", None)
        st.query_params.pop("run", None)
    mine = (run.id for run in listed if run.owner == visitor())
    if (shown := asked if asked in names else next(mine, None)) is None:
        return None
    with st.sidebar:
        address.pick("run", "Showing", names, shown)
    return shown


def own_first() -> list[Run]:
    """Newest first, but in a class a visitor's own runs stand before the others'."""
    who = visitor()
    return sorted(runs.listed(store()), key=lambda run: run.owner != who)


def run_names(listed: list[Run]) -> dict[str, str]:
    """By id, told apart where two are alike."""
    counts = Counter(run.name for run in listed)
    return {run.id: run.name + (f" ({run.id})" if counts[run.name] > 1 else "") for run in listed}


def current_dataset(run: str) -> str:
    names = datasets_of(store(), run)
    if len(names) < 2:
        return next(iter(names), "")
    return st.sidebar.selectbox(
        "Dataset", names, format_func=names.__getitem__, key="dataset", bind="query-params"
    )


def pick_cell(cells: list[CellResult], label: str = "Generator") -> CellResult:
    """One of `cells`; the choice is in the URL, and follows the user from page to page."""
    if not cells:
        empty("No results yet. They appear here as they are computed.")
    by_label = {result.label: result for result in cells}
    return by_label[st.selectbox(label, by_label, key="generator", bind="query-params", width=280)]


def forget() -> None:
    """After a deletion, so that the data leaves memory as it left the disk."""
    for cached in (_view, _dataset, _table):
        cached.clear()
    gc.collect()


_KEYS: dict[Any, Callable[[Any], Any]] = {Store: lambda one: str(one.home)}


@st.cache_resource(max_entries=64, show_spinner=False, hash_funcs=_KEYS)
def _view(store: Store, run: str, dataset: str, revision: str) -> View:
    return View(run, load_results(store, run, dataset))


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=_KEYS)
def _dataset(store: Store, key: str) -> Dataset:
    return files.read_dataset(store, key)


@st.cache_resource(max_entries=12, show_spinner=False, hash_funcs=_KEYS)
def _table(store: Store, dataset: str, key: str, _result: CellResult) -> pd.DataFrame:
    return load_table(store, _dataset(store, dataset), key, _result.cell)
