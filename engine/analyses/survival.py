"""Kaplan-Meier curves by arm, with the numbers at risk."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.analyses.subgroups import Grouping
from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.numeric import Floats, Integers
from engine.data.outcome import Survival
from engine.errors import Refusal

MOST_ARMS = 6
MOST_TICKS = 6
MOST_COARSE_STEPS = 24
MOST_COUNTABLE = 200
"""In an arm of up to so many rows, a share in whole percent is a count, give or take one."""


@dataclass(frozen=True, eq=False)
class Curve:
    arm: str
    times: Floats
    shares: Floats
    """Still without the event, from each of `times` on."""
    at_risk: tuple[int | None, ...]
    """At each tick. None where it is withheld."""

    def at(self, time: float) -> float:
        return float(self.shares[self.times.searchsorted(time, "right") - 1])


@dataclass(frozen=True, eq=False)
class Curves:
    outcome: Survival
    by: str | None
    ticks: Floats
    is_coarse: bool
    real: list[Curve]
    """Of the whole file."""
    synthetic: list[Curve]


def survival_curves(
    dataset: Dataset, table: pd.DataFrame, by: str | None, *, is_coarse: bool = False
) -> Curves:
    """Estimate survival in each group of `by`, or in all rows, in the whole file and in a table.

    Coarse curves may leave: each step and each number rests on at least 5 patients. The table's
    are made coarse too, since it may hold copies.
    """
    outcome, whole = dataset.schema.outcome, dataset.whole()
    if not isinstance(outcome, Survival):
        raise Refusal("Survival curves need a follow-up time. Name it with the target.")
    grouping = Grouping(whole, by) if by else None
    labels = grouping.labels if grouping else ["all"]
    known = outcome.truth(whole.train)[:, 0]
    if not len(known):
        raise Refusal(f"No row has both {outcome.name} and {outcome.time.name}.")
    # The longest follow-up is one patient's.
    ticks = _ticks(np.sort(known)[-min(FEWEST_PATIENTS, len(known))])

    def arms(rows: pd.DataFrame) -> Integers:
        groups = grouping.of(rows) if grouping else np.zeros(len(rows), np.intp)
        return np.where(outcome.is_known(rows), groups, -1)

    ours, theirs = arms(whole.train), arms(table)
    sizes = np.bincount(ours[ours >= 0], minlength=len(labels))
    shown = [arm for arm in np.sort(np.argsort(-sizes, kind="stable")[:MOST_ARMS]) if sizes[arm]]

    def curve(rows: pd.DataFrame, owners: Integers, groups: Integers, arm: int) -> Curve:
        truth = outcome.truth(rows[groups == arm])
        exact = _curve(labels[arm], truth, ticks)
        return _coarse(exact, truth, owners[groups == arm], ticks) if is_coarse else exact

    real = [curve(whole.train, whole.train_owners, ours, arm) for arm in shown]
    # With the table's size, the first numbers would count those who are in no curve.
    if (
        is_coarse
        and 0 < len(np.unique(whole.train_owners[~np.isin(ours, shown)])) < FEWEST_PATIENTS
    ):
        real[0] = replace(real[0], at_risk=(None, *real[0].at_risk[1:]))
    made = [curve(table, np.arange(len(table)), theirs, arm) for arm in shown]
    return Curves(outcome, by, ticks, is_coarse, real, made)


def _curve(arm: str, truth: Floats, ticks: Floats) -> Curve:
    from statsmodels.duration.survfunc import SurvfuncRight

    times, events = truth.T
    steps, shares = np.zeros(1), np.ones(1)
    if events.any():
        with np.errstate(all="ignore"):
            found = SurvfuncRight(times, events)
        steps, shares = np.r_[steps, found.surv_times], np.r_[shares, found.surv_prob]
    at_risk = tuple(int((times >= tick).sum()) for tick in ticks)
    return Curve(arm, np.r_[steps, times.max(initial=0)], np.r_[shares, shares[-1]], at_risk)


def _ticks(longest: float) -> Floats:
    longest = longest or 1
    steps = 10 ** np.floor(np.log10(longest / MOST_TICKS)) * np.array([1, 2, 2.5, 5, 10])
    step = steps[longest / steps <= MOST_TICKS][0]
    return step * np.arange(longest // step + 1)


def _coarse(curve: Curve, truth: Floats, owners: Integers, ticks: Floats) -> Curve:
    """Read a curve at round times, each at least 5 patients' events after the last."""
    times, events = truth.T

    def are_many(rows: np.ndarray) -> bool:
        return len(np.unique(owners[rows])) >= FEWEST_PATIENTS

    grid = np.linspace(0, ticks[-1], (len(ticks) - 1) * (MOST_COARSE_STEPS // MOST_TICKS) + 1)
    steps, since = [0.0], -np.inf
    for time in grid[1:]:
        if are_many((events == 1) & (times > since) & (times <= time)) and are_many(times > time):
            steps.append(since := time)
    at_risk: list[int | None] = []
    since = -np.inf
    for tick, count in zip(ticks, curve.at_risk, strict=True):
        left = (times >= since) & (times < tick)
        # Two numbers give those who left between them, and with the curve, how they left.
        ways = [left & (events == how) for how in (0, 1)]
        if len(times) <= MOST_COUNTABLE:
            # A number and a step of the curve give the events between them.
            ways += [(events == 1) & ((times <= step) != (times < tick)) for step in steps[1:]]
        is_shown = are_many(times >= tick) and all(are_many(w) or not w.any() for w in ways)
        at_risk.append(count if is_shown else None)
        since = tick if is_shown else since
    shares = np.round([1, *map(curve.at, steps[1:])], 2)
    return Curve(curve.arm, np.array(steps), shares, tuple(at_risk))
