"""Setting any column's shares or mean."""

import streamlit as st

from engine.api.comparison import Comparison
from engine.data.cohort import Cohort
from engine.data.columns import NUMBERS
from pages.parts.shell import fields
from pages.parts.shell.state import Slot
from pages.parts.shell.typed import Numbers

MEAN, SHARE = Numbers(is_whole=False), Numbers(0, 100, is_whole=False)
HOW = (
    "Fill in what should differ. Levels that you leave empty divide the rest in proportion, and "
    "the other columns follow."
)


def pick_cohort(view: Comparison) -> Cohort | None:
    """Ask what should differ from the real patients. None while nothing is filled in."""
    columns = {c.name: c for c in view.results.schema.used if c.is_category or c.kind in NUMBERS}
    table = view.results.dataset
    names = fields.several(
        "Columns to set", columns, Slot("cohort", table), placeholder="Such as age or sex"
    )
    if not names:
        return None
    st.caption(HOW)
    real, shares = view.once(view.dataset.whole).train, {}
    means: dict[str, float] = {}
    for name in names:
        with st.container(horizontal=True):
            if not columns[name].is_category:
                mean = _field(f"Mean of {name}", f"{real[name].mean():.4g}", table, MEAN)
                means |= {} if mean is None else {name: mean}
                continue
            typed = {
                str(level): _field(f"{name} = {level} (%)", f"{now:.1%}", table, SHARE)
                for level, now in real[name].value_counts(normalize=True, sort=False).items()
            }
            if asked := {level: v / 100 for level, v in typed.items() if v is not None}:
                shares[name] = asked
    return Cohort(shares=shares, means=means) if shares or means else None


def _field(label: str, now: str, table: str, allowed: Numbers) -> float | None:
    slot = Slot(f"cohort {label}", table)
    return fields.number(
        label, slot, None, allowed, has_users_text=True, placeholder=f"now {now}", width=190
    )
