"""From scores to a decision: which generator to use, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.scores.correlation import CORRELATION, DISTANCE
from engine.scores.courses import COURSES
from engine.scores.effects import EFFECTS, MEAN_SHIFT
from engine.scores.family import Score
from engine.scores.patient_privacy import PATIENT_PRIVACY
from engine.scores.pmse import BOOSTED, PMSE
from engine.scores.prediction import FOREST
from engine.scores.privacy import COPYING, MEMBERSHIP, PRIVACY
from engine.scores.rules import RULES
from engine.study.results import CellResult, Results
from engine.verdict.findings import ERRORS, TOO_FEW, Findings, examine, utility_gap, worst_pair
from engine.verdict.privacy_checks import MEMBERSHIP_LIMIT, Mark
from engine.wording import listed

NEEDED = {
    family.name
    for family in (CORRELATION, BOOSTED, FOREST, PRIVACY, RULES, COURSES, PATIENT_PRIVACY)
}
PMSE_NOISE = 0.01
"""The least standard error assumed for a difference in pMSE, at 500 test patients."""
SHIFT_NOISE = 0.25
"""The same for the mean shift of effects: half a real standard error is the least that counts."""
FEW_TEST_PATIENTS = 20
"""In the smallest class."""
VAGUE_UTILITY = 0.05
UNCHECKED = "That needs real rows which its maker never saw. It may hold real patients."


class Standing(StrEnum):
    """Best first."""

    RECOMMENDED = "recommended"
    TIED = "tied for best"
    USABLE = "usable"
    UNCHECKED = "privacy not checked"
    UNPROVEN = "too little evidence"
    NOT_GOOD_ENOUGH = "not good enough"
    TRACEABLE = "gives its patients away"
    COPIES = "flagged for copying"


@dataclass(frozen=True)
class Assessment:
    result: CellResult
    standing: Standing
    findings: Findings

    @property
    def remarks(self) -> tuple[str, ...]:
        checks = self.findings.checks
        said = checks.marked(Mark.FAIL) or [*checks.doubts, *checks.marked(Mark.WARNING)]
        if self.standing is Standing.NOT_GOOD_ENOUGH:
            said = []
        return (*(check.sentence for check in said), *self.findings.faults, *self.findings.warnings)


@dataclass(frozen=True)
class Verdict:
    headline: str
    reasons: tuple[str, ...]
    """About the first choice: its effects, what it costs, and what it damages most."""
    cautions: tuple[str, ...]
    """About the first choice, and about the evidence."""
    ranking: tuple[Assessment, ...]

    @property
    def best(self) -> list[CellResult]:
        chosen = (Standing.RECOMMENDED, Standing.TIED)
        return [one.result for one in self.ranking if one.standing in chosen]

    def __repr__(self) -> str:
        return " ".join([f"{self.headline}.", *self.reasons, *self.cautions])


def decide(results: Results) -> Verdict | None:
    """Decide among the cells that are fully scored; None while there is none."""
    ready = [result for result in results.cells if _is_ready(result)]
    if not ready or not _is_ready(results.real):
        return None
    ready.sort(key=lambda result: _merit(results, result))
    findings = {result: examine(results, result) for result in ready}
    standings = {result: _standing(result, findings[result]) for result in ready}
    best = _unbeaten(results, [r for r in ready if standings[r] is Standing.USABLE])
    standings |= dict.fromkeys(best, Standing.TIED if len(best) > 1 else Standing.RECOMMENDED)
    ready.sort(key=lambda result: list(Standing).index(standings[result]))
    ranking = tuple(Assessment(result, standings[result], findings[result]) for result in ready)
    cautions = _evidence(results, ready[0])
    if waiting := [r.label for r in results.cells if r not in findings]:
        cautions.append(f"Not fully scored, so left out: {listed(waiting, most=4)}.")
    headline, reasons, remarks = (
        _choice(results, ranking[: len(best)]) if best else _no_choice(results, ranking)
    )
    return Verdict(headline, tuple(filter(None, reasons)), (*remarks, *cautions), ranking)


Wording = tuple[str, Sequence[str | None], Sequence[str]]
"""A headline, reasons and cautions."""


def _no_choice(results: Results, ranking: Sequence[Assessment]) -> Wording:
    first = ranking[0]
    label, effects = first.result.label, first.findings.effects
    finding = effects.finding if effects.is_checked else None
    if first.standing is Standing.UNCHECKED:
        reasons = [
            first.findings.courses.finding,
            finding,
            UNCHECKED,
            worst_change(results, first.result, "it"),
        ]
        return f"Do not share {label} yet: its privacy was not checked", reasons, first.remarks
    if first.standing is Standing.UNPROVEN:
        headline = f"There are too few patients to judge {label if len(ranking) < 2 else 'these'}"
        return headline, [TOO_FEW, finding], [one for one in first.remarks if one != TOO_FEW]
    reasons = list(dict.fromkeys([*effects.faults, *first.remarks]))
    if len(ranking) > 1:
        return "None of these is good enough", [f"{label} comes nearest.", *reasons], []
    return f"Do not use {label}", reasons, []


def _choice(results: Results, best: Sequence[Assessment]) -> Wording:
    names, first = [one.result.label for one in best], best[0]
    headline = f"Use {names[0]}" if len(best) == 1 else f"{listed(names)} tie: use any of them"
    hedged = f"{listed(names)} {'comes' if len(best) == 1 else 'come'} out best, but"
    if any(one.findings.checks.doubts for one in best):
        headline = f"{hedged} privacy could not be fully checked"
    elif not all(one.findings.effects.is_checked for one in best):
        headline = f"{hedged} the analysis could not be checked"
    subject = "it" if len(best) == 1 else names[0]
    effects, checks = first.findings.effects, first.findings.checks
    reasons = [
        first.findings.courses.finding,
        effects.finding if effects.is_checked else None,
        _cost(results, first.result, subject),
        worst_change(results, first.result, subject),
        *(one.sentence for one in (checks.copying, checks.membership) if one.mark is Mark.PASS),
    ]
    remarks = [f"{one.result.label}: {text}" for one in best for text in one.remarks]
    return headline, reasons, remarks


def _standing(result: CellResult, found: Findings) -> Standing:
    """Judge a table by itself, before any other is set beside it."""
    if found.checks.copying.mark is Mark.FAIL:
        return Standing.COPIES
    if found.checks.membership.mark is Mark.FAIL:
        return Standing.TRACEABLE
    if found.faults:
        return Standing.NOT_GOOD_ENOUGH
    if result.mean(COPYING) is None:
        return Standing.UNCHECKED
    return Standing.USABLE if found.has_evidence else Standing.UNPROVEN


def _is_ready(result: CellResult) -> bool:
    blocking = NEEDED | {result.cell.generator}
    is_blocked = EFFECTS.name in result.awaited or blocking & {*result.awaited, *result.errors}
    return bool(result.replicates) and not is_blocked


def _merit(results: Results, result: CellResult) -> tuple[float, float]:
    utility = result.mean(results.utility)
    return -(utility or 0), result.mean(PMSE) or 0


def _unbeaten(results: Results, cells: list[CellResult]) -> list[CellResult]:
    """Keep those that no other clearly beats: one criterion after another."""
    usefulness = (
        _keeps_analysis_better,
        _predicts_better,
        _is_harder_to_detect,
        _correlates_better,
    )
    for beats in (_is_safer, *usefulness):
        cells = [c for c in cells if not any(beats(results, other, c) for other in cells)]
    return cells


def _is_safer(results: Results, one: CellResult, other: CellResult) -> bool:
    """Within the limit nothing is safer. The test rows' noise is shared, so it counts by half."""
    is_over = (other.mean(MEMBERSHIP) or 0) > MEMBERSHIP_LIMIT
    noise = np.sqrt((1 / results.patients.train + 1 / max(results.patients.test, 1)) / 12)
    return is_over and _is_lower(one, other, MEMBERSHIP, noise / 2)


