"""Whether a generator copies its training rows, judged from its replicates' privacy scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.data.training_lean import ALARM_ERRORS, Lean
from engine.scores.privacy import Privacy

BOUND_ERRORS = 2.0
# Both are shares of what a plain copy of the training rows would score.
LEAN_THAT_MATTERS = 0.2
MUST_RULE_OUT = 0.15
MOST_CHANCE_MATCHES = 0.45
"""Fresh rows equal a unique training row at most 1/e of the time, whatever the table."""


class Copying(StrEnum):
    COPIES = "clearly copies"
    NO_SIGN = "no sign of copying"
    CANNOT_TELL = "cannot tell"


@dataclass(frozen=True)
class Judgement:
    copying: Copying
    sentence: str


def judge_copying(replicates: Sequence[Privacy]) -> Judgement:
    """Weigh two signals, each as a share of what a plain copy would score on this table.

    Near-copies catch rows handed back, with or without a little noise. The copying score catches
    a looser lean toward training rows; every fitted model has a little, so it must clearly pass a
    fifth. "No sign" needs evidence too: enough to rule out that 15% of the rows are copies.
    """
    scored = [scores for scores in replicates if scores.copying is not None]
    if not scored:
        return _without_test_rows(replicates)
    ceiling = float(np.mean([scores.copying_ceiling or 0 for scores in scored]))
    lean = _pool([(s.copying, s.copying_error, s.copying_split_error) for s in scored])
    near = _pool([(s.near_copies, s.near_copies_error, s.near_copies_split_error) for s in scored])
    leans = lean.bound(-ALARM_ERRORS) > 0

    if near.shows_copies(ceiling):
        return Judgement(
            Copying.COPIES,
            f"It copies: about {_percent(near.value, ceiling)} of its rows repeat a training row, "
            "exactly or nearly, beyond what chance explains.",
        )
    if lean.bound(-ALARM_ERRORS) > LEAN_THAT_MATTERS * ceiling > 0:
        return Judgement(
            Copying.COPIES,
            "Its rows sit clearly closer to the patients that it learned from than to others, "
            f"as much as if {_percent(lean.value, ceiling)} of them were copies.",
        )
    if max(near.value, 0) + BOUND_ERRORS * near.error >= MUST_RULE_OUT * ceiling:
        cause = "So many real rows are alike" if ceiling < 0.5 else "There are so few test rows"
        return Judgement(Copying.CANNOT_TELL, f"{cause} that copies cannot be told from chance.")
    if not leans and lean.value < LEAN_THAT_MATTERS * ceiling:
        return Judgement(Copying.NO_SIGN, "There is no sign that it copies training rows.")
    if lean.value < MUST_RULE_OUT * ceiling:
        return Judgement(
            Copying.NO_SIGN,
            "There is no sign that it copies training rows, though like most fitted models it "
            "leans slightly toward them.",
        )
    return Judgement(
        Copying.CANNOT_TELL,
        "It repeats few or no whole rows, but sits nearer to its training patients than to "
        "others. The test rows cannot tell whether that is enough to count as copying.",
    )


def _without_test_rows(replicates: Sequence[Privacy]) -> Judgement:
    matches = float(np.mean([scores.unique_matches for scores in replicates] or [0]))
    share = f"{matches:.0%} of its rows equal a training row that one patient alone has"
    if matches > MOST_CHANCE_MATCHES:
        return Judgement(Copying.COPIES, f"It copies: {share}.")
    unknown = "Copying cannot be judged without real rows that it never saw"
    return Judgement(
        Copying.CANNOT_TELL, f"{unknown}, but {share}." if matches >= 0.01 else f"{unknown}."
    )


def _pool(replicates: Sequence[tuple[float | None, ...]]) -> Lean:
    """The mean score. Replicates average away their sampling noise, but not the split's."""
    values, errors, split_errors = np.array(replicates, dtype=float).T
    shared = np.mean(split_errors**2)
    variance = shared + (np.mean(errors**2) - shared) / len(values)
    return Lean(float(values.mean()), float(np.sqrt(variance)))


def _percent(score: float, ceiling: float) -> str:
    return f"{min(score / ceiling, 1):.0%}"
