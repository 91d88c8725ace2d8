"""One logistic regression, which says in plain words when it cannot be fitted."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Dataset
from engine.data.neighbours import count_patients
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers, to_matrix, to_numbers
from engine.data.outcome import Outcome
from engine.errors import Refusal

FEWEST_EVENTS = 10
EVENTS_A_TERM = 2
MOST_TERMS = 60
LEAST_EIGENVALUE = 1e-5
# Of a log odds ratio per standard deviation. Separation sends it to thousands.
LARGEST_ERROR = 25.0


@dataclass(frozen=True)
class Term:
    """One coefficient: a column in steps of `unit`, or one level of it against the reference."""

    column: Column
    label: str
    comparison: str
    """What its odds ratio compares, in words."""
    level: int | None = None
    unit: float = 1.0


@dataclass(frozen=True, eq=False)
class Fit:
    """Log odds ratios and their standard errors by term; NaN for a term that never varies."""

    coefficients: Floats
    errors: Floats
    rows: int
    design_effects: Floats
    """How many times each variance grew by allowing for patients' repeated rows."""


class Regression:
    """Terms, references and units all come from the training rows, so every fit is comparable."""

    def __init__(self, dataset: Dataset, predictors: Sequence[Column], outcome: Outcome) -> None:
        self._predictors, self._outcome = predictors, outcome
        numbers = to_matrix(dataset.train, predictors)
        complete = ~np.isnan(numbers).any(axis=1) & ~np.isnan(outcome.events(dataset.train))
        patients = dataset.train_owners[complete]
        self._levels: dict[str, Integers] = {}
        self.terms: list[Term] = []
        for column, values in zip(predictors, numbers.T, strict=True):
            if column.kind in (Kind.NOMINAL, Kind.BINARY):
                holders = count_patients(values[complete].astype(int), patients, len(column.levels))
                self._levels[column.name] = np.flatnonzero(holders >= FEWEST_PATIENTS)
                self.terms += _level_terms(column, self._levels[column.name], holders)
            else:
                self.terms.append(_number_term(column, values))
        if len(self.terms) > MOST_TERMS:
            raise Refusal(
                f"These predictors need {len(self.terms)} odds ratios, and at most {MOST_TERMS} "
                "can be shown. Choose fewer, or leave out those with many levels."
            )

    def fit(self, table: pd.DataFrame, patients: Integers | None = None) -> Fit:
        """Fit the complete rows. With `patients`, standard errors are clustered by patient."""
        numbers = {c.name: to_numbers(table[c.name], c) for c in self._predictors}
        events = self._outcome.events(table)
        usable = ~np.isnan(events + sum(numbers.values()))
        for name, levels in self._levels.items():
            usable &= np.isin(numbers[name], levels)
        events = events[usable]
        groups = None if patients is None else patients[usable]
        needed = max(FEWEST_EVENTS, EVENTS_A_TERM * len(self.terms))
        if rarer_side(events, groups) < needed:
            unit = "rows" if groups is None else "patients"
            raise Refusal(
                f"Too few {unit} have all these predictors filled in: {needed} are needed where "
                f"{self._outcome.words}, and {needed} where it is not. Choose fewer predictors, "
                "or ones with fewer gaps."
            )
        design = np.empty((len(events), len(self.terms)))
        for term, target in zip(self.terms, design.T, strict=True):
            values = numbers[term.column.name][usable]
            target[:] = values / term.unit if term.level is None else values == term.level
        varies = np.ptp(design, axis=0) > 0
        if not varies.any():
            raise Refusal("None of these predictors varies in the rows that have them all.")
        labels = np.array([term.label for term in self.terms])[varies]
        found = np.full((3, len(self.terms)), np.nan)
        found[:, varies] = _solved(self._outcome, design[:, varies], events, groups, labels)
        coefficients, errors, design_effects = found
        return Fit(coefficients, errors, len(events), design_effects)


def rarer_side(events: Floats, patients: Integers | None) -> int:
    """Count the patients who have the outcome or who lack it, whichever are fewer."""
    owners = np.arange(len(events)) if patients is None else patients
    return int(count_patients(events.astype(np.intp), owners, 2).min())


def _level_terms(column: Column, levels: Integers, holders: Integers) -> list[Term]:
    if len(levels) < 2:
        raise Refusal(
            f"{column.name} has no two levels of {FEWEST_PATIENTS} patients each among the rows "
            "that have all these predictors. Leave it out, or those with many gaps."
        )
    reference = 0 if column.kind is Kind.BINARY else int(holders.argmax())
    against = f"against {column.levels[reference]}"
    return [
        Term(column, f"{column.name} = {column.levels[level]}", against, level)
        for level in levels.tolist()
        if level != reference
    ]


def _number_term(column: Column, values: Floats) -> Term:
    if column.kind is Kind.ORDINAL:
        return Term(column, column.name, "per step up its scale")
    spread = float(np.nan_to_num(pd.Series(values).std())) or 1.0
    size = f"{spread:.3g}"
    if column.kind is Kind.DATE:
        size = f"{spread / (SECONDS_A_DAY if column.has_time else 1):.3g} days"
    return Term(column, column.name, f"per real standard deviation ({size})", unit=spread)


def _solved(
    outcome: Outcome, design: Floats, events: Floats, groups: Integers | None, labels: np.ndarray
) -> Floats:
    """Coefficients, standard errors and design effects. Standardising keeps the solve stable."""
    spread = design.std(axis=0)
    design = (design - design.mean(axis=0)) / spread
    eigenvalues, vectors = np.linalg.eigh(design.T @ design / len(design))
    if eigenvalues[0] < LEAST_EIGENVALUE:
        names = ", ".join(labels[np.abs(vectors[:, 0]) > 0.05])
        raise Refusal(
            f"These predictors repeat one another (collinearity), so their effects cannot be told "
            f"apart: {names}. Leave one of them out."
        )
    model = outcome.regression(events, design)
    with warnings.catch_warnings(action="ignore"):
        try:
            result = model.fit(disp=False)
            wild = ~(result.bse[:-1] < LARGEST_ERROR)
            settled = result.mle_retvals["converged"] and not wild.any()
        except np.linalg.LinAlgError:
            wild, settled = np.ones(len(labels), dtype=bool), False
    if not settled:
        names = ", ".join(labels[wild] if wild.any() else labels)
        raise Refusal(
            "The outcome is predicted without error for some or all rows (separation), so no odds "
            f"ratio exists. Leave out one or more of: {names}."
        )
    unclustered = result.bse[:-1]
    if groups is not None:
        result = model.fit(
            result.params, disp=False, cov_type="cluster", cov_kwds={"groups": groups}
        )
    errors = result.bse[:-1]
    return np.array([result.params[:-1] / spread, errors / spread, (errors / unclustered) ** 2])
