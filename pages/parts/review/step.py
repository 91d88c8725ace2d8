"""The review step: upload a table, see how it was read, and correct that before a run."""

from functools import partial
from typing import Any

import streamlit as st

from engine.api.review import ANSWERS, ENCODINGS, Review, Upload
from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.ingest.choices import Choices, Question, choices_from_toml, choices_to_toml
from engine.study.spec import Source
from pages.parts.review.columns import column_editor, column_table
from pages.parts.review.outcome import analysis_pickers, outcome_pickers
from pages.parts.review.patients import patient_picker, patient_question, visit_picker
from pages.parts.review.rules import rules_editor
from pages.parts.shell import fields
from pages.parts.shell.state import Held, Slot
from pages.parts.shell.text import literal

REVIEW, FAULT = Slot("table_review"), Slot("table_choices_fault")
SETTINGS: dict[str, tuple[str, dict]] = {
    "header": ("First row", {True: "Names of the columns", False: "Data"}),
    "decimal": ("Before decimals", ANSWERS["decimal"]),
    "date_order": ("Dates start with", ANSWERS["date_order"]),
    "encoding": ("Text encoding", ENCODINGS),
}


def own_table(seed: int) -> tuple[Source, Dataset] | None:
    """Draw the step. Gives the prepared dataset, or None while there is none."""
    file = fields.upload(
        "Your table: CSV or other text, Excel, Parquet, SPSS, Stata or SAS",
        "table_file",
        _take_file,
        help="The file is read in memory. Identifiers and free text found in it are not stored.",
    )
    review: Review | None = REVIEW.get()
    if review is None:
        return None
    if file is None:
        # Streamlit empties an uploader whenever another page is visited.
        st.caption(f"Using {literal(review.name)}, which you uploaded earlier.")
    with st.spinner("Reading the table…"):
        found = review.read(seed)
    table, description, refusal = found.table, found.description, found.refusal
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table and len(table.sheets) > 1:
            _sheet(review, table.sheets)
        if description:
            outcome_pickers(review, found, description)
        if isinstance(refusal, Question):
            _ask(review, refusal)
        elif table:
            patient_picker(review, found.names, description)
            visit_picker(review, found)
        st.space("stretch")
        _file_settings(review, table.origin.encoding if table else "")
        _saved_choices(review)
    if description:
        analysis_pickers(review, found, description)
        patient_question(review, description)
    if refusal and not isinstance(refusal, Question):
        st.error(literal(str(refusal)), icon=":material/error:")
    if table and not isinstance(refusal, Question):
        left, right = st.columns([7, 3])
        with left:
            if description:
                column_table(description, found.columns)
        with right:
            column_editor(review, found)
        rules_editor(review, found)
    if remarks := found.remarks:
        with st.expander(f"What was changed in reading it ({len(remarks)})", len(remarks) <= 5):
            st.markdown("\n".join(f"- {literal(remark)}" for remark in remarks))
    return (review.source, found.prepared.dataset) if found.prepared else None


def _take_file(file: Any) -> None:
    REVIEW.put(file and Review(Upload(file.name, file.getvalue())))


def _sheet(review: Review, sheets: tuple[str, ...]) -> None:
    def change(sheet: str) -> None:
        review.choices = Choices(sheet=sheet)

    fields.select("Sheet", sorted(sheets), Held("table_sheet", sheets[0], change), width=200)


def _file_settings(review: Review, encoding: str) -> None:
    with st.popover("File settings", icon=":material/tune:"):
        for setting, (label, options) in SETTINGS.items():
            value = getattr(review.choices, setting)
            found = options.get(encoding.removesuffix("-sig"))
            fields.select(
                label,
                options,
                Held(f"table_{setting}", value, partial(_choose, review, setting)),
                titles=options.__getitem__,
                is_optional=True,
                placeholder=f"Found: {found}" if found else "Work it out",
            )


def _choose(review: Review, setting: str, value: object) -> None:
    review.choose(**{setting: value})
    if setting in ("header", "encoding"):
        # These change the columns' names, by which the other choices go.
        review.choose_outcome(target=None)
        review.choose(patient=None, visit=None, columns={}, not_computed=())


def _saved_choices(review: Review) -> None:
    def load(file: Any) -> None:
        FAULT.put(None)
        if file:
            try:
                review.choices = choices_from_toml(file.getvalue())
            except Refusal as refusal:
                FAULT.put(str(refusal))

    def forget() -> None:
        review.choices = Choices()

    with st.popover("Choices", icon=":material/save:"):
        st.download_button(
            "Save choices",
            choices_to_toml(review.choices),
            "columns.toml",
            key="table_choices_save",
            on_click="ignore",
            help="Load the file here another time, or give it to a command as --columns.",
            width="stretch",
        )
        given = fields.upload("Load saved choices", "table_choices_file", load, type="toml")
        if given and (fault := FAULT.get()):
            st.error(literal(fault))
        st.button("Forget my choices", key="table_choices_forget", on_click=forget, width="stretch")


def _ask(review: Review, question: Question) -> None:
    held = Held("table_answer", None, partial(_choose, review, question.setting), question.setting)
    fields.question(f"**{literal(question.question)}**", question.answers, held)