def _keeps_analysis_better(results: Results, one: CellResult, other: CellResult) -> bool:
    """Only the user's own analysis ranks tables: the default one is a guess at it."""
    return bool(results.schema.analysis) and _is_lower(one, other, MEAN_SHIFT, SHIFT_NOISE)


def _predicts_better(results: Results, one: CellResult, other: CellResult) -> bool:
    gap = utility_gap(results, one, other)
    return gap is not None and gap.is_clear


def _is_harder_to_detect(results: Results, one: CellResult, other: CellResult) -> bool:
    floor = PMSE_NOISE * np.sqrt(500 / (results.patients.test or results.patients.train))
    return _is_lower(one, other, PMSE, floor / (1 if one.spread(PMSE) is None else 2))


def _correlates_better(results: Results, one: CellResult, other: CellResult) -> bool:
    """Inside the real data's own band nothing is better, however well it was calibrated."""
    low, high = results.band(DISTANCE) or (0, 0)
    outside = (other.mean(DISTANCE) or 0) > high
    return outside and _is_lower(one, other, DISTANCE, (high - low) / 4)


def _is_lower(one: CellResult, other: CellResult, score: Score, real_noise: float) -> bool:
    ours, theirs = one.values(score), other.values(score)
    if not (len(ours) and len(theirs)):
        return False
    variance = real_noise**2 + sum(values.var() / len(values) for values in (ours, theirs))
    return bool(theirs.mean() - ours.mean() > ERRORS * np.sqrt(variance))


