"""Adding a synthetic table that was made elsewhere to a run, and taking it out again."""

import streamlit as st

from engine.api.additions import with_supplied
from engine.api.comparison import Comparison
from engine.api.review import Upload
from engine.ingest.choices import FileChoices, Question
from pages.parts.review.step import SETTINGS
from pages.parts.shell.show import refusals
from pages.parts.shell.starting import start
from pages.parts.shell.text import literal
from pages.parts.shell.view import drop

NONE = "There are none: it was made from the whole table"
FILE = "I have them in another file"
TEST = "This run's test rows: it was made from the training rows alone"


def supply_table(view: Comparison) -> None:
    with (
        st.expander(
            "Add a table made elsewhere", icon=":material/upload:", type="compact", key="supplying"
        ),
        refusals(),
    ):
        for result in view.results.cells:
            label = f"Delete {literal(result.label)}"
            if result.cell.supplied and st.button(
                label, icon=":material/delete:", key=f"supplied-{result.label}"
            ):
                drop(view, result)
        file = st.file_uploader("A synthetic table, with the real table's columns")
        own = _settings("supplied") if file else None
        unseen = st.radio(
            "Which real rows did its maker never see?",
            [NONE, FILE, TEST],
            captions=[
                "Prediction and privacy are withheld: rows that it saw would flatter it.",
                "A new run trains every generator on the whole table, and tests "
                "them all on that file.",
                "True of a table made from the output of `synthscope data` with this run's seed.",
            ],
        )
        rows = st.file_uploader("Real rows that its maker never saw") if unseen == FILE else None
        unseen_own = _settings("unseen") if rows else None
        if st.button("Score it", disabled=not file or (unseen == FILE and not rows)) and file:
            made = Upload(file.name, file.getvalue(), own)
            test = Upload(rows.name, rows.getvalue(), unseen_own) if rows else None
            try:
                start(with_supplied(view, made, test, _tell, saw_test=unseen == NONE))
            except Question as asked:
                st.warning(literal(f"{asked.question} Answer under that file's settings."))


def _settings(role: str) -> FileChoices:
    """What was chosen for the real file says nothing of another."""
    with st.popover("File settings", icon=":material/tune:", key=f"{role}_settings"):
        chosen = {
            setting: st.selectbox(
                label,
                list(options),
                index=None,
                format_func=options.__getitem__,
                placeholder="Work it out",
                key=f"{role}_{setting}",
            )
            for setting, (label, options) in SETTINGS.items()
        }
        sheet = st.text_input("Sheet", placeholder="The largest", key=f"{role}_sheet")
    return FileChoices(**chosen, sheet=sheet or None)


def _tell(remark: str) -> None:
    st.toast(literal(remark), duration="infinite")
