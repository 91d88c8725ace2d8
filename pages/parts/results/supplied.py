"""Adding a synthetic table that was made elsewhere to a run, and taking it out again."""

import streamlit as st

from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_like
from engine.ingest.unseen_rows import with_unseen_rows
from engine.store import runs
from engine.study.plan import plan_study, plan_supplied
from pages.parts.shell.hosting import store
from pages.parts.shell.show import refusals
from pages.parts.shell.starting import extend, start
from pages.parts.shell.text import literal
from pages.parts.shell.view import View, forget

NONE = "There are none: it was made from the whole table"
FILE = "I have them in another file"
TEST = "This run's test rows: it was made from the training rows alone"


def supply_table(view: View) -> None:
    with (
        st.expander(
            "Add a table made elsewhere", icon=":material/upload:", type="compact", key="supplying"
        ),
        refusals(),
    ):
        for result in view.results.cells:
            label = f"Delete {literal(result.label)}"
            if result.cell.supplied and st.button(
                label, icon=":material/delete:", key=min(result.tables)
            ):
                runs.drop_tables(store(), view.run, list(result.tables))
                forget()
                st.rerun()
        file = st.file_uploader("A synthetic table, with the real table's columns")
        unseen = st.radio(
            "Which real rows did its maker never see?",
            [NONE, FILE, TEST],
            captions=[
                "F1 and privacy are withheld: on rows that it saw, they would flatter it.",
                "A new run trains every generator on the whole table, and tests "
                "them all on that file.",
                "True of a table made from the output of `synthscope data` with this run's seed.",
            ],
        )
        rows = st.file_uploader("Real rows that its maker never saw") if unseen == FILE else None
        if st.button("Score it", disabled=not file or (unseen == FILE and not rows)) and file:
            uploads = [Upload(one.name, one.getvalue()) for one in (file, rows) if one]
            _score(view, *uploads, saw_test=unseen == NONE)


def _score(view: View, file: Upload, unseen: Upload | None = None, *, saw_test: bool) -> None:
    study, dataset = view.results.study, view.dataset
    choices = study.datasets[0].columns

    def tell(remark: str) -> None:
        st.toast(literal(remark), duration="infinite")

    table = load_like(file, dataset.schema, choices, tell)
    if unseen is None:
        extend(view, plan_supplied(study, dataset, file.name, table, saw_test=saw_test))
        return
    whole = with_unseen_rows(dataset, unseen, choices, tell)
    study = study.model_copy(
        update={"name": f"{file.name}, tested on {unseen.name}", "sweep": None}
    )
    start(
        study,
        [plan_study(study, whole), plan_supplied(study, whole, file.name, table, saw_test=False)],
    )
