"""One rule that real rows obey: its words, and which rows break it."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import pandas as pd
from pydantic import BaseModel

from engine.data.columns import Column, Kind
from engine.data.dataset import Schema
from engine.data.derived.evaluation import Cells, holds
from engine.data.derived.formula import Check, Formula
from engine.data.derived.language import parse
from engine.data.neighbours import Booleans
from engine.data.numeric import SECONDS_A_DAY, Floats, to_numbers
from engine.keys import derive_key
from engine.wording import listed


class CellState(StrEnum):
    LEVEL = "level"
    ZERO = "0"
    NOT_ZERO = "not 0"
    FILLED = "filled"


class Condition(BaseModel, frozen=True):
    """Something that is true or false of one cell."""

    column: str
    state: CellState = CellState.FILLED
    level: str | None = None

    @property
    def words(self) -> str:
        return f"{self.column} is {self.level if self.state is CellState.LEVEL else self.state}"

    def judge(self, table: pd.DataFrame) -> tuple[Booleans, Booleans]:
        """Mark where it holds and where it fails. A gap does neither, unless filling is asked."""
        values = table[self.column]
        filled = values.notna().to_numpy()
        if self.state is CellState.FILLED:
            return filled, ~filled
        equal = (values == (self.level if self.state is CellState.LEVEL else 0)).to_numpy()
        differs = filled & ~equal
        return (differs, equal) if self.state is CellState.NOT_ZERO else (equal, differs)


class RuleForm(StrEnum):
    AT_MOST = "at most"
    NOT_AFTER = "not after"
    IMPLIES = "implies"
    TOGETHER = "together"
    FORMULA = "formula"
    STATED = "stated"


class Rule(BaseModel, frozen=True):
    form: RuleForm
    parts: tuple[Condition, ...]
    """The lesser then the greater; the cause then the consequence; or all that go together."""
    formula: Formula | None = None
    statement: str | None = None
    """The user's own words."""

    @classmethod
    def computing(cls, formula: Formula) -> "Rule":
        parts = tuple(Condition(column=name) for name in formula.columns)
        return cls(form=RuleForm.FORMULA, parts=parts, formula=formula)

    @classmethod
    def stating(cls, check: Check) -> "Rule":
        parts = tuple(Condition(column=name) for name in check.columns)
        return cls(form=RuleForm.STATED, parts=parts, statement=check.statement)

    @property
    def key(self) -> str:
        absent = {name for name, value in self if value is None}
        return derive_key(self.model_dump(mode="json", exclude=absent))[:12]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts)

    @property
    def sentence(self) -> str:
        if said := self.formula.sentence if self.formula else self.statement:
            return said
        first, last = self.parts[0], self.parts[-1]
        if self.form is RuleForm.AT_MOST:
            return f"{first.column} never exceeds {last.column}."
        if self.form is RuleForm.NOT_AFTER:
            return f"{first.column} is never later than {last.column}."
        if self.form is RuleForm.TOGETHER:
            if all(part.state is first.state is not CellState.LEVEL for part in self.parts):
                return f"{listed(self.columns)} are {first.state} together or not at all."
            return f"All or none of these hold: {listed([part.words for part in self.parts])}."
        if first.state is CellState.FILLED:
            return f"{first.words} only when {last.words}."
        return f"Whenever {first.words}, {last.words}."

    def broken_by(self, table: pd.DataFrame, schema: Schema) -> Booleans:
        if self.formula or self.statement:
            cells = Cells.of(table, [schema.column(name) for name in self.columns])
            if self.formula:
                return self.formula.broken_by(cells)
            return holds(parse(str(self.statement)), cells) == 0
        if self.form is RuleForm.TOGETHER:
            some_hold, some_fail = np.any([part.judge(table) for part in self.parts], axis=0)
            return some_hold & some_fail
        if self.form is RuleForm.IMPLIES:
            return self.parts[0].judge(table)[0] & self.parts[1].judge(table)[1]
        lesser, greater = (schema.column(name) for name in self.columns)
        return magnitudes(table, lesser, greater) > magnitudes(table, greater, lesser)


def magnitudes(table: pd.DataFrame, column: Column, other: Column) -> Floats:
    """Give a column's numbers as they compare with another's: in days if that has no times."""
    numbers = to_numbers(table[column.name], column)
    if column.kind is Kind.DATE and column.has_time and not other.has_time:
        return np.floor(numbers / SECONDS_A_DAY)
    return numbers


def judge_all(table: pd.DataFrame, conditions: Sequence[Condition]) -> np.ndarray:
    """Mark where each condition holds and where it fails: 2 by conditions by rows, to multiply."""
    judged = np.empty((2, len(conditions), len(table)), dtype=np.float32)
    for index, condition in enumerate(conditions):
        judged[:, index] = condition.judge(table)
    return judged
