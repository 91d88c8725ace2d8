"""The pickers of the analysis that Conclusions shows."""

from contextlib import suppress

import streamlit as st

from engine.api.comparison import Comparison
from engine.data.analysis import Analysis
from engine.errors import Refusal


def pick_event(view: Comparison) -> str | None:
    """Offer the classes of a target that has many."""
    outcome = view.results.schema.outcome
    if not (outcome and outcome.is_classified and len(outcome.classes) > 2):
        return None
    usual = outcome.against_rest(view.dataset.whole().train).positive_code
    label = "Outcome, against the rest"
    return st.selectbox(
        label, outcome.classes, usual, key="outcome", bind="query-params", width=220
    )


def usual_analysis(view: Comparison, event: str | None) -> Analysis:
    """Give the run's analysis, or an empty one where no default can be fitted."""
    with suppress(Refusal):
        return view.analysis(event)
    return Analysis()


def pick_analysis(view: Comparison, event: str | None) -> Analysis | None:
    schema, usual = view.results.schema, usual_analysis(view, event)
    names = [c.name for c in schema.used if c.name not in schema.needed_outcome().names]
    first = names.index(usual.exposure) if usual.exposure else None
    exposure = st.selectbox(
        "Exposure", names, first, key="exposure", bind="query-params", width=220
    )
    adjust = st.multiselect("Adjusted for", names, usual.adjust, key="adjust", bind="query-params")
    if exposure is None:
        return None
    return Analysis(exposure=exposure, adjust=tuple(name for name in adjust if name != exposure))
