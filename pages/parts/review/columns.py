"""The review step's table of columns, and the editor for one of them."""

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
from pages.parts.review.binding import bound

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
EDITED = "table_column"
ROW_HEIGHT = 30
MOST_VISIBLE_ROWS = 11


def column_table(description: Description, columns: list[Overview]) -> None:
    def edit_selected() -> None:
        for row, _ in st.session_state["table_columns"].selection.cells:
            st.session_state[EDITED] = columns[row].name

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
        on_select=edit_selected,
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
        name = st.selectbox("Column to correct", found.names, key=EDITED)
        described = found.description.find(name, "The column") if found.description else None
        choice = review.column(name)
        kind = described.column.kind if described else choice.kind
        st.selectbox(
            "Kind",
            list(KINDS),
            format_func=KINDS.__getitem__,
            **bound("table_kind", kind, lambda kind: review.choose_for(name, kind=kind, levels=())),
        )
        if described and kind not in PRIVATE:
            _values(review, described)
        st.checkbox(
            "Leave out",
            help="It is not modelled, scored or exported.",
            **bound(
                "table_left_out", choice.left_out, lambda on: review.choose_for(name, left_out=on)
            ),
        )
        schema = found.schema
        if schema and schema.target not in (None, name) and schema.column(name).used:
            st.checkbox(
                "Use to predict the target",
                **bound(
                    "table_predictor",
                    schema.column(name).predictor,
                    lambda on: review.choose_for(name, predictor=on),
                ),
            )


def _values(review: Review, described: Described) -> None:
    name, kind = described.column.name, described.column.kind
    levels = levels_of(described)
    if kind is Kind.ORDINAL and levels:
        chosen = [level for level in review.column(name).levels if level in levels]
        st.multiselect(
            "Order of levels, lowest first",
            levels,
            placeholder=" < ".join(levels),
            help="Pick the levels in order. Those that you do not pick follow.",
            **bound(
                "table_levels", chosen, lambda order: review.choose_for(name, levels=tuple(order))
            ),
        )
    codes = list(described.column.missing_codes)
    st.multiselect(
        "Values that mean missing",
        list(dict.fromkeys(codes + levels)),
        accept_new_options=True,
        placeholder="Such as 0, 99 or -7",
        **bound(
            "table_missing", codes, lambda codes: review.choose_for(name, missing=tuple(codes))
        ),
    )
    is_level = described.choice.na_is_level
    if is_level or (kind in CATEGORIES and described.gaps):
        st.checkbox(
            "NA is a level, not a gap",
            **bound("table_na", is_level, lambda on: review.choose_for(name, na_is_level=on)),
        )
