"""A slider that mislabels a trial's arms, with prediction and the hazard ratio following."""

import streamlit as st

from engine.api.teaching import swapped_arms
from engine.data.trial import HAZARD_RATIO
from engine.scores.correlation import PAIR_ERROR
from engine.scores.effects import EFFECTS
from pages.parts.shell import fields
from pages.parts.shell.state import linked

TITLE = "Swap a trial's arms"


def swap_arms() -> None:
    st.caption(
        f"In this simulated trial the treatment works: its true hazard ratio is {HAZARD_RATIO}. "
        "Give some patients the other arm's label, and see which score notices."
    )
    share = fields.slider("Patients with the wrong arm (%)", range(0, 101, 10), linked("swapped"))
    results = swapped_arms(share / 100)
    (swapped,) = results.cells
    (found,), utility = swapped.of(EFFECTS), results.utility
    real, made = (
        estimate.interval(is_ratio=True) if fit and (estimate := fit.estimates[found.lead]) else "–"
        for fit in (found.real, found.table)
    )
    first, second, third = st.columns([2, 2, 3])
    label = f"{utility.title} (real: {utility.text(results.real.mean(utility))})"
    first.metric(label, utility.text(swapped.mean(utility)), help=utility.meaning)
    second.metric(
        PAIR_ERROR.title, PAIR_ERROR.text(swapped.mean(PAIR_ERROR)), help=PAIR_ERROR.meaning
    )
    third.metric(
        f"Hazard ratio of the treatment (real: {real})",
        str(made),
        help="From a Cox regression, with its 95% interval. Under 1, the treatment helps.",
    )
