"""The review step's table of columns, and the editor for one of them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.api.review import (
    Described,
    Description,
    Overview,
    Review,
    Reviewed,
    levels_of,
    patients_of,
)
from engine.data.columns import CATEGORIES, PRIVATE, Kind
from pages.parts.shell import fields
from pages.parts.shell.state import Held, Slot, on_selection

KINDS = {
    Kind.CONTINUOUS: "Number",
    Kind.INTEGER: "Whole number",
    Kind.BINARY: "Two levels",
    Kind.ORDINAL: "Ordered levels",
    Kind.NOMINAL: "Unordered levels",
    Kind.DATE: "Date",
    Kind.IDENTIFIER: "Identifier",
    Kind.TEXT: "Free text",
    Kind.CONSTANT: "Constant",
    Kind.EMPTY: "Empty",
}
EDITED = Slot("table_column")
ROW_HEIGHT = 30
MOST_VISIBLE_ROWS = 11


def column_table(description: Description, columns: list[Overview]) -> None:
    def edit(selection: Any) -> None:
        for row, _ in selection.cells:
            EDITED.put(columns[row].name)

    # A data frame shows its cells as plain text, so users' text needs no escaping here.
    st.dataframe(
        {
            "Column": [column.name for column in columns],
            "Kind": [KINDS[column.kind] for column in columns],
            "Gaps": [f"{column.missing:,}" if column.missing else "" for column in columns],
            "Shape": [list(column.bars) for column in columns],
            "Values": [" · ".join(filter(None, (c.role.capitalize(), c.values))) for c in columns],
        },
        column_config={
            "Column": st.column_config.TextColumn(width=135),
            "Kind": st.column_config.TextColumn(width=120),
            "Gaps": st.column_config.TextColumn(width=55, alignment="right"),
            "Shape": st.column_config.BarChartColumn(width=85, y_min=0),
            "Values": st.column_config.TextColumn(width=225),
        },
        hide_index=True,
        height=ROW_HEIGHT * min(len(columns), MOST_VISIBLE_ROWS) + 38,
        row_height=ROW_HEIGHT,
        key="table_columns",
        on_select=on_selection("table_columns", edit),
        selection_mode="single-cell",
    )
    used = sum(column.used for column in columns)
    aside = f", {len(columns) - used} set aside" if used < len(columns) else ""
    st.caption(
        f"{description.rows:,} rows of {patients_of(description)}. {used} columns modelled{aside}. "
        "Click one to correct it."
    )


def column_editor(review: Review, found: Reviewed) -> None:
    """Draw it even without a description, so that a refused choice can be taken back."""
    with st.container(border=True):
        name = fields.select("Column to correct", found.names, EDITED)
        described = found.description.find(name, "The column") if found.description else None
        choice = review.column(name)
        kind = described.column.kind if described else choice.kind
        held = Held(
            "table_kind", kind, lambda new: review.choose_for(name, kind=new, levels=()), name
        )
        fields.select("Kind", KINDS, held, None, titles=KINDS.__getitem__)
        if described and kind not in PRIVATE:
            _values(review, described)
        fields.tick(
            "Leave out",
            _held(review, name, "left_out", choice.left_out),
            help="It is not modelled, scored or exported.",
        )
        schema = found.schema
        if schema and schema.target not in (None, name) and schema.column(name).used:
            held = _held(review, name, "predictor", schema.column(name).predictor)
            fields.tick("Use to predict the target", held)


def _values(review: Review, described: Described) -> None:
    name, kind = described.column.name, described.column.kind
    levels = levels_of(described)
    if kind is Kind.ORDINAL and levels:
        fields.several(
            "Order of levels, lowest first",
            levels,
            _held(review, name, "levels", review.column(name).levels, tuple),
            placeholder=" < ".join(levels),
            help="Pick the levels in order. Those that you do not pick follow.",
        )
    codes = list(described.column.missing_codes)
    fields.several(
        "Values that mean missing",
        dict.fromkeys(codes + levels),
        _held(review, name, "missing", codes, tuple),
        accept_new_options=True,
        placeholder="Such as 0, 99 or -7",
    )
    is_level = described.choice.na_is_level
    if is_level or (kind in CATEGORIES and described.gaps):
        fields.tick("NA is a level, not a gap", _held(review, name, "na_is_level", is_level))


def _held(review: Review, column: str, choice: str, value: object, kind: Callable = bool) -> Held:
    def put(entered: object) -> None:
        review.choose_for(column, **{choice: kind(entered)})

    return Held(f"table_{choice}", value, put, column)
