"""Find the rules that every real row obeys, so that impossible patients can be caught.

A rule is kept only if unrelated columns would almost surely have broken it, allowing for the
number of rules tried; that leaves out ranges that never overlap and levels with few rows. Evidence
is counted on one row a patient, while any training or test row can refute a rule.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln

from engine.data.columns import NUMBERS, Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.matching import Booleans, patients_of
from engine.data.numeric import Floats
from engine.release.rule import Condition, Form, Rule, State, magnitudes

CHANCE = 0.001
"""The odds that unrelated columns give any rule of one form."""
FEWEST_WITNESSES = 10
"""Patients to whom a rule applies, and patients who could have broken it."""
LEAST_OVERLAP = 0.05
"""The share of rows that an order must bind, were the two columns unrelated."""
MOST_LEVELS = 30
FIRST_LOOK = 500


def find_rules(dataset: Dataset) -> tuple[Rule, ...]:
    """Orders, implications and columns filled together, without those that others imply."""
    real = pd.concat([dataset.train, dataset.test]) if len(dataset.test) else dataset.train
    witnesses = dataset.train.iloc[np.unique(patients_of(dataset), return_index=True)[1]]
    columns = dataset.schema.used
    blocks = _gap_blocks(real, witnesses, columns)
    conditions = [part for column in columns for part in _values(witnesses, column)]
    conditions += [block[0] for block in blocks]
    return (
        *_without_implied(_orders(real, witnesses, columns), real),
        *_without_implied(_implications(real, witnesses, conditions), real),
        *(Rule(form=Form.TOGETHER, parts=block) for block in blocks if len(block) > 1),
    )


def broken(rules: Sequence[Rule], table: pd.DataFrame, schema: Schema) -> Booleans:
    """Rows by rules: whether that row breaks that rule."""
    result = np.empty((len(table), len(rules)), dtype=bool, order="F")
    for index, rule in enumerate(rules):
        result[:, index] = rule.broken_by(table, schema)
    return result


def _orders(real: pd.DataFrame, witnesses: pd.DataFrame, columns: Sequence[Column]) -> list[Rule]:
    families = {
        Form.AT_MOST: [column for column in columns if column.kind in NUMBERS],
        Form.NOT_AFTER: [column for column in columns if column.kind is Kind.DATE],
    }
    head = real.iloc[:FIRST_LOOK]
    rules = []
    for form, family in families.items():
        pairs = list(permutations(family, 2))
        for low, high in pairs:
            if any(
                (magnitudes(rows, low, high) > magnitudes(rows, high, low)).any()
                for rows in (head, real)
            ):
                continue
            lesser, greater = magnitudes(witnesses, low, high), magnitudes(witnesses, high, low)
            if _order_is_telling(lesser, greater, len(pairs)):
                parts = (Condition(column=low.name), Condition(column=high.name))
                rules.append(Rule(form=form, parts=parts))
    return rules


def _order_is_telling(lesser: Floats, greater: Floats, tried: int) -> bool:
    """Whether shuffling one column would break the order often, and almost surely."""
    both = ~np.isnan(lesser + greater)
    rows = int(both.sum())
    if rows < FEWEST_WITNESSES:
        return False
    overlap = np.searchsorted(np.sort(greater[both]), np.sort(lesser[both])).mean() / rows
    return bool(overlap >= LEAST_OVERLAP and rows * np.log1p(-overlap) < np.log(CHANCE / tried))


def _gap_blocks(
    real: pd.DataFrame, witnesses: pd.DataFrame, columns: Sequence[Column]
) -> list[tuple[Condition, ...]]:
    """Columns with many gaps, grouped where their gaps are in the very same rows."""
    blocks: dict[bytes, list[Condition]] = {}
    for column in columns:
        if FEWEST_WITNESSES <= witnesses[column.name].count() <= len(witnesses) - FEWEST_WITNESSES:
            pattern = real[column.name].isna().to_numpy().tobytes()
            blocks.setdefault(pattern, []).append(Condition(column=column.name))
    return [tuple(block) for block in blocks.values()]


def _values(witnesses: pd.DataFrame, column: Column) -> list[Condition]:
    """A category's commoner levels, or whether a number is 0, where many patients are."""
    values = witnesses[column.name]
    if column.is_category:
        counts = values.value_counts().head(MOST_LEVELS)
        common = set(counts.index[counts >= FEWEST_WITNESSES])
        return [
            Condition(column=column.name, state=State.LEVEL, level=level)
            for level in column.levels
            if level in common
        ]
    if column.kind in NUMBERS and (values == 0).sum() >= FEWEST_WITNESSES:
        return [Condition(column=column.name, state=s) for s in (State.ZERO, State.NOT_ZERO)]
    return []