def _cost(results: Results, result: CellResult, subject: str) -> str | None:
    gap, score = utility_gap(results, results.real, result), results.utility
    if gap is None or not results.shows(score):
        return None
    if gap.is_clear:
        loss = f"a loss of {gap.value:.3f}"
    else:
        loss = "no loss" if gap.value <= 0 else "a gap that these test rows cannot tell from noise"
    return (
        f"Trained on {subject}, a model predicts {results.schema.target} in real patients with "
        f"{results.leading.heading} {result.mean(score):.3f}, against "
        f"{results.real.mean(score):.3f} from the real rows: {loss}."
    )


def worst_change(results: Results, result: CellResult, subject: str) -> str | None:
    """Say which correlation moved most in the tables of `subject`."""
    if (pair := worst_pair(results, result)) is None:
        return None
    first, second, real, synthetic = pair
    verb = "changes" if abs(real - synthetic) < 0.05 else "damages"
    values = f"from {real:.2f} to {synthetic:.2f}".replace("-", "−")
    names = f"{first.label} with {second.label}"
    if abs(real - synthetic) < 0.01:
        return f"No correlation changes by as much as 0.01 in {subject}; {names} changes most."
    return f"The correlation that {subject} {verb} most is {names}, {values}."


def _evidence(results: Results, result: CellResult) -> list[str]:
    """What limits the comparison itself."""
    forests = results.real.of(FOREST)
    if not forests or not forests[0].test_classes:
        reason = "no test rows" if results.schema.outcome else "no target"
        return [f"With {reason}, nothing here shows how well a model trained on it would predict."]
    cautions = []
    gap = utility_gap(results, results.real, result)
    is_vague = gap is not None and ERRORS * gap.error > VAGUE_UTILITY
    if is_vague or min(forests[0].test_classes) < FEW_TEST_PATIENTS:
        cause = "" if is_vague else " of the rarest class"
        cautions.append(
            f"There are too few test rows{cause} to tell small differences in "
            f"{results.leading.heading} from noise."
        )
    measure = results.schema.needed_outcome().measures[-1]
    ranking = FOREST.score(measure)
    if results.shows(ranking) and (results.real.mean(ranking) or 1) < measure.barely:
        cautions.append(
            f"Even the real rows barely predict {results.schema.target}, so "
            f"{results.leading.heading} says little here."
        )
    return cautions
