"""The privacy checks: a table's privacy scores, each turned into a pass or a fail in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy.special import ndtri

from engine.data.columns import FEWEST_PATIENTS
from engine.scores.privacy import Privacy
from engine.verdict.copying import Copying, judge_copying

MEMBERSHIP_LIMIT = 0.6
MEMBERSHIP_TO_RULE_OUT = 0.7
ERRORS = 2.0
FALSE_ALARMS = 0.01
GAIN_THAT_MATTERS = 0.05
GAIN_TO_RULE_OUT = 0.2


class Mark(StrEnum):
    PASS = "pass"
    CANNOT_TELL = "cannot tell"
    WARNING = "warning"
    FAIL = "fail"


@dataclass(frozen=True)
class Check:
    title: str
    mark: Mark
    sentence: str


@dataclass(frozen=True)
class Checks:
    """Only the first two can fail, and a table that fails may not leave."""

    copying: Check
    membership: Check
    inference: Check
    known_matches: Check | None

    @property
    def all(self) -> list[Check]:
        checks = self.copying, self.membership, self.inference, self.known_matches
        return [check for check in checks if check]

    def marked(self, *marks: Mark) -> list[Check]:
        return [check for check in self.all if check.mark in marks]

    @property
    def doubts(self) -> list[Check]:
        """List those that could have failed, but for which there was too little evidence."""
        return [one for one in (self.copying, self.membership) if one.mark is Mark.CANNOT_TELL]


def check_privacy(replicates: Sequence[Privacy], test_patients: int) -> Checks:
    """Judge the replicates together. They share their test rows, and with them most noise."""
    judged = judge_copying(replicates)
    mark = {Copying.COPIES: Mark.FAIL, Copying.NO_SIGN: Mark.PASS}.get(judged.copying)
    tested = replicates if test_patients >= FEWEST_PATIENTS else ()
    return Checks(
        Check("Copying", mark or Mark.CANNOT_TELL, judged.sentence),
        Check("Membership", *_membership(tested)),
        Check("Sensitive columns", *_inference(tested)),
        _known_matches(replicates, test_patients),
    )


def with_whole_patients(rows: Checks, patients: Checks) -> Checks:
    """Let the checks on whole patients overrule those on single visits, where they are worse."""

    def told(check: Check) -> Check:
        return replace(check, sentence=f"Taking each patient's visits as one row: {check.sentence}")

    ranks = list(Mark).index
    if patients.copying.mark is Mark.FAIL and rows.copying.mark is not Mark.FAIL:
        rows = replace(rows, copying=told(patients.copying))
    if ranks(patients.membership.mark) > ranks(rows.membership.mark):
        rows = replace(rows, membership=told(patients.membership))
    return rows


def _membership(replicates: Sequence[Privacy]) -> tuple[Mark, str]:
    scored = [scores for scores in replicates if scores.membership_auc is not None]
    if not scored:
        return Mark.CANNOT_TELL, "Membership cannot be tested without enough unseen patients."
    auc, error = np.array([(s.membership_auc, s.membership_error) for s in scored], float).mean(0)
    attacks = [scores.membership_attack for scores in scored]
    attack, reach = max(attacks, key=attacks.count), ERRORS * error
    figure = f"{auc:.2f} ± {reach:.2f}, where 0.50 is a coin toss and the limit is 0.60"
    if auc - reach > MEMBERSHIP_LIMIT:
        how = f", from {attack}" if attack else ""
        return Mark.FAIL, f"An outsider could tell who was in the real table{how} ({figure})."
    if attack is None:
        return Mark.CANNOT_TELL, "It was scored without the test for tracing. Run it again."
    if auc > MEMBERSHIP_LIMIT or auc + reach > MEMBERSHIP_TO_RULE_OUT:
        return Mark.CANNOT_TELL, (
            "The test patients are too few to settle whether an outsider could tell who was in "
            f"the real table ({figure})."
        )
    return Mark.PASS, f"Guesses at who was in the real table stay within the limit ({figure})."


def _inference(replicates: Sequence[Privacy]) -> tuple[Mark, str]:
    found = [scores.inference for scores in replicates if scores.inference]
    if not found:
        return Mark.CANNOT_TELL, "Guessing a column was not tested on enough unseen patients."
    one = sorted(found, key=lambda each: each.gain / each.error)[len(found) // 2]
    figure = f"{one.members:.2f} against {one.others:.2f}, where 0.50 is a coin toss"
    if one.gain > max(-ndtri(FALSE_ALARMS / one.tried) * one.error, GAIN_THAT_MATTERS):
        return Mark.WARNING, (
            f"It helps to guess {one.column} for its own patients more than for others ({figure})."
        )
    if ERRORS * one.error > GAIN_TO_RULE_OUT:
        return Mark.CANNOT_TELL, (
            "The test patients are too few to settle whether a column is guessed better for its "
            f"own patients than for others. {one.column} comes nearest ({figure})."
        )
    return Mark.PASS, (
        "No column is guessed clearly better for its own patients than for others. "
        f"{one.column} comes nearest ({figure})."
    )


def _known_matches(replicates: Sequence[Privacy], test_patients: int) -> Check | None:
    scored = [scores for scores in replicates if scores.known_matches is not None]
    if not scored:
        return None
    title, chance = "Known columns", scored[0].test_known_matches
    made = float(np.mean([scores.known_matches or 0 for scores in scored]))
    start = f"On {', '.join(scored[0].known)}"
    if chance is None or test_patients < FEWEST_PATIENTS:
        return Check(title, Mark.CANNOT_TELL, f"{start}, matches cannot be told from chance.")
    # A smaller share would count a few patients.
    least = max(FEWEST_PATIENTS / test_patients, 0.01)
    ours, theirs = (f"under {least:.0%}" if s < least else f"{s:.0%}" for s in (made, chance))
    error = np.sqrt(max(made * (1 - made), chance * (1 - chance)) / test_patients)
    is_clear = made - chance > max(-ndtri(FALSE_ALARMS) * error, GAIN_THAT_MATTERS)
    return Check(
        title,
        Mark.WARNING if is_clear else Mark.PASS,
        f"{start}, {ours} of its rows single out one real patient, as do {theirs} of unseen "
        "patients' rows by chance.",
    )
