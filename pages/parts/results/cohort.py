"""Setting any column's shares or mean."""

import streamlit as st

from engine.api.comparison import Comparison
from engine.data.cohort import Cohort
from engine.data.columns import NUMBERS
from pages.parts.shell.text import literal

HOW = (
    "Fill in what should differ. Levels that you leave empty divide the rest in proportion, and "
    "the other columns follow."
)


def pick_cohort(view: Comparison) -> Cohort | None:
    """Ask what should differ from the real patients. None while nothing is filled in."""
    columns = {c.name: c for c in view.results.schema.used if c.is_category or c.kind in NUMBERS}
    key = f"cohort-{view.results.dataset}"
    names = st.multiselect("Columns to set", columns, key=key, placeholder="Such as age or sex")
    if not names:
        return None
    st.caption(HOW)
    real, shares = view.once(view.dataset.whole).train, {}
    means: dict[str, float] = {}
    for name in names:
        with st.container(horizontal=True):
            if not columns[name].is_category:
                mean = _field(f"Mean of {name}", f"{real[name].mean():.4g}", f"{key}-{name!r}")
                means |= {} if mean is None else {name: mean}
                continue
            typed = {
                str(level): _field(f"{name} = {level} (%)", f"{now:.1%}", f"{key}-{name, level}", 0)
                for level, now in real[name].value_counts(normalize=True, sort=False).items()
            }
            if asked := {level: v / 100 for level, v in typed.items() if v is not None}:
                shares[name] = asked
    return Cohort(shares=shares, means=means) if shares or means else None


def _field(label: str, now: str, key: str, least: float | None = None) -> float | None:
    return st.number_input(
        literal(label),
        None if least is None else float(least),
        value=None,
        step=1.0,
        format="%g",
        placeholder=f"now {now}",
        key=key,
        width=190,
    )
