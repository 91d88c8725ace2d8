"""What is wrong with one cell's tables, if anything."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Variable, variables
from engine.methods.correlation import column_pairs
from engine.scores.correlation import CORRELATION, DISTANCE
from engine.scores.family import Score
from engine.scores.intervals import INTERVALS
from engine.scores.patient_privacy import PATIENT_PRIVACY
from engine.scores.pmse import PMSE
from engine.scores.prediction import FOREST
from engine.scores.privacy import PRIVACY
from engine.scores.rules import IMPOSSIBLE_ROWS
from engine.study.results import CellResult, Results, stacked
from engine.verdict.courses import CourseCheck, check_courses
from engine.verdict.effects import EffectCheck, check_effects
from engine.verdict.privacy_checks import Checks, check_privacy, with_whole_patients
from engine.wording import listed

ERRORS = 2.0
"""A difference counts once it exceeds this many standard errors."""
TOLERABLE_SHORTFALL = 0.05
TOLERABLE_STRUCTURE_LOST = 0.25
TOLERABLE_PMSE = 0.125
INFLATION = 1.5
IMPOSSIBLE_SHARE = 0.05
FEWEST_JUDGED = 30
TOO_FEW = f"With under {FEWEST_JUDGED} real patients to learn from, even a bad table would pass."


@dataclass(frozen=True)
class Gap:
    """One mean score minus another, and the standard error of that."""

    value: float
    error: float

    @property
    def is_clear(self) -> bool:
        return self.value > ERRORS * self.error


@dataclass(frozen=True)
class Findings:
    checks: Checks
    faults: tuple[str, ...]
    """Each makes it not good enough."""
    warnings: tuple[str, ...]
    effects: EffectCheck
    has_evidence: bool
    """Whether there are enough patients for a check to find a fault."""
    courses: CourseCheck

    @property
    def is_sure(self) -> bool:
        """Tell whether nothing but privacy could stand against calling it good."""
        return self.has_evidence and not (self.effects.warnings or self.courses.warnings)


def examine(results: Results, result: CellResult) -> Findings:
    faults, warnings = _class_problems(results, result)
    shortfall = utility_gap(results, results.real, result)
    if shortfall and shortfall.is_clear:
        # Clearly past the tolerance, or clearly real and by its best estimate twice that.
        lowest = shortfall.value - ERRORS * shortfall.error
        if lowest > TOLERABLE_SHORTFALL or shortfall.value > 2 * TOLERABLE_SHORTFALL:
            is_shown = results.shows(results.utility)
            amount = f"{shortfall.value:.2f}" if is_shown else "part"
            faults.append(f"It loses {amount} of the real data's {results.leading.heading}.")
    if (lost := _structure_lost(results, result)) > TOLERABLE_STRUCTURE_LOST:
        share = "all" if lost > 0.95 else f"about {lost:.0%}"
        faults.append(f"It loses {share} of the correlation structure.")
    if (pmse := result.mean(PMSE)) is not None and pmse > TOLERABLE_PMSE:
        amount = f" (pMSE {pmse:.2f} of at most 0.25)" if results.shows(PMSE) else ""
        faults.append(f"Its rows are easily told from real ones{amount}.")
    if collapsed := _in_most([scores.collapsed for scores in result.of(CORRELATION)]):
        faults.append(f"It collapses {listed(collapsed, most=3)} to a single value.")
    if distorted := _in_most([scores.distorted for scores in result.of(INTERVALS)]):
        faults.append(f"It distorts the time {listed(distorted, most=3)}.")
    if (impossible := result.mean(IMPOSSIBLE_ROWS) or 0) > IMPOSSIBLE_SHARE:
        warnings.append(f"{impossible:.0%} of its rows break a rule that every real row obeys.")
    effects, has_evidence = check_effects(results, result), results.patients.train >= FEWEST_JUDGED
    courses = check_courses(results, result)
    faults = [*effects.faults, *courses.faults, *faults]
    warnings = [*[TOO_FEW] * (not has_evidence), *effects.warnings, *courses.warnings, *warnings]
    checks = checks_of(results, result)
    return Findings(checks, tuple(faults), tuple(warnings), effects, has_evidence, courses)


def checks_of(results: Results, result: CellResult) -> Checks:
    checks = check_privacy(result.of(PRIVACY), results.patients.test)
    if profiles := [one.profiles for one in result.of(PATIENT_PRIVACY) if one.profiles]:
        return with_whole_patients(checks, check_privacy(profiles, results.patients.test))
    return checks


def utility_gap(results: Results, better: CellResult, worse: CellResult) -> Gap | None:
    """Subtract the forest's leading scores, with the replicates' and paired test rows' noise."""
    score = results.utility
    means = better.mean(score), worse.mean(score)
    draws = [
        stacked(one.measures[results.leading].resampled for one in result.of(FOREST))
        for result in (better, worse)
    ]
    if means[0] is None or means[1] is None or draws[0] is None or draws[1] is None:
        return None
    differences = draws[0].mean(axis=0) - draws[1].mean(axis=0)
    variance = np.nanvar(differences) + _variance_of_means(score, better, worse)
    return Gap(means[0] - means[1], float(np.sqrt(variance)))


