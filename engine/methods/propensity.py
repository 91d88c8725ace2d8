"""pMSE: how well a model tells synthetic rows from real ones. 0 is not at all; 0.25 is always."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset
from engine.data.numeric import Floats, Integers, to_design, to_matrix, variables
from engine.errors import Refusal
from engine.methods.learning import MOST_PMSE_ROWS
from engine.methods.visits import likely_owners

MOST_PARAMETERS = 400
MOST_STEPS = 40
"""Of the quick fit. Newton's method takes over where they are not enough."""
SLOPE = 1e-7
"""The steepest that the mean log-likelihood may be at its top."""
FOLDS = 3
MOST_ROUNDS, PATIENCE = 100, 8
BOOSTING = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "max_depth": 5,
    "eta": 0.3,
    "max_bin": 64,
}


@dataclass(frozen=True)
class LogisticPmse:
    pmse: float
    ratio: float
    """To its expectation for a correct synthesis, (k - 1)(1 - c)²c / N; about 1 is ideal."""


def boosted_pmse(dataset: Dataset, synthetic: pd.DataFrame, seed: int) -> float:
    """Average (p - 1/2)², against the test rows or, without any, the training rows.

    Both tables weigh equally. Each row's p comes from boosted trees that never saw its patient,
    and that stopped growing when patients held back from their training stopped gaining.
    Overfitting therefore earns nothing, and nor does knowing a patient from another visit.
    """
    rng, columns = np.random.default_rng(seed), dataset.schema.used
    real = dataset.test if len(dataset.test) else dataset.train
    pooled, label = _pool(real, synthetic, rng)
    weight = len(label) / (2 * np.bincount(label))[label]
    kinds = ["c" if column.kind is Kind.NOMINAL else "q" for column in columns]
    matrix = to_matrix(pooled, columns).astype(np.float32, order="C")
    real_owners = dataset.test_owners if len(dataset.test) else dataset.train_owners
    made = pooled[label == 1]
    is_train = synthetic is dataset.train
    made_owners = dataset.train_owners[made.index] if is_train else likely_owners(dataset, made)
    turn = _turns(np.r_[real_owners[pooled.index[label == 0]], made_owners], label, rng)
    fold, stops = turn % FOLDS, turn // FOLDS % 5 == 0
    propensity = np.full(len(label), 0.5)

    def part(rows: np.ndarray) -> xgboost.DMatrix:
        # XGBoost reads the types again in every round, so they are given only where they matter.
        typed: dict[str, Any] = (
            {"feature_types": kinds, "enable_categorical": True} if "c" in kinds else {}
        )
        return xgboost.DMatrix(matrix[rows], label[rows], weight=weight[rows], **typed)

    for held_out in range(FOLDS):
        fitting, stopping = part((fold != held_out) & ~stops), part((fold != held_out) & stops)
        trees, rounds = _boost(fitting, stopping)
        if rounds:
            propensity[fold == held_out] = trees.inplace_predict(
                matrix[fold == held_out], iteration_range=(0, rounds)
            )
    return float(np.average((propensity - 0.5) ** 2, weights=weight))


def logistic_pmse(
    real: pd.DataFrame, synthetic: pd.DataFrame, columns: Sequence[Column], seed: int
) -> LogisticPmse:
    """Average (p - c)² from an unpenalised logistic model with all two-way interactions.

    c is the synthetic share of the rows. Snoke et al. (2018), J. R. Stat. Soc. A 181(3).
    """
    pooled, label = _pool(real, synthetic, np.random.default_rng(seed))
    widths = np.array([_width(pooled[column.name], column) for column in columns])
    parameters = 1 + widths.sum() + (widths.sum() ** 2 - (widths**2).sum()) // 2
    if parameters > MOST_PARAMETERS:
        raise Refusal(
            f"The logistic pMSE is absent: its model would need {parameters:,} parameters, "
            f"and more than {MOST_PARAMETERS} cannot be fitted reliably."
        )
    terms = _with_products([_terms(pooled, column).T for column in columns])
    axes, share = _independent_axes(terms), label.mean()
    pmse = float(np.mean((_propensities(terms, axes, label) - share) ** 2))
    return LogisticPmse(pmse, pmse / (axes.shape[1] * (1 - share) ** 2 * share / len(label)))


