"""Changing a simulation's correlations, one pair at a time."""

import numpy as np
import streamlit as st

from engine.data.numeric import Floats
from engine.data.simulation import Simulation, is_valid, nearest_valid

MOST_EDITABLE = 20


def edit_correlations(simulation: Simulation) -> Simulation | None:
    """Draw the editor. While no table could have the edits, give None and offer the nearest."""
    start, matrix = simulation.correlations(), draft(simulation)
    names = simulation.feature_names
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = st.selectbox("Correlation of", names, width=105)
        second = st.selectbox("with", [name for name in names if name != first], width=90)
        row, column = names.index(first), names.index(second)

        # A new key gives the field a new value. Assigning one would overwrite what is being typed.
        resets = st.session_state.get("resets", 0)
        key = f"correlation-{hash(start.tobytes())}-{resets}-{first}-{second}"
        value = round(float(matrix[row, column]), 2)
        entered = st.number_input("Value", -1.0, 1.0, value, 0.05, key=key, width=135)
    if round(entered, 2) != value:
        matrix[row, column] = matrix[column, row] = round(entered, 2)
    if np.array_equal(matrix, start):
        return simulation
    is_possible = is_valid(matrix)
    notice, buttons = st.container(), st.container(horizontal=True)
    if not is_possible:
        nearest = nearest_valid(matrix)
        notice.warning(
            "No table can have these correlations together. The nearest matrix that is possible "
            f"has {nearest[row, column]:.2f} here, and moves none by more than "
            f"{np.abs(nearest - matrix).max():.2f}.",
            icon=":material/info:",
        )
        buttons.button(
            "Use the nearest valid matrix",
            type="primary",
            on_click=_reset,
            args=(matrix, nearest),
        )
    buttons.button("Undo all edits", on_click=_reset, args=(matrix, start))
    edited = simulation.model_copy(update={"matrix": tuple(map(tuple, matrix.tolist()))})
    return edited if is_possible else None


def draft(simulation: Simulation) -> Floats:
    """Give the matrix as edited so far. Edits belong to the correlations that they started from."""
    start = simulation.correlations()
    drafts: dict[bytes, Floats] = st.session_state.setdefault("drafts", {})
    return drafts.setdefault(start.tobytes(), start)


def _reset(matrix: Floats, to: Floats) -> None:
    matrix[:] = to
    st.session_state["resets"] = st.session_state.get("resets", 0) + 1
