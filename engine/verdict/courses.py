"""Whether a table's patients have courses like the real ones, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.generators.registry import GENERATORS, why_no_patients
from engine.methods.course_study import CourseFigures, Question
from engine.methods.mixed_model import Coefficient
from engine.scores.courses import BETWEEN, BROKEN, COURSES, PERSISTENCE, VISIT_COUNTS, WITHIN
from engine.study.results import CellResult, Results
from engine.wording import listed

CLEAR_ERRORS = 3.0
"""Of the difference between two samples of patients."""
TOLERABLE_BROKEN = 0.02
TOLERABLE_PERSISTENCE = 0.1
TOLERABLE_COUNTS = 0.15
KS_ONE_IN_A_THOUSAND = 1.95
TOLERABLE_SPREAD = 1.2
UNNUMBERED = "It has no column {}, so its rows are not linked and no course can be followed."


@dataclass(frozen=True)
class CourseCheck:
    finding: str | None = None
    faults: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def check_courses(results: Results, result: CellResult) -> CourseCheck:
    if not (scored := result.of(COURSES)):
        return CourseCheck()
    real, question = scored[0].real, scored[0].question
    if not (tables := [one.table for one in scored if one.table]):
        name = result.cell.generator
        why = why_no_patients(name) if name in GENERATORS else None
        return CourseCheck(faults=(why or UNNUMBERED.format(results.schema.patient),))
    noise = float(np.sqrt(1 / real.patients + 1 / tables[0].patients))
    faults = list(_structure(result, real, noise))
    if (result.mean(VISIT_COUNTS) or 0) > max(TOLERABLE_COUNTS, KS_ONE_IN_A_THOUSAND * noise):
        faults.append("Its patients have clearly other numbers of visits than the real ones.")
    finding, warnings = None, list(_columns(real, tables, question, noise))
    if question and (pairs := slopes(question, real, tables)):
        finding = f"{_said(*pairs[0])}."
        faults[:0] = [
            f"It clearly moves a slope. {_said(*one)}." for one in pairs if _moved(*one[1:])
        ]
        faults += _spreads(result, real, question, noise)
    elif question:
        warnings.append(
            f"The mixed model of {question.measure} could not be fitted to both tables."
        )
    return CourseCheck(finding, tuple(faults), tuple(warnings))


def slopes(
    question: Question, real: CourseFigures, tables: Sequence[CourseFigures]
) -> list[tuple[str, Coefficient, Coefficient]]:
    """Name the slope and each shift of it, with the real one and the replicates' mean."""
    fits = [(table.model.slope, *table.model.shifts) for table in tables if table.model]
    if not (real.model and fits):
        return []
    whose = f" without {listed(question.shifts, 2)}" if question.is_labelled else ""
    names = [
        f"The change in {question.label} for each {question.unit}{whose}",
        *(f"What {shift} adds to that change" for shift in question.shifts),
    ]
    made = map(mean_of, zip(*fits, strict=True))
    return list(zip(names, (real.model.slope, *real.model.shifts), made, strict=True))


def mean_of(replicates: Sequence[Coefficient]) -> Coefficient:
    value, error = np.mean([(one.value, one.error) for one in replicates], axis=0)
    return Coefficient(value=value, error=error)


def _said(name: str, real: Coefficient, made: Coefficient) -> str:
    return f"{name} is {made} in it, against {real} in the real rows that it was made from"


def _moved(real: Coefficient, made: Coefficient) -> bool:
    """A table's own error counts no more than the real one, or noise would excuse any shift."""
    error = np.hypot(real.error, min(made.error, 2 * real.error))
    return bool(abs(made.value - real.value) > CLEAR_ERRORS * error)


def _structure(result: CellResult, real: CourseFigures, noise: float) -> Iterator[str]:
    if (broken := result.mean(BROKEN) or 0) > 2 * real.broken + TOLERABLE_BROKEN:
        yield (
            f"In {broken:.0%} of its patients a baseline value changes, two visits fall at once, "
            "or one falls outside the follow-up."
        )
    if (error := result.mean(PERSISTENCE) or 0) > TOLERABLE_PERSISTENCE + noise:
        yield (
            "A patient's values do not follow on from their last visit as the real ones do: the "
            f"correlations are off by {error:.2f} on average."
        )


def _spreads(
    result: CellResult, real: CourseFigures, question: Question, noise: float
) -> list[str]:
    limit = np.log(TOLERABLE_SPREAD) + CLEAR_ERRORS * noise
    # Where patients hardly differ, the ratio of two small spreads is all noise.
    scores = (
        [BETWEEN, WITHIN] if real.model and real.model.between > real.model.within else [WITHIN]
    )
    return [
        f"The {score.title.lower()} in {question.measure} is {ratio:.1f} times the real one."
        for score in scores
        if (ratio := result.mean(score)) is not None and abs(np.log(ratio + 1e-9)) > limit
    ]


def _columns(
    real: CourseFigures, tables: Sequence[CourseFigures], question: Question | None, noise: float
) -> Iterator[str]:
    """Among many columns one may stray by chance, so these only warn."""
    moved, loosened = [], []
    for name, course in real.columns.items():
        if course.patients < FEWEST_PATIENTS:
            continue
        made = [table.columns[name] for table in tables]
        found = [one.slope for one in made if one.slope]
        is_modelled = question and name == question.measure
        if course.slope and found and not is_modelled and _moved(course.slope, mean_of(found)):
            moved.append(name)
        lost = np.mean([one.persistence or 0 for one in made]) - (course.persistence or 0)
        if abs(lost) > TOLERABLE_PERSISTENCE + CLEAR_ERRORS * noise:
            loosened.append(name)
    if moved:
        yield f"It clearly moves the slope of {listed(moved, 3)}."
    if loosened:
        yield f"It changes how {listed(loosened, 3)} carries over from visit to visit."
