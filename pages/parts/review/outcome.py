"""The review step's choice of the outcome, and of the analysis that the user will publish."""

from contextlib import suppress

import streamlit as st

from engine.api.review import Described, Description, Review, Reviewed, levels_of
from engine.data.columns import MODELLED, NUMBERS, Kind
from engine.errors import Refusal
from pages.parts.shell import fields
from pages.parts.shell.state import Held
from pages.parts.shell.text import literal


def outcome_pickers(review: Review, found: Reviewed, description: Description) -> None:
    names, target = _names(description, MODELLED - {Kind.DATE}), _target(found, description)
    name = target.column.name if target else None
    fields.select(
        "Target",
        names,
        Held("table_target", name, lambda name: review.choose_outcome(target=name)),
        is_optional=True,
        placeholder="Choose the outcome to predict",
        help="A diagnosis, a measurement, or whether an event happened. Without one, nothing is "
        "predicted and no effect is compared.",
        width=250,
    )
    if target and target.can_be_cut:
        threshold = found.choices.threshold
        fields.any_number(
            "Threshold",
            Held(
                "table_threshold", threshold, lambda at: review.choose(threshold=at, positive=None)
            ),
            placeholder="None",
            help="Cuts the target in two: the values below this, and the rest. Without one, a "
            "measurement is predicted as it is.",
            width=170,
        )
    outcome = found.schema and found.schema.outcome
    positive = outcome.positive if outcome else None
    if target and (positive or found.choices.time):
        fields.select(
            "Event" if found.choices.time else "Positive class",
            outcome.classes if outcome else levels_of(target),
            Held("table_positive", positive, lambda level: review.choose(positive=level)),
            is_optional=True,
            help="The class that counts as the event.",
            width=160,
        )


def analysis_pickers(review: Review, found: Reviewed, description: Description) -> None:
    """Draw them also for a table that was refused, so that a choice can be taken back."""
    choices, target = found.choices, _target(found, description)
    if target is None:
        return
    others = [name for name in _names(description, MODELLED) if name != target.column.name]
    times = [name for name in _names(description, NUMBERS) if name in others]
    others = [name for name in others if name != choices.time]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if target.column.is_category or choices.time:
            fields.select(
                "Follow-up time",
                times,
                Held("table_time", choices.time, lambda name: review.choose_outcome(time=name)),
                is_optional=True,
                placeholder="None",
                help="How long each patient was followed, until the event or the last contact.",
                width=250,
            )
        fields.select(
            "Exposure",
            others,
            Held(
                "table_exposure",
                choices.exposure,
                lambda name: review.choose(exposure=name, adjust=choices.adjust if name else ()),
            ),
            is_optional=True,
            placeholder="Optional: treatment or risk factor",
            help="The effect that you will report. The verdict then checks that it is kept.",
            width=280,
        )
        if choices.exposure:
            fields.several(
                "Adjusted for",
                [name for name in others if name != choices.exposure],
                Held("table_adjust", choices.adjust, lambda new: review.choose(adjust=tuple(new))),
            )
    proposed = [c.name for c in found.schema.used if c.is_follow_up] if found.schema else []
    if proposed and not choices.time:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{literal(proposed[0])}** seems to be the follow-up time, so it is no "
                "predictor. With it, you get survival curves and hazard ratios."
            )
            chosen = {"time": proposed[0]}
            st.button("Use it as the follow-up time", on_click=review.choose_outcome, kwargs=chosen)


def _names(description: Description, kinds: frozenset[Kind]) -> list[str]:
    columns = (one.column for one in description.columns if not one.set_aside)
    return [column.name for column in columns if column.kind in kinds]


def _target(found: Reviewed, description: Description) -> Described | None:
    with suppress(Refusal):
        return (
            description.find(found.choices.target, "The target") if found.choices.target else None
        )
    return None
