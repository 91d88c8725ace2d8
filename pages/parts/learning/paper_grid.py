"""The paper's grid: the shipped results, those run on this machine, and the cells still to run."""

from dataclasses import dataclass

import streamlit as st

from engine.figures.paper import grid_table
from engine.methods.learning import CLASSIFIERS
from engine.store import progress, runs
from engine.store.loading import load_run
from engine.store.progress import Stage
from engine.study.cells import Cell
from engine.study.plan import plan_study
from engine.study.results import Results
from engine.teaching.paper.grid import cells_not_run, paper_datasets, paper_study, study_of_cell
from engine.teaching.paper.shipped import merged, shipped
from engine.verdict.findings import listing
from pages.parts.shell import show
from pages.parts.shell.hosting import is_offered, store
from pages.parts.shell.live import follow
from pages.parts.shell.starting import start
from pages.parts.shell.text import literal
from pages.parts.shell.view import Memo


@dataclass(eq=False)
class Paper(Memo):
    study: dict[str, Results]


def open_paper() -> Paper:
    statuses = {
        run: progress.status(store(), run) for run in runs.of_study(store(), paper_study().name)
    }
    with st.container():
        for run, status in statuses.items():
            is_news = status.stage is Stage.FAILED and run == st.session_state.get("run")
            if status.stage is Stage.RUNNING or is_news:
                follow(run, status)
    show.figure_format()
    return _paper(
        str(store().home), tuple((run, status.revision) for run, status in statuses.items())
    )


def paper_grid(paper: Paper) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        classifier = st.selectbox(
            "Classifier",
            CLASSIFIERS,
            format_func=lambda name: CLASSIFIERS[name].title,
            key="classifier",
            bind="query-params",
            width=170,
        )
        offered = [name for name in paper_datasets() if is_offered(name)]
        dataset = st.selectbox("Table", offered, key="table_name", bind="query-params")
        cells = {cell.label: cell for cell in cells_not_run(paper.study.get(dataset), classifier)}
        label = st.selectbox("Not run on it", cells, placeholder="Every cell has been run")
        if label:
            run_button(dataset, cells[label], classifier)
    st.caption(
        "The classifier's mean F1 in each cell of the grid. A cell that you run on this machine "
        "joins the others here, in the figures and in the claims."
    )
    st.html(paper.once(lambda name: grid_table(paper.study, name), classifier))
    _provenance(paper)


def _provenance(paper: Paper) -> None:
    cells = [result for results in paper.study.values() for result in results.cells]
    for machine in dict.fromkeys(tuple(r.replicates[0].making.machine.items()) for r in cells):
        described = ", ".join(f"{name} {value}" for name, value in machine)
        st.caption(f"Computed with seed {paper_study().seed} on: {literal(described)}.")
    versions = {str(r.facts["package_version"]) for r in cells if r.cell.generator == "synthpop"}
    st.caption(f"R's synthpop: {literal(listing(sorted(versions)))}.")


def run_button(dataset: str, cell: Cell, classifier: str = "forest") -> None:
    if st.button("Run this cell", icon=":material/play_arrow:"):
        with show.refusals():
            study = study_of_cell(dataset, cell, (classifier,))
            start(study, [plan_study(study, study.datasets[0].load(study.seed))])


@st.cache_resource(max_entries=2, show_spinner=False)
def _paper(home: str, revisions: tuple[tuple[str, str], ...]) -> Paper:
    own = [results for run, _ in revisions for results in load_run(store(), run)]
    return Paper(merged([*shipped().values(), *own]))
