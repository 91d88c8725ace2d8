"""Whether a generator copies its training rows, judged from its replicates' privacy scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.metrics.privacy import PrivacyScores

ALARM_ERRORS = 2.5
"""One-sided, about 0.6% false alarms for each of the two signals."""
BOUND_ERRORS = 2.0
# The three below are shares of what a plain copy of the training rows would score.
NEAR_COPIES_THAT_MATTER = 0.03
LEAN_THAT_MATTERS = 0.1
MUST_RULE_OUT = 0.15


class Copying(StrEnum):
    COPIES = "clearly copies"
    NO_SIGN = "no sign of copying"
    CANNOT_TELL = "cannot tell"


@dataclass(frozen=True)
class Judgement:
    copying: Copying
    sentence: str


@dataclass(frozen=True)
class _Estimate:
    value: float
    error: float

    def bound(self, errors: float) -> float:
        return self.value + errors * self.error


def judge_copying(replicates: Sequence[PrivacyScores]) -> Judgement:
    """Weigh two signals, each as a share of what a plain copy would score on this table.

    Near-copies catch rows handed back, with or without a little noise. The copying score catches
    a looser lean toward training rows; every fitted model has a little, so it must clearly pass a
    tenth. "No sign" needs evidence too: enough to rule out that 15% of the rows are copies.
    """
    scored = [scores for scores in replicates if scores.copying is not None]
    if not scored:
        return Judgement(
            Copying.CANNOT_TELL, "Copying cannot be judged without real rows that it never saw."
        )
    ceiling = float(np.mean([scores.copying_ceiling or 0 for scores in scored]))
    lean = _pool([(s.copying, s.copying_error, s.copying_split_error) for s in scored])
    near = _pool([(s.near_copies, s.near_copies_error, s.near_copies_split_error) for s in scored])
    leans = lean.bound(-ALARM_ERRORS) > 0

    if near.bound(-ALARM_ERRORS) > 0 and near.value >= NEAR_COPIES_THAT_MATTER * ceiling > 0:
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
    if near.bound(BOUND_ERRORS) >= MUST_RULE_OUT * ceiling or near.error > MUST_RULE_OUT * ceiling:
        cause = "So many real rows are alike" if ceiling < 0.5 else "There are so few test rows"
        return Judgement(Copying.CANNOT_TELL, f"{cause} that copies cannot be told from chance.")
    if leans and lean.value > LEAN_THAT_MATTERS * ceiling:
        return Judgement(
            Copying.CANNOT_TELL,
            "It hands back few or no whole rows, but its rows lean toward the patients that it "
            "learned from, and the test rows cannot tell whether by enough to matter.",
        )
    remark = " Its rows lean slightly toward them, as fitted models' do." if leans else ""
    return Judgement(Copying.NO_SIGN, f"There is no sign that it copies training rows.{remark}")


def _pool(replicates: Sequence[tuple[float | None, ...]]) -> _Estimate:
    """The mean score. Replicates average away their sampling noise, but not the split's."""
    values, errors, split_errors = np.array(replicates, dtype=float).T
    shared = np.mean(split_errors**2)
    variance = shared + (np.mean(errors**2) - shared) / len(values)
    return _Estimate(float(values.mean()), float(np.sqrt(variance)))


def _percent(score: float, ceiling: float) -> str:
    return f"{min(score / ceiling, 1):.0%}"
