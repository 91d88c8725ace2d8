"""How many of a table's rows break a rule that every real row obeys."""

from functools import lru_cache

from engine.data.numeric import design_width
from engine.rules.definition import Rule
from engine.rules.discovery import broken, find_rules
from engine.scores.family import LOWER, Family, Score, Scores, Scoring

IMPOSSIBLE_ROWS = Score(
    "impossible_rows",
    "Impossible rows",
    "The share of rows that break a rule which every real row obeys.",
    LOWER,
    ".1%",
    0,
)


class Breaches(Scores):
    impossible_rows: float | None = None
    rates: dict[str, float] = {}
    """The share of rows that break each rule, by its key."""
    rules: tuple[Rule, ...] = ()
    """Kept with the training rows' result."""


_rules_of = lru_cache(maxsize=2)(find_rules)


def _compute(scoring: Scoring) -> Breaches:
    rules = _rules_of(scoring.dataset)
    if scoring.is_real:
        return Breaches(rules=rules)
    breaks = broken(rules, scoring.table, scoring.dataset.schema)
    rates = dict(zip((rule.key for rule in rules), breaks.mean(axis=0), strict=True))
    return Breaches(impossible_rows=breaks.any(axis=1).mean(), rates=rates)


RULES = Family(
    name="rules",
    result=Breaches,
    compute=_compute,
    scores=(IMPOSSIBLE_ROWS,),
    seconds=lambda rows, width: rows * 1e-7,
    width=lambda schema: design_width(schema.used),
    real_seconds=lambda rows, width: width * (6e-4 + rows * (3e-8 + width * 5e-11)),
    needs_unseen_rows=False,
)
