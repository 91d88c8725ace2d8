"""Find the rules that every real row obeys, so that impossible patients can be caught.

A rule is kept only if unrelated columns would almost surely have broken it, allowing for the
number of rules tried; that leaves out ranges that never overlap and levels with few rows. Evidence
is counted on one row a patient, while any training or test row can refute a rule.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln

from engine.data.columns import NUMBERS, Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, to_matrix
from engine.rules.definition import CellState, Condition, Rule, RuleForm, judge_all, magnitudes
from engine.rules.implied import without_implied

CHANCE = 0.001
"""The odds that unrelated columns give any rule of one form."""
FEWEST_WITNESSES = 10
"""Patients to whom a rule applies, and patients who could have broken it."""
LEAST_OVERLAP = 0.05
"""The share of rows that an order must bind, were the two columns unrelated."""
MOST_LEVELS = 30
FIRST_LOOK = 500
CAUSES_A_BLOCK = 500


def find_rules(dataset: Dataset) -> tuple[Rule, ...]:
    """List the schema's formulas and the user's rules, and then the rules that the rows show."""
    schema = dataset.schema
    # A recoding says all that there is to say of its two columns' levels.
    settled = [set(formula.columns) for formula in schema.formulas if formula.steps]
    shown = (
        rule
        for rule in _shown(dataset)
        if set(rule.columns) not in settled
        or any(part.state is CellState.FILLED for part in rule.parts)
    )
    return (*map(Rule.computing, schema.formulas), *map(Rule.stating, schema.checks), *shown)


def _shown(dataset: Dataset) -> tuple[Rule, ...]:
    """Orders, implications and columns filled together, without those that others imply."""
    real = pd.concat([dataset.train, dataset.test]) if len(dataset.test) else dataset.train
    witnesses = dataset.train.iloc[np.unique(dataset.train_owners, return_index=True)[1]]
    # Nearly empty records would tie every column's gaps to every other's.
    filled = witnesses.notna().sum(axis=1)
    witnesses = witnesses[filled >= filled.median() / 2]
    columns = dataset.schema.used
    blocks = _blocks(real, [part for column in columns for part in _conditions(witnesses, column)])
    return (
        *without_implied(_orders(real, witnesses, columns), real),
        *without_implied(_implications(real, witnesses, [block[0] for block in blocks]), real),
        *_equivalences(witnesses, blocks),
    )


def broken(rules: Sequence[Rule], table: pd.DataFrame, schema: Schema) -> Booleans:
    """Mark, rows by rules, whether that row breaks that rule."""
    result = np.empty((len(table), len(rules)), dtype=bool, order="F")
    for index, rule in enumerate(rules):
        result[:, index] = rule.broken_by(table, schema)
    return result


def _orders(real: pd.DataFrame, witnesses: pd.DataFrame, columns: Sequence[Column]) -> list[Rule]:
    families = {
        RuleForm.AT_MOST: [column for column in columns if column.kind in NUMBERS],
        RuleForm.NOT_AFTER: [column for column in columns if column.kind is Kind.DATE],
    }
    rules = []
    for form, family in families.items():
        tried = len(family) * (len(family) - 1)
        for low, high in _possible_orders(real, family):
            if (magnitudes(real, low, high) > magnitudes(real, high, low)).any():
                continue
            lesser, greater = magnitudes(witnesses, low, high), magnitudes(witnesses, high, low)
            if _order_is_telling(lesser, greater, tried):
                parts = (Condition(column=low.name), Condition(column=high.name))
                rules.append(Rule(form=form, parts=parts))
    return rules


def _possible_orders(real: pd.DataFrame, family: list[Column]) -> Iterator[tuple[Column, Column]]:
    """The pairs (lesser, greater) that the first rows allow, and whose ranges overlap."""
    if not family or family[0].kind is Kind.DATE:
        # How two dates compare depends on whether both have times.
        yield from permutations(family, 2)
        return
    numbers = to_matrix(real, family)
    head, lowest, highest = numbers[:FIRST_LOOK], np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    for low, values in enumerate(head.T):
        allowed = ~(values[:, None] > head).any(axis=0) & (highest[low] > lowest)
        yield from ((family[low], family[high]) for high in np.flatnonzero(allowed) if high != low)


def _order_is_telling(lesser: Floats, greater: Floats, tried: int) -> bool:
    """Whether shuffling one column would break the order often, and almost surely."""
    both = ~np.isnan(lesser + greater)
    rows = int(both.sum())
    if rows < FEWEST_WITNESSES:
        return False
    lesser, greater = lesser[both], greater[both]
    # Only the values in the stretch that both columns reach can break the order.
    lesser, greater = lesser[lesser > greater.min()], greater[greater < lesser.max()]
    overlap = np.searchsorted(np.sort(greater), np.sort(lesser)).sum() / rows**2
    return bool(overlap >= LEAST_OVERLAP and rows * np.log1p(-overlap) < np.log(CHANCE / tried))


def _conditions(witnesses: pd.DataFrame, column: Column) -> list[Condition]:
    """Being filled, each commoner level, and being 0 or not, where many patients are either way."""
    name, values = column.name, witnesses[column.name]
    states: list[tuple[CellState, str | None]] = [(CellState.FILLED, None)]
    if column.is_category:
        commonest = set(values.value_counts().index[:MOST_LEVELS])
        states += [(CellState.LEVEL, level) for level in column.levels if level in commonest]
    elif column.kind in NUMBERS and values.min() == 0:
        states += [(CellState.ZERO, None), (CellState.NOT_ZERO, None)]
    conditions = [Condition(column=name, state=state, level=level) for state, level in states]
    return [c for c in conditions if min(map(np.sum, c.judge(witnesses))) >= FEWEST_WITNESSES]


def _blocks(real: pd.DataFrame, conditions: Sequence[Condition]) -> list[list[Condition]]:
    """Conditions grouped where they hold, and fail, in the very same rows."""
    blocks: dict[bytes, list[Condition]] = {}
    for condition in conditions:
        blocks.setdefault(np.packbits(condition.judge(real)).tobytes(), []).append(condition)
    return list(blocks.values())


def _equivalences(witnesses: pd.DataFrame, blocks: Sequence[list[Condition]]) -> list[Rule]:
    """A rule for each block, unless the block of its opposites already says as much."""
    rules: list[Rule] = []
    said: dict[bytes, set[str]] = {}
    for block in sorted(blocks, key=len, reverse=True):
        holds, fails = block[0].judge(witnesses)
        names = {part.column for part in block}
        if len(block) > 1 and not names <= said.get(np.packbits([fails, holds]).tobytes(), set()):
            said[np.packbits([holds, fails]).tobytes()] = names
            rules.append(Rule(form=RuleForm.TOGETHER, parts=tuple(block)))
    return rules


def _implications(
    real: pd.DataFrame, witnesses: pd.DataFrame, conditions: Sequence[Condition]
) -> list[Rule]:
    """Those that no row breaks and Fisher's exact test finds telling, the widest first."""
    if not conditions:
        return []
    everywhere, witnessed = judge_all(real, conditions), judge_all(witnesses, conditions)
    found = [
        pair
        for start in range(0, len(conditions), CAUSES_A_BLOCK)
        for pair in _telling(everywhere, witnessed, start)
    ]
    pairs = [(first, second) for _, first, second in sorted(found)]
    return [
        Rule(form=RuleForm.IMPLIES, parts=(cause, effect))
        for cause, effect in ((conditions[first], conditions[second]) for first, second in pairs)
        if cause.column != effect.column
        # A patient with one more gap is not impossible, unless a later answer hangs on it.
        and (effect.state is not CellState.FILLED or cause.state is CellState.FILLED)
    ]


def _telling(real: np.ndarray, witnesses: np.ndarray, start: int) -> Iterator[tuple[int, int, int]]:
    """For a block of causes in two results of `judge_all`: minus the support, cause and effect."""
    causes, (holds, fails) = slice(start, start + CAUSES_A_BLOCK), witnesses
    supports = holds[causes] @ holds.T
    first, second = np.nonzero((real[0, causes] @ real[1].T == 0) & (supports >= FEWEST_WITNESSES))
    support, neither, only_then = (
        counts[first, second].astype(int)
        for counts in (supports, fails[causes] @ fails.T, fails[causes] @ holds.T)
    )
    log_chance = (
        gammaln(support + only_then + 1)
        + gammaln(only_then + neither + 1)
        - gammaln(only_then + 1)
        - gammaln(support + only_then + neither + 1)
    )
    telling = (neither >= FEWEST_WITNESSES) & (log_chance < np.log(CHANCE / len(holds) ** 2))
    return zip(-support[telling], first[telling] + start, second[telling], strict=True)
