"""The paper's grid: the shipped results, those run on this machine, and the cells still to run."""

from dataclasses import dataclass

import streamlit as st

from engine.figures.paper import grid_table
from engine.metrics.classifiers import CLASSIFIERS
from engine.store import progress, runs
from engine.store.loading import load_run
from engine.store.progress import Stage
from engine.study.cells import Cell
from engine.study.paper.grid import paper_cells, paper_datasets, paper_study, study_of_cell
from engine.study.paper.shipped import merged, shipped
from engine.study.plan import plan_study
from engine.study.results import Results
from pages.parts import show
from pages.parts.hosting import store
from pages.parts.live import follow
from pages.parts.starting import start
from pages.parts.text import literal
from pages.parts.view import Memo


@dataclass(eq=False)
class Paper(Memo):
    study: dict[str, Results]


def open_paper() -> Paper:
    statuses = {
        run: progress.status(store(), run) for run in runs.of_study(store(), paper_study().name)
    }
    for run, status in statuses.items():
        if status.stage is Stage.RUNNING:
            follow(run, status)
    show.figure_format()
    return _paper(
        str(store().home), tuple((run, status.revision) for run, status in statuses.items())
    )


def paper_grid(paper: Paper) -> None:
    st.caption(
        "The random forest's mean F1 in each cell of the grid. A dash is a cell that was not run."
    )
    st.html(grid_table(paper.study))
    show.section(
        "Run a cell on this machine", "Its results join these, in the figures and the claims."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = st.selectbox("Table", paper_datasets())
        cells = {cell.label: cell for cell in paper_cells()}
        cell = cells[st.selectbox("Cell", cells)]
        classifier = st.selectbox(
            "Classifier", CLASSIFIERS, format_func=lambda name: CLASSIFIERS[name].title
        )
        run_button(dataset, cell, classifier)
    machines = {
        tuple(result.replicates[0].making.machine.items()): None
        for results in paper.study.values()
        for result in results.cells
    }
    for machine in machines:
        described = ", ".join(f"{name} {value}" for name, value in machine)
        st.caption(f"Computed with seed {paper_study().seed} on: {literal(described)}.")


def run_button(dataset: str, cell: Cell, classifier: str = "forest") -> None:
    if st.button("Run this cell", icon=":material/play_arrow:", key=f"run-{dataset}-{cell.label}"):
        with show.refusals():
            study = study_of_cell(dataset, cell, (classifier,))
            start(study, [plan_study(study, study.datasets[0].load(study.seed))])


@st.cache_resource(max_entries=2, show_spinner=False)
def _paper(home: str, revisions: tuple[tuple[str, str], ...]) -> Paper:
    own = [results for run, _ in revisions for results in load_run(store(), run)]
    return Paper(merged([*shipped().values(), *own]))
