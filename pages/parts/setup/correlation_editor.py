"""Changing a simulation's correlations, one pair at a time."""

import numpy as np
import streamlit as st

from engine.data.numeric import Floats
from engine.data.simulation import Simulation, is_valid, nearest_valid
from pages.parts.shell import fields
from pages.parts.shell.state import Slot, screen
from pages.parts.shell.typed import Numbers

MOST_EDITABLE = 20
CORRELATION = Numbers(-1, 1, is_whole=False)


def edit_correlations(simulation: Simulation) -> Simulation | None:
    """Draw the editor. While no table could have the edits, give None and offer the nearest."""
    start, matrix = simulation.correlations(), draft(simulation)
    names = simulation.feature_names
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = fields.select("Correlation of", names, Slot("first"), width=105)
        others = [name for name in names if name != first]
        second = fields.select("with", others, Slot("second"), width=90)
        row, column = names.index(first), names.index(second)
        slot = Slot("correlation", (start.tobytes(), frozenset((first, second))))
        value = round(float(matrix[row, column]), 2)
        fields.number("Value", slot, value, CORRELATION, width=135)
    # An untouched field shows two decimals of a longer number, which stays as it is.
    if slot.get() is not None:
        entered = CORRELATION.one_or(slot.get(), matrix[row, column])
        matrix[row, column] = matrix[column, row] = entered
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
        if buttons.button("Use the nearest valid matrix", type="primary"):
            _reset(matrix, nearest)
    if buttons.button("Undo all edits"):
        _reset(matrix, start)
    edited = simulation.model_copy(update={"matrix": tuple(map(tuple, matrix.tolist()))})
    return edited if is_possible else None


def draft(simulation: Simulation) -> Floats:
    """Give the matrix as edited so far. Edits belong to the correlations that they started from."""
    start = simulation.correlations()
    return screen().chosen.setdefault(Slot("draft", start.tobytes()), start)


def _reset(matrix: Floats, to: Floats) -> None:
    screen().forget(lambda slot: slot.name == "correlation")
    matrix[:] = to
    st.rerun()
