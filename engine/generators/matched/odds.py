"""Classifiers whose scores tell which rows have like chances of each level."""

import warnings
from dataclasses import dataclass

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Floats, Integers
from engine.generators.matched.margins import FEW_LEVELS
from engine.generators.matched.terms import Monomial, choose_terms, expand

INVERSE_PENALTY = 3.0
BOOSTING = {
    "objective": "multi:softprob",
    "max_depth": 7,
    "eta": 0.25,
    "min_child_weight": 2,
    "nthread": 1,
}
MOST_TREES = 240
PATIENCE = 15
ROWS_A_STOPPING_ROW = 8


@dataclass(frozen=True)
class Logistic:
    terms: list[Monomial]
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, matrix: Floats, codes: Integers, chance: float) -> "Logistic | None":
        counts = np.bincount(codes)
        levels = np.flatnonzero(counts >= FEWEST_PATIENTS)
        if not 2 <= len(levels) <= FEW_LEVELS:
            return None
        common = counts[codes] >= FEWEST_PATIENTS
        matrix, codes = matrix[:, common], codes[common]
        terms = choose_terms(matrix, (codes == levels[1:, None]).astype(float), chance)
        if not terms:
            return None
        # The model only ranks rows, for which rough weights serve.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-3)
            model.fit(expand(list(matrix), terms, len(codes)).T, codes)
        return cls(terms, model.coef_, model.intercept_)

    def predict(self, columns: list[Floats], rows: int) -> list[Floats]:
        logits = self.weights @ expand(columns, self.terms, rows) + self.intercepts[:, None]
        if len(logits) == 1:
            return list(logits)
        odds = np.exp(logits - logits.max(axis=0))
        return list(odds / odds.sum(axis=0))


@dataclass(frozen=True)
class Boosted:
    """Early-stopped boosted trees, for rules with many thresholds."""

    trees: xgboost.Booster

    @classmethod
    def fit(cls, matrix: Floats, codes: Integers) -> "Boosted":
        cut, levels = len(codes) // ROWS_A_STOPPING_ROW, int(codes.max()) + 1
        trees = xgboost.train(
            BOOSTING | {"num_class": levels},
            xgboost.DMatrix(matrix.T[cut:], codes[cut:], nthread=1),
            num_boost_round=MOST_TREES // levels,
            evals=[(xgboost.DMatrix(matrix.T[:cut], codes[:cut], nthread=1), "stopping")],
            early_stopping_rounds=PATIENCE,
            verbose_eval=False,
        )
        return cls(trees)

    def predict(self, columns: list[Floats], rows: int) -> list[Floats]:
        chances = self.trees.inplace_predict(np.array(columns, dtype=np.float32).T)
        return list(chances.T.astype(float))
