"""Bands of a number, and recodings of a category: both are steps over one other column."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.derived.evaluation import level_values
from engine.data.derived.formula import Formula, half_step
from engine.data.derived.language import spelt_name
from engine.data.numeric import Floats
from engine.rules.formulas.evidence import FEWER_TYPOS, Evidence

MOST_STEPS = 100
LOOKED_AT = 600


def find_steps(evidence: Evidence) -> None:
    for column, source in _likely_pairs(evidence):
        if not evidence.is_open(column.name):
            continue
        x, y = (evidence.witnesses.values(one.name) for one in (source, column))
        both = ~np.isnan(x + y)
        cuts, steps = (_recoding if source.is_category else _bands)(source, x[both], y[both])
        if len(set(steps) - {None}) < 2:
            continue
        formula = Formula(
            column=column.name,
            sources=(source.name,),
            expression=spelt_name(source.name),
            cuts=tuple(cuts),
            steps=tuple(steps),
        )
        choices = len(set(steps)) if source.is_category else both.sum()
        obeys, breaks = formula.judge(evidence.witnesses)
        # No level may be lost, and none may rest on a few patients.
        held = pd.Series(obeys[obeys | breaks]).groupby(y[obeys | breaks]).sum()
        if column.is_category and held.min() < FEWEST_PATIENTS:
            continue
        typos = _typos(evidence, column, source)
        if evidence.supports(formula, typos, len(cuts) * np.log(choices)):
            evidence.accept(formula)


def _typos(evidence: Evidence, column: Column, source: Column) -> float:
    """Where a test and the outcome, or two raters, disagree, those rows are the finding."""
    are_alike = source.is_category and len(source.levels) == len(column.levels) == 2
    is_outcome = evidence.schema.target in (column.name, source.name) and source.is_category
    is_outcome |= evidence.schema.target == column.name
    return 0 if are_alike or is_outcome or source.levels == column.levels else FEWER_TYPOS


def _likely_pairs(evidence: Evidence) -> Iterator[tuple[Column, Column]]:
    """Pairs whose first column seldom changes between rows that are neighbours in the second."""
    matrix = evidence.matrix(evidence.columns)[:LOOKED_AT]
    counts = [np.unique(values[~np.isnan(values)], return_counts=True)[1] for values in matrix.T]
    stepped = [
        index
        for index, column in enumerate(evidence.columns)
        if 1 < len(counts[index]) <= MOST_STEPS and column.kind is not Kind.DATE
    ]
    chance = np.array([1 - np.square(counts[i] / counts[i].sum()).sum() for i in stepped])
    sizes = np.array([len(counts[index]) for index in stepped])
    steps, found = np.ascontiguousarray(matrix[:, stepped], dtype=np.float32), []
    for place, source in enumerate(evidence.columns):
        order = np.argsort(matrix[:, place], kind="stable")[: counts[place].sum()]
        jumps = np.abs(np.diff(steps[order], axis=0))
        expected = chance * (jumps >= 0).sum(axis=0)
        allowed = len(counts[place]) if source.is_category else sizes
        is_likely = (jumps > 0).sum(axis=0) <= np.minimum(allowed + expected / 5, expected / 2)
        found += [(stepped[i], place) for i in np.flatnonzero(is_likely & (expected > 0))]

    def precedence(pair: tuple[int, int]) -> tuple[bool, int, int]:
        """Of two columns that say the same, the outcome or else the earlier one stays free."""
        is_outcome = evidence.columns[pair[0]].name == evidence.schema.target
        return is_outcome, -pair[0], -len(counts[pair[1]])

    for index, place in sorted(found, key=precedence):
        if index != place:
            yield evidence.columns[index], evidence.columns[place]


def _recoding(source: Column, x: Floats, y: Floats) -> tuple[list[float], list[float | None]]:
    """Each level's usual value. A level that is rare, or a pool of mixed ones, has none."""
    counts = pd.DataFrame({"x": x, "y": y}).value_counts()
    usual = counts.reset_index().drop_duplicates("x").set_index("x")
    usual = usual[usual["count"] >= FEWEST_PATIENTS]
    levels = level_values(source.levels)
    if source.pooled_into in source.levels:
        pool = levels[source.levels.index(source.pooled_into)]
        if len(set(y[x == pool])) > 1 and np.mean(x == pool) < 0.25:
            usual = usual.drop(pool, errors="ignore")
    if np.isin(x, usual.index).mean() < 0.75:
        return [], []
    ordered = np.sort(levels).tolist()
    return ordered[1:], [usual["y"].to_dict().get(level) for level in ordered]


def _bands(source: Column, x: Floats, y: Floats) -> tuple[list[float], list[float | None]]:
    """Runs of at least five patients with one value, and the best cut between each two."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    starts = np.flatnonzero(np.r_[True, y[1:] != y[:-1]])
    runs = starts[np.diff(np.r_[starts, len(y)]) >= FEWEST_PATIENTS]
    runs = runs[np.r_[True, y[runs][1:] != y[runs][:-1]][: len(runs)]]
    # One value may lie on both sides of the rest, as "abnormal" does.
    if not 1 < len(runs) <= len(set(y)) + 1:
        return [], []
    cuts = []
    for start, middle, end in zip(runs, runs[1:], [*runs[2:], len(y)], strict=False):
        gains = np.cumsum((y[start:end] == y[start]) * 1.0 - (y[start:end] == y[middle]))[:-1]
        gains[np.diff(x[start:end]) == 0] = -np.inf
        if not np.isfinite(gains).any():
            return [], []
        last = start + int(gains.argmax())
        cuts.append(_round_cut(x[last], x[last + 1], half_step(source)))
    is_ascending = all(low < high for low, high in pairwise(cuts))
    return (cuts, y[runs].tolist()) if is_ascending else ([], [])


def _round_cut(below: float, above: float, half: float) -> float:
    """The roundest number between two bands: what a person would have chosen, and no patient's."""
    for power in range(int(np.log10(max(abs(below), abs(above)))) + 1, -16, -1):
        for step in (10.0**power, 10.0**power / 2):
            cut = round(float(np.floor(above / step + 1e-9) * step), 1 - power)
            if below <= cut <= above + 1e-9 * step:
                # Where it is the lower band's last value, the upper band starts just past it.
                return float(min(cut + (cut == below) * (half or 1e-9 * step), above))
    return float(above)