def _boost(fitting: xgboost.DMatrix, stopping: xgboost.DMatrix) -> tuple[xgboost.Booster, int]:
    """Give the trees, and the rounds that did best on `stopping`: 0 if none beat a coin toss.

    On a small table, `xgboost.train` spends longer around this loop than in it.
    """
    trees, losses = xgboost.Booster(BOOSTING, [fitting, stopping]), [np.inf]
    while len(losses) <= min(MOST_ROUNDS, int(np.argmin(losses)) + PATIENCE):
        trees.update(fitting, len(losses) - 1)
        losses.append(float(trees.eval(stopping).rpartition(":")[2]))
    return trees, int(np.argmin(losses)) if min(losses) < np.log(2) else 0


def _propensities(terms: Floats, axes: Floats, label: Integers) -> Floats:
    """Fit by maximum likelihood. Along `axes`, a table like the real one needs few steps."""
    share = label.mean()
    scale = 1 / np.sqrt(share * (1 - share))

    def odds(point: Floats) -> Floats:
        return logit(share) + scale * (point[0] + (axes @ point[1:]) @ terms)

    def loss(point: Floats) -> tuple[float, Floats]:
        logs = odds(point)
        chances = expit(logs)
        errors = (chances - label) * (scale / len(label))
        surprise = np.maximum(logs, 0) - logs * label - np.log(np.maximum(chances, 1 - chances))
        return surprise.mean(), np.r_[errors.sum(), (terms @ errors) @ axes]

    options = {"gtol": SLOPE / 10, "ftol": 0, "maxiter": MOST_STEPS, "maxcor": MOST_STEPS}
    found = minimize(
        loss, np.zeros(axes.shape[1] + 1), jac=True, method="L-BFGS-B", options=options
    )
    if np.abs(found.jac).max() < SLOPE:
        return expit(odds(found.x))
    independent = terms.T @ axes
    with warnings.catch_warnings(action="ignore"):
        # Where the tables are separable the fit cannot converge, yet its propensities are right.
        model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8, max_iter=25)
        return model.fit(independent, label).predict_proba(independent)[:, 1]


def _pool(
    real: pd.DataFrame, synthetic: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Both tables' rows, indexed by their places in their own table, and which table that is."""
    tables = [
        table.sample(MOST_PMSE_ROWS, random_state=rng) if len(table) > MOST_PMSE_ROWS else table
        for table in (real.reset_index(drop=True), synthetic.reset_index(drop=True))
    ]
    return pd.concat(tables), np.repeat([0, 1], [len(t) for t in tables])


def _turns(owners: Integers, label: Integers, rng: np.random.Generator) -> Integers:
    """Patients are dealt out in turn within each table, so that every part holds both."""
    patients, tagged = pd.factorize(2 * owners + label)
    return np.lexsort((rng.random(len(tagged)), tagged % 2)).argsort()[patients]


def _width(values: pd.Series, column: Column) -> int:
    return len(variables([column])) - (column.kind is Kind.NOMINAL) + values.hasnans


def _terms(pooled: pd.DataFrame, column: Column) -> Floats:
    """A column's main effects, standardised, with one more that marks its gaps."""
    design = to_design(pooled, [column])[:, int(column.kind is Kind.NOMINAL) :]
    gaps = pooled[column.name].isna().to_numpy()
    if gaps.any():
        typical = design[~gaps].sum(axis=0) / max((~gaps).sum(), 1)
        design = np.column_stack([np.where(gaps[:, None], typical, design), gaps])
    design = design - design.mean(axis=0)
    return design / np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)


def _with_products(blocks: list[Floats]) -> Floats:
    """Give a centred row for each main effect, and for each product of two columns' effects."""
    effects = np.ascontiguousarray(np.vstack(blocks))
    owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    pairs = np.argwhere(owners[:, None] < owners)
    terms = np.empty((len(effects) + len(pairs), effects.shape[1]))
    terms[: len(effects)] = effects
    for row, (one, other) in zip(terms[len(effects) :], pairs, strict=True):
        np.multiply(effects[one], effects[other], out=row)
    terms -= terms.mean(axis=1, keepdims=True)
    return terms


def _independent_axes(terms: Floats) -> Floats:
    """Turn the terms into uncorrelated ones of variance 1, so that aliased ones are not counted."""
    variances, axes = np.linalg.eigh(terms @ terms.T / terms.shape[1])
    kept = variances > 1e-10 * variances[-1]
    return axes[:, kept] / np.sqrt(variances[kept])
