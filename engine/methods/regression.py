"""One logistic, linear or Cox regression, which says in plain words when it cannot be fitted."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import stdtrit

from engine.data.columns import Column
from engine.data.dataset import Dataset
from engine.data.neighbours import Booleans, count_patients
from engine.data.numeric import Floats, Integers
from engine.data.outcome import Outcome
from engine.errors import Refusal
from engine.methods.estimates import Estimate, Fit, Z
from engine.methods.terms import coding

FEWEST_EVENTS = 10
EVENTS_A_TERM = 2
MOST_TERMS = 60
LEAST_EIGENVALUE = 1e-5
# Of a log ratio per standard deviation. Separation sends it to thousands.
LARGEST_ERROR = 25.0
LARGEST_SCORE = 1e-4
LEAST_UNEXPLAINED = 1e-12


class Regression:
    """Terms, references and units all come from one real table, so every fit is comparable."""

    def __init__(self, dataset: Dataset, predictors: Sequence[Column], outcome: Outcome) -> None:
        self.outcome, train = outcome, dataset.train
        names = [column.name for column in predictors]
        complete = outcome.is_known(train) & train[names].notna().all(axis=1).to_numpy()
        rows, patients = train.loc[complete, names], dataset.train_owners[complete]
        self._codings = [coding(column, rows, patients) for column in predictors]
        self.terms = [term for one in self._codings for term in one.terms]
        self._contrasts = block_diag(*(one.contrasts for one in self._codings))
        self._labels = np.array([term.label for term in self.terms if not term.is_extra])
        if self.size > MOST_TERMS:
            raise Refusal(
                f"These columns need {self.size} {outcome.effect}s, and at most {MOST_TERMS} "
                "can be shown. Choose fewer, or leave out those with many levels."
            )

    @property
    def size(self) -> int:
        """Count its coefficients."""
        return len(self._labels)

    def design(self, table: pd.DataFrame) -> tuple[Floats, Booleans]:
        """Give the design of the complete rows, and mark those rows."""
        design = np.hstack([one.design(table) for one in self._codings])
        usable = self.outcome.is_known(table) & np.isfinite(design).all(axis=1)
        return design[usable], usable

    def fit(self, table: pd.DataFrame, patients: Integers | None = None) -> Fit:
        """Fit the complete rows. With `patients`, standard errors are clustered by patient."""
        design, usable = self.design(table)
        rows, groups = table.loc[usable, self.outcome.names], None
        if patients is not None:
            groups = patients[usable]
        self._check_evidence(rows, groups)
        varies = np.ptp(design, axis=0) > 0
        if not varies.any():
            raise Refusal("None of these columns varies in the rows that have them all.")
        # Standardising keeps the solve stable.
        design, spread = design[:, varies], design[:, varies].std(axis=0)
        design = (design - design.mean(axis=0)) / spread
        _check_collinearity(design, self._labels[varies])
        with warnings.catch_warnings(action="ignore"):
            result = _solved(self.outcome, rows, design, self._labels[varies])
            estimates = _estimates(result, self._contrasts[:, varies] / spread, groups)
        is_lost = self._contrasts[:, ~varies].any(axis=1)
        kept = (
            None if lost else Estimate(**one) for one, lost in zip(estimates, is_lost, strict=True)
        )
        return Fit(estimates=tuple(kept), rows=len(rows))

    def risks(self, table: pd.DataFrame, fit: Fit) -> Floats:
        """Give the linear predictor of the complete rows."""
        basic = [not term.is_extra for term in self.terms]
        values = np.array([one.value if one else 0 for one in fit.estimates])[basic]
        return self.design(table)[0] @ (values / self._contrasts[basic].diagonal())

    def _check_evidence(self, rows: pd.DataFrame, groups: Integers | None) -> None:
        needed = max(FEWEST_EVENTS, EVENTS_A_TERM * self.size)
        if evidence(self.outcome, rows, groups) >= needed:
            return
        where = f" where {self.outcome.words}" if self.outcome.classes else ""
        if self.outcome.is_classified:
            where += f", and {needed} where it is not"
        advice = " Choose fewer columns, or ones with fewer gaps." * (len(self._codings) > 1)
        raise Refusal(
            f"Too few {'rows' if groups is None else 'patients'} have all its columns filled in: "
            f"{needed} are needed{where}.{advice}"
        )


def evidence(outcome: Outcome, rows: pd.DataFrame, patients: Integers | None) -> int:
    """Count the patients who limit a model: of the rarer class, with the event, or all."""
    owners = np.arange(len(rows)) if patients is None else patients
    if not outcome.classes:
        return len(np.unique(owners))
    sides = count_patients(outcome.events(rows).astype(np.intp), owners, 2)
    return int(sides.min() if outcome.is_classified else sides[1])


def _check_collinearity(design: Floats, labels: np.ndarray) -> None:
    eigenvalues, vectors = np.linalg.eigh(design.T @ design / len(design))
    if eigenvalues[0] < LEAST_EIGENVALUE:
        names = ", ".join(labels[np.abs(vectors[:, 0]) > 0.05])
        raise Refusal(
            f"These columns repeat one another (collinearity), so their effects cannot be told "
            f"apart: {names}. Leave one of them out."
        )


def _solved(outcome: Outcome, rows: pd.DataFrame, design: Floats, labels: np.ndarray) -> Any:
    model, wild = outcome.regression(rows, design), np.zeros(len(labels), bool)
    if not outcome.is_ratio:
        result = model.fit()
        if np.ptp(model.endog) and 1 - result.rsquared > LEAST_UNEXPLAINED:
            return result
        raise Refusal(f"{outcome.name} follows from these columns without error, or never varies.")
    # Newton's full steps can overshoot where a column has a long tail. BFGS then finds a start.
    for is_careful in (False, True):
        with suppress(np.linalg.LinAlgError, ValueError):
            start = model.fit(method="bfgs", disp=False).params if is_careful else None
            result = model.fit(start_params=start, disp=False)
            wild = ~(result.bse[: len(labels)] < LARGEST_ERROR)
            if not wild.any() and np.abs(model.score(result.params)).max() < LARGEST_SCORE:
                return result
    raise Refusal(
        "The outcome is predicted without error for some or all rows (separation), so no "
        f"{outcome.effect} exists. Leave out one or more of: "
        f"{', '.join(labels[wild] if wild.any() else labels)}."
    )


def _estimates(result: Any, contrasts: Floats, groups: Integers | None) -> list[dict[str, float]]:
    from statsmodels.stats.sandwich_covariance import cov_cluster, cov_white_simple

    size, is_linear = contrasts.shape[1], hasattr(result, "rsquared")

    def errors_by(covariance: Floats) -> Floats:
        return np.sqrt(((contrasts @ covariance[:size, :size]) * contrasts).sum(axis=1))

    errors = plain = errors_by(result.cov_params())
    if groups is None:
        robust = errors_by(result.cov_HC3 if is_linear else cov_white_simple(result))
    else:
        errors = robust = errors_by(cov_cluster(result, groups))
    reach = float(stdtrit(result.df_resid, 0.975)) if is_linear else Z
    found = {
        "value": contrasts @ result.params[:size],
        "error": errors,
        "noise": np.where(np.isfinite(robust), np.maximum(plain, robust), plain),
        "design_effect": (errors / plain) ** 2,
    }
    return [
        dict(zip(found, one, strict=True), reach=reach) for one in zip(*found.values(), strict=True)
    ]
