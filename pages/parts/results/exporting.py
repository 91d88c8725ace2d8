"""Asking for a protected table, and downloading it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st

from engine.api.additions import with_export
from engine.api.comparison import Comparison
from engine.api.export import Parts
from engine.api.offers import demo, why_no_patients
from engine.data.cohort import NO_CAUSAL_CLAIM
from engine.data.dataset import Schema
from engine.data.writers import Format
from engine.export.file import ExportedFile
from engine.export.labels import LOOK_THROUGH, birth_date_warning, verbatim_labels
from engine.figures.export_tables import clearance_card, export_table, following_table, labels_table
from engine.keys import derive_key
from engine.protection.request import MOST_CELLS, ExportRequest
from engine.study.cells import Cell
from engine.study.results import ExportResult
from pages.parts.results.cohort import pick_cohort
from pages.parts.results.outsider import pick_outsider
from pages.parts.results.rules import rules_editor, waived_rules
from pages.parts.shell import fields
from pages.parts.shell.hosting import is_demo
from pages.parts.shell.show import refusals
from pages.parts.shell.starting import demo_refuses, start
from pages.parts.shell.state import Slot
from pages.parts.shell.text import literal
from pages.parts.shell.typed import Numbers
from pages.parts.shell.view import drop

FORMATS = {
    Format.CSV: "CSV",
    Format.XLSX: "Excel",
    Format.PARQUET: "Parquet",
    Format.SPSS: "SPSS",
    Format.STATA: "Stata",
    Format.SAS: "SAS",
}


def export_form(view: Comparison) -> None:
    results, cells = view.results, exportable(view)
    if results.schema.patient:
        names = dict.fromkeys(r.cell.generator for r in results.cells if r.cell.is_generated)
        for why in filter(None, map(why_no_patients, names)):
            st.caption(f"Not offered: {why}")
    if not (cells or results.exports):
        return
    st.caption(
        "Rare values are smoothed, and rows that are impossible or match a patient are replaced. "
        "Then it is checked, and it can be downloaded only if no check fails."
    )
    labels(results.schema)
    if not cells:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell, rows = pick_table(view, cells)
        with st.popover("Cohort"), st.container(width=620):
            cohort = pick_cohort(view)
        with st.popover("Rules", width="content"), st.container(width=640):
            rules_editor(view, ())
        with st.popover("Outsider"), st.container(width=420):
            outsider = pick_outsider(view)
        pressed = st.button(
            "Make and check",
            type="primary",
            icon=":material/fact_check:",
            disabled=demo_refuses_export(view, cell, rows),
        )
    if pressed:
        request = ExportRequest(
            rows=rows,
            cohort=cohort,
            waived_rules=waived_rules(view),
            outsider=None if outsider == results.schema.outsider else outsider,
        )
        start(with_export(view, cell, request))


def demo_refuses_export(view: Comparison, cell: Cell, rows: int) -> bool:
    return demo_refuses(lambda: with_export(view, cell, ExportRequest(rows=rows)))


def exportable(view: Comparison) -> dict[str, Cell]:
    """List the run's generators by label, the best first."""
    ranked = [one.result for one in view.verdict.ranking] if view.verdict else []
    cells = {r.label: r.cell for r in (*ranked, *view.results.cells) if r.cell.is_generated}
    needs_patients = view.results.schema.patient
    return {k: c for k, c in cells.items() if not (needs_patients and why_no_patients(c.generator))}


def pick_table(view: Comparison, cells: dict[str, Cell]) -> tuple[Cell, int]:
    """Ask for a generator and a number of rows, by default as many as the user's table has."""
    results = view.results
    rows = results.train_rows + results.schema.is_split * results.test_rows
    table = view.run, view.number
    label = fields.select("Generator", cells, Slot("exported", table), width=240)
    allowed = Numbers(1, demo.MOST_ROWS if is_demo() else MOST_CELLS // len(results.schema.used))
    rows = min(rows, demo.MOST_ROWS) if is_demo() else rows
    return cells[label], fields.number(
        "Rows", Slot("exported_rows", table), rows, allowed, width=160
    )


def finished_exports(view: Comparison, exports: Sequence[ExportResult]) -> None:
    for made in reversed(exports):
        with st.container(border=True), refusals():
            _export(view, made)


def labels(schema: Schema) -> None:
    found = verbatim_labels(schema)
    with st.expander("What leaves word for word", any(found.values()), icon=":material/label:"):
        st.caption(LOOK_THROUGH)
        st.html(labels_table(found))
    if warning := birth_date_warning(schema):
        advice = "Leave it out in the review step if the recipient does not need it."
        st.warning(literal(f"{warning} {advice}"), icon=":material/warning:")


def _export(view: Comparison, made: ExportResult) -> None:
    protected, parts, cohort = made.protected, Parts(view.results, made), made.request.cohort
    key = derive_key(protected.cell.model_dump(mode="json"))
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"**{parts.rows:,} rows from {literal(protected.label)}**"
        changed = f" with {literal(cohort.in_words(view.results.schema))}" if cohort else ""
        st.markdown(title + changed, width="stretch")
        if st.button("Delete", icon=":material/delete:", type="tertiary", key=f"drop-{key}"):
            drop(view, *parts.tables)
    if parts.error:
        st.warning(literal(parts.error))
        return
    if parts.is_awaited:
        st.caption("Being made and checked…")
        return
    file_format = Slot(f"format-{key}").get(Format.CSV)
    stem = re.sub(r"\W+", "-", view.results.schema.name.rsplit(".", 1)[0]).strip("-")
    export = view.once(view.file, made, f"{stem}-synthetic.{file_format}", file_format)
    if export.support:
        st.html(view.once(following_table, export))
        st.caption(
            f"It rests on the equivalent of {export.support.patients:,.0f} real patients. The "
            f"middle column weights them to be this cohort. {NO_CAUSAL_CLAIM}"
        )
    if _is_own(view, file_format) and not Slot(f"own-{key}").get(True):
        export = view.once(_plain, export)
    st.html(clearance_card(export.clearance))
    with st.container(horizontal=True, vertical_alignment="center"):
        _downloads(view, export, key)
    st.html(export_table(view.results, export))
    st.caption(" ".join(export.what_was_done()))
    if export.clearance.passes:
        st.caption(f"Send the note with the table. SHA-256 `{export.sha256}`")


def _is_own(view: Comparison, file_format: Format) -> bool:
    origin = view.results.schema.origin
    return origin is not None and origin.format == file_format


def _plain(export: ExportedFile) -> ExportedFile:
    return replace(export, is_plain=True)


def _downloads(view: Comparison, export: ExportedFile, key: str) -> None:
    """Of a file that fails, only the report is offered."""
    files: dict[str, tuple[bytes | str | Callable[[], str], str]] = {}
    if export.clearance.passes:
        slot = Slot(f"format-{key}")
        fields.segments(
            "Format", FORMATS, slot, titles=FORMATS.__getitem__, label_visibility="collapsed"
        )
        if _is_own(view, export.format):
            fields.switch(
                "Spell it as my file",
                Slot(f"own-{key}"),
                True,
                help="With your file's separator, decimal mark, dates, units and missing codes.",
            )
        files["table"] = export.content, export.name
        files["note"] = export.note, f"{export.name}.note.txt"
    files["report"] = lambda: view.report(file=export), f"{export.name}.report.html"
    for label, (content, name) in files.items():
        st.download_button(
            f"Download {label}",
            content,
            name,
            key=f"{label}-{key}",
            on_click="ignore",
            icon=":material/download:",
            type="primary" if label == "table" else "secondary",
        )
