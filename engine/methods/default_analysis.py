"""The analysis that stands in where the user has named none."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.analysis import Analysis
from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Dataset
from engine.data.numeric import Floats, design_places, to_design
from engine.data.outcome import Outcome
from engine.errors import Refusal
from engine.methods.estimates import Z
from engine.methods.regression import Regression, evidence
from engine.methods.terms import MOST_PAIRED_LEVELS

MOST_COLUMNS, MOST_ARMS, MOST_TRIED = 10, 3, 24
MOST_LEVELS = 6
MOST_ROWS, MOST_TRIED_ROWS = 20_000, 4_000
LEAST_COMPLETE = 0.6
MOST_ALIKE = 0.8
EVENTS_A_TERM = 10
# An interval from 1/19 to 19 times the ratio: any wider is close to separation.
LARGEST_ERROR = 1.5
LARGEST_RATIO = 10
"""Between two levels. A larger one mostly belongs to a column that was recorded afterwards."""
WIDEST_RISKS = 4
"""The standard deviation of the log odds. Beyond it the outcome is all but decided, and ratios
run into the thousands."""
LEAST_ARM = 0.55
"""An arm's rows, as a share of what equal arms would have. Allocation of 2 to 1 passes."""
MOST_ARM_TIES, FOLLOWING = 2, 0.2
"""An arm's mean tie with the other columns, without this share of the strongest: some columns may
follow from it."""
CLEAR_TIE = 6.6
"""Chance passes it once in 100."""


@dataclass(frozen=True)
class Default:
    analysis: Analysis
    arms: tuple[str, ...]
    """Those of its columns that look randomised. The outcome played no part in finding them."""
    candidates: int
    """The coefficients that it was chosen from."""


def default_analysis(dataset: Dataset, outcome: Outcome) -> Default:
    """Choose the columns that look like a trial's arm, then those clearly tied to the outcome.

    An arm comes first however weak it is, since its effect is the one that gets published.
    """
    known = _spaced(dataset, outcome, MOST_ROWS)
    columns = [
        column
        for column in dataset.schema.predictors
        if not column.is_follow_up
        and (column.kind is not Kind.NOMINAL or len(column.levels) <= MOST_LEVELS)
    ]
    if not columns or known.train.empty:
        raise Refusal(f"No column is left that could have an effect on {outcome.name}.")
    design = _standardised(to_design(known.train, columns))
    places = dict(zip(columns, design_places(columns), strict=True))
    signal = outcome.events(known.train) if outcome.is_classified else outcome.taught(known.train)
    ties = np.abs(design.T @ _standardised(signal[:, None])[:, 0]) / np.sqrt(len(design))
    strength = {column: ties[place].max() for column, place in places.items()}
    ranked = sorted(columns, key=lambda column: -strength[column])
    arms = _arms(known.train, design, places)
    clear_arms = [arm for arm in arms if strength[arm] > Z]
    wanted = [*clear_arms, *arms, ranked[0], *(column for column in ranked if strength[column] > Z)]
    blocks = {
        column: design[:, places[column]] for column in list(dict.fromkeys(wanted))[:MOST_TRIED]
    }
    # What follows from a treatment would take its effect away.
    for arm in clear_arms[:1]:
        kept = (c for c in blocks if c in arms or _ties(blocks[arm], blocks[c]).max() < CLEAR_TIE)
        blocks = {column: blocks[column] for column in kept}
    chosen = _fitting(_spaced(known, outcome, MOST_TRIED_ROWS), outcome, blocks)
    if not chosen:
        # The strongest column alone says why nothing fits.
        Regression(dataset, ranked[:1], outcome).fit(dataset.train, dataset.patients)
        chosen = ranked[:1]
    exposure = next(column for column in (*clear_arms, *ranked) if column in chosen)
    adjust = tuple(c.name for c in columns if c in chosen and c is not exposure)
    randomised = tuple(arm.name for arm in arms if arm in chosen)
    return Default(Analysis(exposure=exposure.name, adjust=adjust), randomised, design.shape[1])


