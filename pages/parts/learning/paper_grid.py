"""The paper's grid: the shipped results, those run on this machine, and the cells still to run."""

import streamlit as st

from engine.api.offers import suits_a_demo
from engine.api.teaching import (
    Paper,
    cells_not_run,
    paper_datasets,
    paper_runs,
    paper_study,
    propose_cell,
)
from engine.api.workspace import Run, Stage
from engine.figures.paper import grid_table
from engine.scores.prediction import CLASSIFIERS, FOREST, Classifier
from engine.study.cells import Cell
from engine.wording import listed
from pages.parts.shell import fields, show
from pages.parts.shell.hosting import is_demo, is_offered, workspace
from pages.parts.shell.live import follow
from pages.parts.shell.starting import start
from pages.parts.shell.state import RUN, Slot, linked, screen
from pages.parts.shell.text import literal

CLASSIFIER, TABLE = linked("classifier"), linked("table_name")


def open_paper() -> Paper:
    statuses = {run: run.status() for run in paper_runs(workspace())}
    with st.container():
        for run, status in statuses.items():
            is_news = status.stage is Stage.FAILED and run.id == RUN.get()
            if status.stage is Stage.RUNNING or is_news:
                follow(run, status)
    show.figure_format()
    return _paper(list(statuses), tuple((run.id, now.revision) for run, now in statuses.items()))


def choose_cell(dataset: str, classifier: str) -> None:
    screen().choose({fields.TAB: "What was run", TABLE: dataset, CLASSIFIER: classifier})
    st.rerun()


def paper_grid(paper: Paper) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = fields.select(
            "Classifier",
            CLASSIFIERS,
            CLASSIFIER,
            titles=lambda name: CLASSIFIERS[name].title,
            width=170,
        )
        classifier = CLASSIFIERS[name]
        offered = [name for name in paper_datasets() if is_offered(name)]
        dataset = fields.select("Table", offered, TABLE)
        left = cells_not_run(paper.study.get(dataset), classifier)
        cells = {cell.label: cell for cell in left if _is_runnable(dataset, cell, classifier)}
        none = "What is left is too long for the demo" if left else "Every cell has been run"
        slot = Slot("cell", (dataset, name))
        label = fields.select("Not run on it", cells, slot, placeholder=none)
        if label:
            run_button(dataset, cells[label], classifier)
    st.caption(
        "The classifier's mean F1 in each cell of the grid. A cell that you run on this machine "
        "joins the others here, in the figures and in the claims."
    )
    st.html(paper.once(lambda one: grid_table(paper.study, one), classifier))
    _provenance(paper)


def _provenance(paper: Paper) -> None:
    cells = [result for results in paper.study.values() for result in results.cells]
    for machine in dict.fromkeys(tuple(r.replicates[0].making.machine.items()) for r in cells):
        described = ", ".join(f"{name} {value}" for name, value in machine)
        st.caption(f"Computed with seed {paper_study().seed} on: {literal(described)}.")
    own = [scores.own_trees for result in cells for scores in result.of(FOREST)[:1]]
    st.caption(
        f"The random forest is scikit-learn's in {own.count(False)} cells, and Synthscope's own in "
        f"{own.count(True)}. The two differ about as much as two seeds of either."
    )
    versions = {str(r.facts["package_version"]) for r in cells if r.cell.generator == "synthpop"}
    st.caption(f"R's synthpop: {literal(listed(sorted(versions)))}.")


def run_button(dataset: str, cell: Cell, classifier: Classifier = FOREST) -> None:
    if not _is_runnable(dataset, cell, classifier):
        return
    if st.button("Run this cell", icon=":material/play_arrow:"):
        with show.refusals():
            start(propose_cell(dataset, cell, classifier))


def _is_runnable(dataset: str, cell: Cell, classifier: Classifier) -> bool:
    return not is_demo() or suits_a_demo(dataset, cell, classifier)


@st.cache_resource(max_entries=8, show_spinner=False)
def _paper(_runs: list[Run], revisions: tuple[tuple[str, str], ...]) -> Paper:
    return Paper.load(_runs)
