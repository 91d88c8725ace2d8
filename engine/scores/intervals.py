"""Whether the time from one date to the next is as in the real rows.

Dates that span years hide a stay of hours from every score that takes them one by one.
"""

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, Kind
from engine.data.dataset import Schema
from engine.data.derived.evaluation import Cells
from engine.data.derived.intervals import find_timelines
from engine.data.numeric import Floats
from engine.scores.family import LOWER, Family, Score, Scores, Scoring

TOLERABLE = 0.2
CRITICAL = 1.95
"""Kolmogorov's statistic that chance exceeds once in a thousand times."""

INTERVAL_DISTANCE = Score(
    "interval_distance",
    "Interval distance",
    "How far the times between a row's dates, such as the length of stay, are from the real ones: "
    "the largest Kolmogorov–Smirnov distance, from 0 to 1.",
    LOWER,
    ".2f",
    0,
    is_headline=True,
)


class Intervals(Scores):
    interval_distance: float | None = None
    distorted: tuple[str, ...] = ()
    """The intervals, in words, whose distance is both large and beyond chance."""


def _compute(scoring: Scoring) -> Intervals:
    dataset = scoring.dataset
    dates = [column for column in dataset.schema.used if column.kind is Kind.DATE]
    real, made = Cells.of(dataset.train, dates), Cells.of(scoring.table, dates)
    distances, distorted = [], []
    for link in (link for one in find_timelines(real, dataset.train_owners) for link in one.links):
        ours, theirs = link.days(real), link.days(made)
        patients = len(np.unique(dataset.train_owners[~np.isnan(ours)]))
        ours, theirs = (np.sort(days[~np.isnan(days)].round(7)) for days in (ours, theirs))
        if len(theirs) < FEWEST_PATIENTS:
            continue
        distances.append(_distance(ours, theirs))
        if distances[-1] > max(TOLERABLE, CRITICAL * np.sqrt(1 / patients + 1 / len(theirs))):
            distorted.append(f"between {link.base.name} and {link.date.name}")
    if not distances:
        return Intervals(notes=("Too few rows have two dates.",))
    return Intervals(interval_distance=max(distances), distorted=tuple(distorted))


def _distance(one: Floats, other: Floats) -> float:
    """The largest gap between the distribution functions of two sorted samples."""
    shares = [np.searchsorted(x, np.r_[one, other], "right") / len(x) for x in (one, other)]
    return float(np.abs(shares[0] - shares[1]).max())


def _has_two_dates(schema: Schema) -> bool:
    return sum(column.kind is Kind.DATE for column in schema.used) > 1


INTERVALS = Family(
    name="intervals",
    result=Intervals,
    compute=_compute,
    scores=(INTERVAL_DISTANCE,),
    seconds=lambda rows, columns: 0.005 + rows * 1e-6,
    of_real=False,
    needs_unseen_rows=False,
    suits=_has_two_dates,
)