def _spaced(dataset: Dataset, outcome: Outcome, most: int) -> Dataset:
    """At most so many of the rows that have the outcome."""
    rows = np.flatnonzero(outcome.is_known(dataset.train))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:most])
    patients = None if dataset.patients is None else dataset.patients[rows]
    return Dataset(dataset.schema, dataset.train.iloc[rows], dataset.test[:0], patients)


def _standardised(design: Floats) -> Floats:
    """A gap becomes 0, so that it weakens every tie."""
    frame = pd.DataFrame(design)
    spread = frame.std(ddof=0)
    return ((frame - frame.mean()) / spread.where(spread > 0)).fillna(0).to_numpy()


def _ties(one: Floats, other: Floats) -> Floats:
    """n·r² for each pair of their columns. It averages 1 where they are unrelated."""
    return (one.T @ other) ** 2 / len(one)


def _arms(rows: pd.DataFrame, design: Floats, places: dict[Column, slice]) -> list[Column]:
    """Find the categories of a few, about equally common levels that little else goes with.

    The likeliest comes first: the one whose levels are the most even, and ties the weakest.
    """
    doubts = {}
    for column, place in places.items():
        if not column.is_category or len(column.levels) > MOST_PAIRED_LEVELS:
            continue
        counts, even = rows[column.name].value_counts(), len(rows) / len(column.levels)
        ties = np.sort(np.delete(_ties(design[:, place], design).mean(axis=0), place))
        usual = ties[: len(ties) - round(FOLLOWING * len(ties))]
        if counts.min() >= LEAST_ARM * even and usual.sum() <= MOST_ARM_TIES * len(usual):
            uneven = ((counts - even) ** 2).sum() / even
            doubts[column] = np.append(ties, uneven).clip(max=CLEAR_TIE).mean()
    return sorted(doubts, key=doubts.__getitem__)[:MOST_ARMS]


def _fitting(dataset: Dataset, outcome: Outcome, blocks: dict[Column, Floats]) -> list[Column]:
    """Take each column in turn, unless it repeats another, costs many rows or fits badly."""
    chosen: list[Column] = []
    for column, block in blocks.items():
        likeness = (np.abs(block.T @ blocks[other]).max() / len(block) for other in chosen)
        if len(chosen) < MOST_COLUMNS and max(likeness, default=0) <= MOST_ALIKE:
            with suppress(Refusal):
                chosen += [column] * _fits(dataset, outcome, [*chosen, column])
    return chosen


def _fits(dataset: Dataset, outcome: Outcome, columns: list[Column]) -> bool:
    regression, train = Regression(dataset, columns, outcome), dataset.train
    _, usable = regression.design(train)
    rows, last = train[usable], columns[-1]
    held = evidence(outcome, rows, dataset.train_owners[usable])
    if len(columns) > 1 and (
        usable.mean() < LEAST_COMPLETE or held < EVENTS_A_TERM * regression.size
    ):
        return False
    if not outcome.is_ratio:
        return all(regression.fit(train).estimates)
    # A level with hardly any events would have none in many a correct table.
    has_levels = last.kind in (Kind.BINARY, Kind.NOMINAL)
    if has_levels and any(
        evidence(outcome, level, None) < FEWEST_PATIENTS
        for _, level in rows.groupby(last.name, observed=True)
        if len(level) >= FEWEST_PATIENTS
    ):
        return False
    fit = regression.fit(train)
    if len(columns) > 1 and regression.risks(train, fit).std() > WIDEST_RISKS:
        return False
    for term, one in zip(regression.terms, fit.estimates, strict=True):
        if one is None or one.error * term.stretch > LARGEST_ERROR:
            return False
        if has_levels and term.column == last.name and abs(one.value) > np.log(LARGEST_RATIO):
            return False
    return True
