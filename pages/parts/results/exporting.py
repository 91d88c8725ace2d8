"""Asking for a protected table, and downloading it."""

import re
from collections.abc import Callable

import streamlit as st

from engine.api.additions import with_export
from engine.api.comparison import Comparison
from engine.data.dataset import Schema
from engine.data.writers import Format
from engine.export.file import ExportedFile
from engine.export.labels import LOOK_THROUGH, birth_date_warning, verbatim_labels
from engine.figures.export_tables import clearance_card, export_table, labels_table
from engine.keys import derive_key
from engine.protection.request import ExportRequest
from engine.study.results import ExportResult
from pages.parts.results.outsider import pick_outsider
from pages.parts.results.rules import rules_editor, waived_rules
from pages.parts.shell.hosting import workspace
from pages.parts.shell.show import refusals
from pages.parts.shell.starting import start
from pages.parts.shell.text import literal
from pages.parts.shell.view import drop

FORMATS = {Format.CSV: "CSV", Format.XLSX: "Excel", Format.PARQUET: "Parquet"}


def export_form(view: Comparison) -> None:
    results = view.results
    verdict = view.verdict
    ranked = [one.result for one in verdict.ranking] if verdict else []
    cells = {r.label: r.cell for r in (*ranked, *results.cells) if r.cell.is_generated}
    if not (cells or results.exports):
        return
    st.caption(
        "Rare values are smoothed, and rows that are impossible or match a patient are replaced. "
        "Then that very table is checked, and it can be downloaded only if no check fails."
    )
    _labels(results.schema)
    if not cells:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell = cells[st.selectbox("Generator", cells, width=240)]
        rows = st.number_input("Rows", 1, value=results.train_rows, width=160)
        with st.popover("Class shares", disabled=results.schema.outcome is None):
            shares = _shares(view)
        with st.popover("Rules", width="content"), st.container(width=640):
            rules_editor(view, ())
        with st.popover("Outsider"), st.container(width=420):
            outsider = pick_outsider(results.schema)
        pressed = st.button("Make and check", type="primary", icon=":material/fact_check:")
    if pressed:
        request = ExportRequest(
            rows=rows,
            class_shares=shares,
            waived_rules=waived_rules(view),
            outsider=None if outsider == results.schema.outsider else outsider,
        )
        start(with_export(view, cell, request))


def finished_exports(view: Comparison) -> None:
    for made in reversed(view.results.exports):
        with st.container(border=True), refusals():
            _export(view, made)


def _labels(schema: Schema) -> None:
    labels = verbatim_labels(schema)
    with st.expander("What leaves word for word", any(labels.values()), icon=":material/label:"):
        st.caption(LOOK_THROUGH)
        st.html(labels_table(labels))
    if warning := birth_date_warning(schema):
        advice = "Leave it out in the review step if the recipient does not need it."
        st.warning(literal(f"{warning} {advice}"), icon=":material/warning:")


def _shares(view: Comparison) -> dict[str, float] | None:
    outcome, real = view.results.schema.outcome, view.results.real.class_shares()
    if outcome is None or real is None or not st.toggle("Choose the shares myself"):
        return None
    return {
        level: st.number_input(
            f"{literal(level)} (%)", 0.0, 100.0, round(100 * float(share), 1), 5.0
        )
        for level, share in zip(outcome.classes, real[0], strict=True)
    }


def _export(view: Comparison, made: ExportResult) -> None:
    protected, untouched, request = made.protected, made.untouched, made.request
    key = derive_key(protected.cell.model_dump(mode="json"))
    with st.container(horizontal=True, vertical_alignment="center"):
        rows = request.rows or view.results.train_rows
        st.markdown(f"**{rows:,} rows from {literal(protected.label)}**", width="stretch")
        is_mine = workspace().run(view.run).is_mine
        if st.button(
            "Delete",
            icon=":material/delete:",
            type="tertiary",
            key=f"drop-{key}",
            disabled=not is_mine,
        ):
            drop(view, protected, untouched)
    if errors := protected.errors or untouched.errors:
        st.warning(literal(" ".join(errors.values())))
        return
    if protected.awaited or untouched.awaited or view.results.real.awaited:
        st.caption("Being made and checked…")
        return
    file_format = st.session_state.get(f"format-{key}", Format.CSV)
    stem = re.sub(r"\W+", "-", view.results.schema.name.rsplit(".", 1)[0]).strip("-")
    export = view.once(view.file, made, f"{stem}-synthetic.{file_format}", file_format)
    st.html(clearance_card(export.clearance))
    with st.container(horizontal=True, vertical_alignment="center"):
        _downloads(view, export, key)
    st.html(export_table(view.results, export))
    st.caption(" ".join(export.what_was_done()))
    if export.clearance.passes:
        st.caption(f"Send the note with the table. SHA-256 `{export.sha256}`")


def _downloads(view: Comparison, export: ExportedFile, key: str) -> None:
    """Of a file that fails, only the report is offered."""
    files: dict[str, tuple[bytes | str | Callable[[], str], str]] = {}
    if export.clearance.passes:
        st.segmented_control(
            "Format",
            FORMATS,
            default=Format.CSV,
            required=True,
            format_func=FORMATS.__getitem__,
            key=f"format-{key}",
            label_visibility="collapsed",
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
