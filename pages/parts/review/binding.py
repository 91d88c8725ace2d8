"""Widgets that show the review's choices, which are the truth."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(key: str, value: object, change: Callable[[Any], None]) -> dict[str, Any]:
    """Give the arguments that make a widget show `value`, and pass each entry to `change`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}
