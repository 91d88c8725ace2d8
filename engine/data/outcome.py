"""What a table is meant to predict, and all that depends on its kind."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from engine.data.columns import Column
from engine.data.neighbours import Booleans, count_patients
from engine.data.numeric import Floats, Integers, to_numbers
from engine.errors import Refusal

RARE_CLASS = 0.1
QUINTILES = (0.2, 0.4, 0.6, 0.8)


class Measure(StrEnum):
    """Of how well a model predicts an outcome."""

    F1 = "f1"
    AUC = "auc"
    R2 = "r2"
    C_INDEX = "c_index"

    @property
    def heading(self) -> str:
        return {Measure.R2: "R²", Measure.C_INDEX: "C-index"}.get(self, self.upper())

    @property
    def barely(self) -> float:
        """Give the value under which a model hardly predicts at all."""
        return 0.05 if self is Measure.R2 else 0.6


@dataclass(frozen=True)
class Outcome:
    """A column of classes. The other two kinds say where they differ."""

    column: Column
    positive: str | None = None
    """The class that counts as the event. None averages over the classes."""

    measures: ClassVar[tuple[Measure, ...]] = (Measure.F1, Measure.AUC)
    """The last one does not depend on a cut."""
    is_classified: ClassVar[bool] = True
    """Whether a model predicts its classes, and not a number."""
    model: ClassVar[str] = "logistic regression"
    effect: ClassVar[str] = "odds ratio"
    is_ratio: ClassVar[bool] = True
    """Whether an effect is the exponential of its coefficient."""
    average: ClassVar[str] = "Rate of the outcome"
    """Names the mean of `events`."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def names(self) -> list[str]:
        """List its columns. None of them is ever a predictor."""
        return [self.name]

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
        return self.measures[-1 if is_rare else 0]

    def strata(self, numbers: Floats) -> Floats:
        """Group the column's numbers, so that a split keeps each group's share. NaN is a gap."""
        return numbers

    def is_known(self, table: pd.DataFrame) -> Booleans:
        return ~np.any([table[name].array.isna() for name in self.names], axis=0)

    def truth(self, table: pd.DataFrame) -> np.ndarray:
        """Give what a prediction is measured against, in the rows that have it."""
        codes = table[self.name].array.codes.astype(np.intp)
        return codes[codes >= 0]

    def taught(self, table: pd.DataFrame) -> np.ndarray:
        """Give what a model is trained to predict, in the rows that have it."""
        return self.truth(table)

    def shares(self, table: pd.DataFrame) -> Floats | None:
        return table[self.name].value_counts(normalize=True, sort=False).fillna(0).to_numpy()

    def holders(self, table: pd.DataFrame, owners: Integers) -> Integers:
        """Count the patients who hold each class or, without classes, a value."""
        codes = table[self.name].cat.codes.to_numpy(np.intp)
        return count_patients(codes, owners, len(self.classes))

    def against_rest(self, train: pd.DataFrame, level: str | None = None) -> Self:
        """Make one class the event: by default the positive one, or of many the commonest."""
        level = level or self.positive or str(train[self.name].value_counts().idxmax())
        if level not in self.classes:
            raise Refusal(f"outcome must be one of {', '.join(self.classes)}, not {level!r}.")
        return replace(self, positive=level)

    def events(self, table: pd.DataFrame) -> Floats:
        """Mark the positive class with 1, the rest with 0, and a gap with NaN."""
        codes = to_numbers(table[self.name], self.column)
        return np.where(np.isnan(codes), np.nan, codes == self.positive_code)

    def regression(self, table: pd.DataFrame, design: Floats) -> Any:
        """Set up statsmodels' model of rows without gaps. Any intercept is its last term."""
        from statsmodels.discrete.discrete_model import Logit

        return Logit(self.events(table), _with_intercept(design), check_rank=False)


@dataclass(frozen=True)
class Measurement(Outcome):
    """A number."""

    measures = (Measure.R2,)
    is_classified = False
    model = "linear regression"
    effect = "difference"
    is_ratio = False
    average = "Mean of the outcome"

    @property
    def words(self) -> str:
        return self.name

    def strata(self, numbers: Floats) -> Floats:
        fifths = np.searchsorted(np.nanquantile(numbers, QUINTILES), numbers)
        return np.where(np.isnan(numbers), np.nan, fifths)

    def truth(self, table: pd.DataFrame) -> Floats:
        return table[self.name].dropna().to_numpy(float)

    def shares(self, table: pd.DataFrame) -> None:
        return None

    def holders(self, table: pd.DataFrame, owners: Integers) -> Integers:
        return np.array([len(np.unique(owners[self.is_known(table)]))])

    def against_rest(self, train: pd.DataFrame, level: str | None = None) -> Self:
        return self

    def events(self, table: pd.DataFrame) -> Floats:
        """Give the number itself."""
        return table[self.name].to_numpy(float)

    def regression(self, table: pd.DataFrame, design: Floats) -> Any:
        from statsmodels.regression.linear_model import OLS

        return OLS(self.events(table), _with_intercept(design), hasconst=True)


@dataclass(frozen=True, kw_only=True)
class Survival(Outcome):
    """The time to an event. A row of any other class is censored at its time."""

    time: Column

    measures = (Measure.C_INDEX,)
    is_classified = False
    model = "Cox regression"
    effect = "hazard ratio"
    average = "Share with the event"

    @property
    def names(self) -> list[str]:
        return [self.name, self.time.name]

    def times(self, table: pd.DataFrame) -> Floats:
        return to_numbers(table[self.time.name], self.time)

    def truth(self, table: pd.DataFrame) -> Floats:
        """Give two columns: the time, and whether it ended in the event."""
        return np.column_stack([self.times(table), self.events(table)])[self.is_known(table)]

    def taught(self, table: pd.DataFrame) -> Floats:
        """Give log-rank scores: the event, less the events expected by then. Higher is sooner.

        Splitting them by least squares approximates the log-rank test (LeBlanc and Crowley 1992).
        """
        times, events = self.truth(table).T
        _, places, leaving = np.unique(times, return_inverse=True, return_counts=True)
        at_risk = leaving[::-1].cumsum()[::-1]
        return events - (np.bincount(places, events) / at_risk).cumsum()[places]

    def regression(self, table: pd.DataFrame, design: Floats) -> Any:
        from engine.data.regressions.cox import Cox

        return Cox(self.times(table), self.events(table), design)


def outcome_in(column: Column, positive: str | None = None, time: Column | None = None) -> Outcome:
    """Choose the kind of outcome that these columns hold."""
    if time:
        return Survival(column, positive, time=time)
    return Outcome(column, positive) if column.is_category else Measurement(column)


def _with_intercept(design: Floats) -> Floats:
    return np.column_stack([design, np.ones(len(design))])
