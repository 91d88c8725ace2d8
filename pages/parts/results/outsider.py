"""Naming what an outsider knows of a patient, and what they must not learn."""

import streamlit as st

from engine.data.dataset import Schema
from engine.data.outsider import Outsider


def pick_outsider(schema: Schema) -> Outsider:
    """Ask what an outsider knows. The address holds it, so the checks and the export share it."""
    names = [column.name for column in schema.used]
    known, sensitive = (
        st.multiselect(label, names, usual, key=key, bind="query-params", placeholder="Any")
        for label, usual, key in (
            ("Columns an outsider could know", schema.outsider.known, "known"),
            ("Sensitive columns", schema.outsider.sensitive, "sensitive"),
        )
    )
    return Outsider(known=tuple(known), sensitive=tuple(sensitive)).among(names)
