"""The target as a yes or a no: one class against the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import Column
from engine.data.dataset import Dataset
from engine.data.numeric import Floats, to_numbers
from engine.errors import Refusal


@dataclass(frozen=True)
class Outcome:
    column: Column
    level: str

    @property
    def words(self) -> str:
        return f"{self.column.name} is {self.level}"

    def of(self, table: pd.DataFrame) -> Floats:
        """1, 0, or NaN in a gap."""
        codes = to_numbers(table[self.column.name], self.column)
        return np.where(np.isnan(codes), np.nan, codes == self.column.levels.index(self.level))


def outcome_of(dataset: Dataset, level: str | None = None) -> Outcome:
    """`level` of the target; by default the positive class, or of many classes the commonest."""
    schema = dataset.schema
    if schema.target is None:
        raise Refusal("This needs a target. Choose the column that holds the outcome.")
    column = schema.column(schema.target)
    if level is None:
        level = schema.positive or str(dataset.train[column.name].value_counts().idxmax())
    if level not in column.levels:
        raise Refusal(f"outcome must be one of {', '.join(column.levels)}, not {level!r}.")
    return Outcome(column, level)