def worst_pair(
    results: Results, result: CellResult
) -> tuple[Variable, Variable, float, float] | None:
    """Find the two variables whose correlation moved most, with its real and synthetic values."""
    real, synthetic = results.real_matrix, result.mean_matrix()
    if real is None or synthetic is None:
        return None
    change = np.triu(np.nan_to_num(np.abs(real - synthetic)) * column_pairs(results.schema))
    if not change.any():
        return None
    row, column = divmod(int(change.argmax()), len(change))
    names = variables(results.schema.correlated)
    return names[row], names[column], real[row, column], synthetic[row, column]


def _in_most(replicates: Sequence[Sequence[str]]) -> list[str]:
    counts = Counter(name for names in replicates for name in names)
    return [name for name, count in counts.items() if 2 * count > len(replicates)]


def _variance_of_means(score: Score, *cells: CellResult) -> float:
    return sum((cell.spread(score) or 0) ** 2 / len(cell.values(score)) for cell in cells)


def _structure_lost(results: Results, result: CellResult) -> float:
    """The distance beyond noise, as a share of what unrelated columns would score."""
    real, band = results.real.matrices(), results.band(DISTANCE)
    distance = result.mean(DISTANCE)
    if real is None or band is None or distance is None:
        return 0
    structure = np.nansum(real[0][column_pairs(results.schema)].astype(float) ** 2)
    noise = np.nanmean(results.real.of(CORRELATION)[0].resampled[DISTANCE.name])
    # Unrelated columns show `noise` as their structure, so it must stand clear of that. Another
    # sample of patients has noise of its own too, and so lies twice as far off as a resample.
    if structure <= noise + 2 * (band[1] - noise) or distance <= 2 * band[1]:
        return 0
    return float((distance - noise) / structure)


def _class_problems(results: Results, result: CellResult) -> tuple[list[str], list[str]]:
    faults: list[str] = []
    warnings: list[str] = []
    real = results.real.class_shares()
    made = result.class_shares()
    request = result.cell.export
    if real is None or made is None or (request and request.class_shares):
        return faults, warnings
    outcome = results.schema.needed_outcome()
    patients = results.patients
    few = np.array(patients.classes) < 2 * FEWEST_PATIENTS
    # The share of a class of a few patients gives their number away, as do the others' together.
    tells_shares = not real[0][few].any()
    for level, share, shares, is_few in zip(outcome.classes, real[0], made.T, few, strict=True):
        if not results.names_class(level):
            continue
        name, mean = f"{outcome.name} = {level}", shares.mean()
        error = np.sqrt(share * (1 - share) / patients.train / len(shares))
        if share and np.mean(shares == 0) > 0.5:
            (warnings if is_few else faults).append(f"It loses the class {name}.")
        elif abs(mean - share) > 3 * error and not share / INFLATION < mean < share * INFLATION:
            amount = f" from {share:.1%} of the rows to {mean:.1%}" if tells_shares else ""
            warnings.append(f"It {'inflates' if mean > share else 'shrinks'} {name}{amount}.")
    return faults, warnings
