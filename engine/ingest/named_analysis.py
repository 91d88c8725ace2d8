"""The analysis that the user's choices name, checked against the table."""

from engine.data.analysis import Analysis
from engine.data.columns import find_name
from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.ingest.choices import Choices


def find_analysis(schema: Schema, choices: Choices) -> Analysis | None:
    if not choices.exposure:
        if choices.adjust:
            raise Refusal(
                "Columns to adjust for need an exposure, such as the treatment. Name one."
            )
        return None
    offered = [c.name for c in schema.used if c.name not in schema.needed_outcome().names]

    def spelt(name: str, role: str) -> str:
        if found := find_name(name, offered):
            return found
        raise Refusal(
            f"{role} must be a synthesised column other than the outcome and its follow-up time: "
            f"{', '.join(offered)}; got {name}."
        )

    exposure = spelt(choices.exposure, "The exposure")
    adjust = dict.fromkeys(spelt(name, "A column to adjust for") for name in choices.adjust)
    return Analysis(exposure=exposure, adjust=tuple(name for name in adjust if name != exposure))
