"""A column's kind, its precision and the order of its levels, from its values."""

import re
from collections.abc import Sequence

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, Kind
from engine.data.numeric import MOST_VECTORISED_DECIMALS, Floats
from engine.ingest.readers.spelling import fold
from engine.ingest.readers.values import Form, Values

MOST_STEPS = 10
MOST_DECIMALS = 15
NO = frozenset({"0", "no", "n", "false", "none", "negative", "nein", "non", "unchecked"})
SCALES = (
    ("none", "no", "absent", "normal", "minimal", "mild", "moderate", "severe", "very severe"),
    ("none", "very low", "low", "normal", "medium", "moderate", "high", "very high"),
    ("never", "rarely", "sometimes", "often", "very often", "always"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
    ("0", "i", "ii", "iii", "iv", "v"),
    ("stage 0", "stage i", "stage ii", "stage iii", "stage iv"),
    ("-", "+/-", "+", "++", "+++", "++++"),
)  # fmt: skip


def find_kind(values: Values) -> Kind:
    distinct = values.distinct
    if len(values.given) < FEWEST_PATIENTS:
        return Kind.EMPTY
    if len(distinct) == 1:
        return Kind.BINARY if is_tick_box(values) else Kind.CONSTANT
    if values.form is Form.DATE:
        return Kind.DATE
    if len(distinct) == 2:
        return Kind.BINARY
    if values.form is Form.LABEL:
        few = len(distinct) <= MOST_STEPS
        return Kind.ORDINAL if few and _scale(values.spelled(distinct)) else Kind.NOMINAL
    if not values.whole or max(-distinct[0], distinct[-1]) > 2**53:
        return Kind.CONTINUOUS
    steps = len(distinct) <= 5 or (len(distinct) <= MOST_STEPS and np.ptp(distinct) <= MOST_STEPS)
    # In a short column every value is rare, and pooling would leave little of a scale.
    common = len(values.given) >= 2 * FEWEST_PATIENTS * len(distinct)
    return Kind.ORDINAL if steps and (common or np.ptp(distinct) < 5) else Kind.INTEGER


def is_tick_box(values: Values) -> bool:
    """Tell whether the column holds one mark or nothing, so that its empty cells mean "no"."""
    if len(values.distinct) != 1 or len(values.numbers) - len(values.given) < FEWEST_PATIENTS:
        return False
    mark = fold(values.spelled(values.distinct)[0])
    return mark not in NO if values.form is Form.LABEL else mark == "1"


def find_decimals(distinct: Floats) -> int | None:
    """Find the fewest decimals that lose nothing but the noise of arithmetic (0.1 + 0.2)."""
    some = distinct[:: len(distinct) // 1000 + 1]
    for decimals in range(MOST_VECTORISED_DECIMALS + 1):
        if all(
            (np.abs(np.round(part, decimals) - part) <= 1e-15 * np.abs(part)).all()
            for part in (some, distinct)
        ):
            return decimals
    for decimals in range(MOST_VECTORISED_DECIMALS + 1, MOST_DECIMALS + 1):
        if all(round(x, decimals) == x for part in (some, distinct) for x in part.tolist()):
            return decimals
    return None


def level_order(labels: Sequence[str], given: Sequence[str]) -> list[int]:
    """Order labels as `given`, or along a known scale; the others after them, 2 before 10."""
    ranks = {fold(label): rank for rank, label in enumerate(given or _scale(labels))}

    def place(index: int) -> tuple[int, list[str | float], str]:
        parts = re.split(r"(^-\d+\.?\d*|\d+\.?\d*)", labels[index].lower())
        natural = [float(part) if odd % 2 else part for odd, part in enumerate(parts)]
        return ranks.get(fold(labels[index]), len(ranks)), natural, labels[index]

    return sorted(range(len(labels)), key=place)


def _scale(labels: Sequence[str]) -> Sequence[str]:
    folded = set(map(fold, labels))
    return next((scale for scale in SCALES if folded <= set(scale)), ())
