"""Whether a table keeps its patients' courses: slopes, spreads, persistence and visits."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from engine.data.analysis import Analysis
from engine.data.courses import PATIENT
from engine.data.dataset import Dataset
from engine.methods.course_study import MOST_MODELLED, CourseFigures, CourseStudy, Question
from engine.scores.family import LOWER, NEAR_ONE, Family, Score, Scores, Scoring

SLOPE_SHIFT = Score(
    "slope_shift",
    "Slope shift",
    "How far the mixed model's slope lies from the real one, in real standard errors. Another "
    "sample of as many patients would get about 1.1.",
    LOWER,
    ".2f",
    0,
)
EXPOSURE_SHIFT = Score(
    "slope_effect_shift",
    "Shift of the effect on it",
    "The same for what the exposure adds to the slope.",
    LOWER,
    ".2f",
    0,
)
BETWEEN, WITHIN = (
    Score(
        f"{where}_ratio",
        f"Spread {where} patients",
        f"The mixed model's standard deviation {where} patients, over the real one.",
        NEAR_ONE,
        ".2f",
        1,
    )
    for where in ("between", "within")
)
PERSISTENCE = Score(
    "persistence_error",
    "Error in persistence",
    "How far each column's rank correlation with its own last value lies from the real one, on "
    "average.",
    LOWER,
    ".2f",
    0,
)
VISIT_COUNTS = Score(
    "visit_count_ks",
    "Visits a patient",
    "The largest gap between the two shares of patients with up to so many visits.",
    LOWER,
    ".2f",
    0,
)
BROKEN = Score(
    "broken_patients",
    "Broken patients",
    "The share whose baseline changes, who have two visits at once, or one after their follow-up.",
    LOWER,
    ".1%",
    0,
)


class CourseScores(Scores):
    question: Question | None = None
    real: CourseFigures
    """Of the real rows that the table was made from."""
    table: CourseFigures | None = None
    """None where its rows are not linked by patient."""

    slope_shift: float | None = None
    slope_effect_shift: float | None = None
    between_ratio: float | None = None
    within_ratio: float | None = None
    persistence_error: float | None = None
    visit_count_ks: float | None = None
    broken_patients: float | None = None


@dataclass(frozen=True)
class _Asked:
    key: tuple[str, Analysis | None]
    dataset: Dataset = field(compare=False)


@lru_cache(maxsize=2)
def _real(asked: _Asked) -> tuple[CourseStudy, CourseFigures]:
    study = CourseStudy(asked.dataset)
    return study, study.figures(asked.dataset.train, asked.dataset.train_owners)


def _compute(scoring: Scoring) -> CourseScores:
    # A table whose maker saw the test rows comes without them, and was made from the whole.
    dataset = scoring.whole if scoring.whole and scoring.dataset.test.empty else scoring.dataset
    study, real = _real(_Asked((dataset.key, dataset.schema.analysis), dataset))
    notes = []
    if study.question and real.patients > MOST_MODELLED:
        notes.append(f"The mixed model is fitted to a random {MOST_MODELLED:,} of the patients.")
    if scoring.is_real or PATIENT not in scoring.table:
        return CourseScores(question=study.question, real=real, notes=tuple(notes))
    table = study.figures(scoring.table)
    lost = [
        abs((table.columns[name].persistence or 0) - course.persistence)
        for name, course in real.columns.items()
        if course.persistence is not None
    ]
    return CourseScores(
        question=study.question,
        real=real,
        table=table,
        notes=tuple(notes),
        persistence_error=float(np.mean(lost)) if lost else None,
        visit_count_ks=_distance(real.visits, table.visits),
        broken_patients=table.broken,
        **_model_scores(real, table),
    )


def _model_scores(real: CourseFigures, table: CourseFigures) -> dict[str, float | None]:
    if (theirs := real.model) is None or (ours := table.model) is None:
        return {}
    pairs = zip((theirs.slope, *theirs.shifts), (ours.slope, *ours.shifts), strict=True)
    slope, *shifts = (abs(made.value - one.value) / one.error for one, made in pairs)
    return {
        SLOPE_SHIFT.name: slope,
        EXPOSURE_SHIFT.name: max(shifts, default=None),
        BETWEEN.name: ours.between / theirs.between if theirs.between else None,
        WITHIN.name: ours.within / theirs.within if theirs.within else None,
    }


def _distance(*tallies: tuple[int, ...]) -> float:
    size = max(map(len, tallies))
    real, made = (np.pad(one, (0, size - len(one))).cumsum() / sum(one) for one in tallies)
    return float(np.abs(real - made).max())


COURSES = Family(
    name="courses",
    result=CourseScores,
    compute=_compute,
    scores=(SLOPE_SHIFT, EXPOSURE_SHIFT, BETWEEN, WITHIN, PERSISTENCE, VISIT_COUNTS, BROKEN),
    seconds=lambda rows, columns: 0.05 + min(rows, 12_000) * 1e-5 + rows * columns * 1e-6,
    tier=2,
    imports=("scipy.optimize",),
    version=2,
    reads_analysis=True,
    suits=lambda schema: bool(schema.patient),
)
