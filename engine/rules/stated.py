"""The user's own rules and formulas, checked against their table."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError

import pandas as pd

from engine.data.columns import Column
from engine.data.derived.evaluation import Cells, holds
from engine.data.derived.formula import Check, Formula, in_order
from engine.data.derived.language import assigned, parse
from engine.data.neighbours import Booleans
from engine.errors import Refusal
from engine.wording import listed

MOST_BROKEN = 0.5
"""Of the rows that a rule speaks of. Past this it is mistyped, or would make another table."""


@dataclass(frozen=True)
class Stated:
    formulas: tuple[Formula, ...]
    """The statements that give a column its value, in the order of computing."""
    checks: tuple[Check, ...]
    """The others. A row that breaks one is replaced."""
    breaches: dict[str, int]
    """For each statement that real rows break, their number."""


def read_stated(statements: Sequence[str], real: pd.DataFrame, columns: Sequence[Column]) -> Stated:
    """Read the statements, or refuse one and say why."""
    formulas, checks, breaches = [], [], {}
    cells = Cells.of(real if statements else real.iloc[:0], columns)
    for statement in dict.fromkeys(filter(None, map(str.strip, statements))):
        try:
            formula, breaks = _read(statement, cells)
        except Refusal as refusal:
            raise Refusal(f"The rule “{statement[:200]}” cannot be used. {refusal}") from None
        if formula:
            formulas.append(formula)
        else:
            names = (cells.column(name).name for name in parse(statement).names)
            checks.append(Check(statement=statement, columns=tuple(dict.fromkeys(names))))
        if breaks.any():
            breaches[statement] = int(breaks.sum())
    try:
        return Stated(in_order(formulas), tuple(checks), breaches)
    except CycleError as error:
        circle = list(dict.fromkeys(formulas[index].column for index in error.args[1]))
        raise Refusal(
            f"The formulas for {listed(circle)} need their own results. Remove one."
        ) from None


def _read(statement: str, cells: Cells) -> tuple[Formula | None, Booleans]:
    tree, formula = parse(statement), None
    if not tree.names:
        raise Refusal("It names no column.")
    if assignment := assigned(tree):
        name, value = assignment
        formula = Formula(
            column=cells.column(name).name,
            sources=tuple(dict.fromkeys(cells.column(source).name for source in value.names)),
            expression=statement,
            is_stated=True,
            words=statement,
        )
        obeys, breaks = formula.judge(cells)
    else:
        truth = holds(tree, cells)
        obeys, breaks = truth == 1, truth == 0
    if breaks.sum() > MOST_BROKEN * (obeys | breaks).sum():
        raise Refusal("Most of the real rows that it speaks of break it. Check its units.")
    if formula and not obeys.any():
        raise Refusal("It gives no value in any real row.")
    return formula, breaks
