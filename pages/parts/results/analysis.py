"""The pickers of the analysis that Conclusions shows."""

from contextlib import suppress

from engine.api.comparison import Comparison
from engine.data.analysis import Analysis
from engine.errors import Refusal
from pages.parts.shell import fields
from pages.parts.shell.view import about_table


def pick_event(view: Comparison) -> str | None:
    """Offer the classes of a target that has many."""
    outcome = view.results.schema.outcome
    if not (outcome and outcome.is_classified and len(outcome.classes) > 2):
        return None
    usual = outcome.against_rest(view.dataset.whole().train).positive
    slot = about_table(view, "outcome")
    return fields.select("Outcome, against the rest", outcome.classes, slot, usual, width=220)


def usual_analysis(view: Comparison, event: str | None) -> Analysis:
    """Give the run's analysis, or an empty one where no default can be fitted."""
    with suppress(Refusal):
        return view.analysis(event)
    return Analysis()


def pick_analysis(view: Comparison, event: str | None) -> Analysis | None:
    schema, usual = view.results.schema, usual_analysis(view, event)
    names = [c.name for c in schema.used if c.name not in schema.needed_outcome().names]
    exposure = fields.select(
        "Exposure", names, about_table(view, "exposure"), usual.exposure or None, width=220
    )
    adjust = fields.several("Adjusted for", names, about_table(view, "adjust"), usual.adjust)
    if exposure is None:
        return None
    return Analysis(exposure=exposure, adjust=tuple(name for name in adjust if name != exposure))
