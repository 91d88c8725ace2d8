"""What a table is meant to predict, and all that depends on its kind."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from engine.data.columns import Column
from engine.data.neighbours import Booleans, count_patients
from engine.data.numeric import Floats, Integers, to_numbers
from engine.errors import Refusal

RARE_CLASS = 0.1


class Measure(StrEnum):
    """Of how well a model predicts an outcome."""

    F1 = "f1"
    AUC = "auc"

    @property
    def heading(self) -> str:
        return self.upper()


@dataclass(frozen=True)
class Outcome:
    """A column of classes."""

    column: Column
    positive: str | None = None
    """The class that counts as the event. None averages over the classes."""

    measures = (Measure.F1, Measure.AUC)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.column.levels

    @property
    def words(self) -> str:
        return f"{self.name} is {self.positive}"

    @property
    def positive_code(self) -> int | None:
        return None if self.positive is None else self.classes.index(self.positive)

    def leading(self, shares: Floats | None) -> Measure:
        """Choose the measure that leads. With a rare class, F1 at a cut of 0.5 says little."""
        is_rare = shares is not None and shares[shares > 0].min(initial=1) < RARE_CLASS
        return Measure.AUC if is_rare else Measure.F1

    def strata(self, numbers: Floats) -> Floats:
        """Group the column's numbers for the split and an export's quotas. NaN is a gap."""
        return numbers

    def is_known(self, table: pd.DataFrame) -> Booleans:
        return table[self.name].notna().to_numpy()

    def truth(self, table: pd.DataFrame) -> Integers:
        """Give what a model is to predict, in the rows that have it."""
        return table[self.name].dropna().cat.codes.to_numpy(np.intp)

    def shares(self, table: pd.DataFrame) -> Floats:
        return table[self.name].value_counts(normalize=True, sort=False).fillna(0).to_numpy()

    def holders(self, table: pd.DataFrame, owners: Integers) -> Integers:
        """Count the patients who hold each class."""
        codes = table[self.name].cat.codes.to_numpy(np.intp)
        return count_patients(codes, owners, len(self.classes))

    def against_rest(self, train: pd.DataFrame, level: str | None = None) -> "Outcome":
        """Make one class the event: by default the positive one, or of many the commonest."""
        level = level or self.positive or self.classes[self.shares(train).argmax()]
        if level not in self.classes:
            raise Refusal(f"outcome must be one of {', '.join(self.classes)}, not {level!r}.")
        return replace(self, positive=level)

    def events(self, table: pd.DataFrame) -> Floats:
        """Mark the positive class with 1, the rest with 0, and a gap with NaN."""
        codes = to_numbers(table[self.name], self.column)
        return np.where(np.isnan(codes), np.nan, codes == self.positive_code)

    def regression(self, events: Floats, design: Floats) -> Any:
        """Set up statsmodels' model of the outcome, with an intercept as its last term."""
        from statsmodels.discrete.discrete_model import Logit

        return Logit(events, np.column_stack([design, np.ones(len(design))]), check_rank=False)