def _implications(
    real: pd.DataFrame, witnesses: pd.DataFrame, conditions: Sequence[Condition]
) -> list[Rule]:
    """Those that no row breaks and Fisher's exact test finds telling, the widest first."""
    if not conditions:
        return []
    holds, fails = _judged(real, conditions)
    unbroken = holds @ fails.T == 0
    holds, fails = _judged(witnesses, conditions)
    support, neither, only_then = (
        counts.astype(float) for counts in (holds @ holds.T, fails @ fails.T, fails @ holds.T)
    )
    log_chance = (
        gammaln(support + only_then + 1)
        + gammaln(only_then + neither + 1)
        - gammaln(only_then + 1)
        - gammaln(support + only_then + neither + 1)
    )
    telling = np.minimum(support, neither) >= FEWEST_WITNESSES
    telling &= log_chance < np.log(CHANCE / unbroken.size)
    pairs = sorted(np.argwhere(unbroken & telling).tolist(), key=lambda p: -support[p[0], p[1]])
    return [
        Rule(form=Form.IMPLIES, parts=(cause, effect))
        for cause, effect in ((conditions[first], conditions[second]) for first, second in pairs)
        if cause.column != effect.column
        # A patient with one more gap is not impossible, unless a later answer hangs on it.
        and (effect.state is not State.FILLED or cause.state is State.FILLED)
    ]


def _judged(table: pd.DataFrame, conditions: Sequence[Condition]) -> np.ndarray:
    """Where each condition holds, and where it fails: 2 by conditions by rows, to multiply."""
    judged = np.empty((2, len(conditions), len(table)), dtype=np.float32)
    for index, condition in enumerate(conditions):
        judged[:, index] = condition.judge(table)
    return judged


def _without_implied(rules: Sequence[Rule], real: pd.DataFrame) -> list[Rule]:
    """Drop, in turn, each rule that a chain of the remaining ones gives.

    A gap cuts a chain, so it may pass only through columns filled wherever both its ends are.
    """
    nodes = list(dict.fromkeys(part for rule in rules for part in rule.parts))
    place = {node: index for index, node in enumerate(nodes)}
    if not nodes:
        return []
    holds, fails = _judged(real, nodes).astype(bool)
    opposite = _opposites(nodes, holds, fails)
    is_order = rules[0].form is not Form.IMPLIES
    unknown = np.packbits(fails if is_order else ~(holds | fails), axis=1)

    def links(rule: Rule) -> list[tuple[int, int]]:
        start, end = (place[part] for part in rule.parts)
        reversible = start in opposite and end in opposite
        return [(start, end), *([(opposite[end], opposite[start])] if reversible else [])]

    graph = np.zeros((len(nodes), len(nodes)), dtype=int)
    for rule in rules:
        graph[tuple(zip(*links(rule), strict=True))] += 1
    kept = []
    for rule in rules:
        own = tuple(zip(*links(rule), strict=True))
        start, end = links(rule)[0]
        graph[own] -= 1
        passable = ~(unknown & ~(unknown[start] | unknown[end])).any(axis=1)
        if not _reaches(graph, passable, start, end):
            graph[own] += 1
            kept.append(rule)
    return kept


def _opposites(nodes: Sequence[Condition], holds: Booleans, fails: Booleans) -> dict[int, int]:
    """For each condition of a two-valued column, the other one."""
    holding = {(node.column, holds[index].tobytes()): index for index, node in enumerate(nodes)}
    failing = ((node.column, fails[index].tobytes()) for index, node in enumerate(nodes))
    return {index: holding[key] for index, key in enumerate(failing) if key in holding}


def _reaches(graph: np.ndarray, passable: Booleans, start: int, end: int) -> bool:
    seen = frontier = np.arange(len(graph)) == start
    while frontier.any() and not seen[end]:
        frontier = graph[frontier].any(axis=0) & passable & ~seen
        seen = seen | frontier
    return bool(seen[end])
