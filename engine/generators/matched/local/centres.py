"""Boosted trees that improve on a regression's prediction, learnt apart for each fold."""

from dataclasses import dataclass

import numpy as np
import xgboost

from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers

# Under least squares a row weighs 1, so no leaf holds fewer than 20 patients.
BOOSTING = {"max_depth": 12, "eta": 0.25, "min_child_weight": 20, "max_bin": 128, "nthread": 1}
MOST_TREES = 100
PATIENCE = 4
# Of the regression's squared error on held-out rows.
LEAST_GAIN = 0.04


@dataclass(frozen=True)
class Centre:
    """Here, `columns` are columns × rows, and the last is the regression's prediction."""

    boosters: list[xgboost.Booster]
    """One for each fold, which it has not learnt from. None at all where they gain too little."""
    start: float
    """1 if they add to the regression, which suits smooth trends, and 0 if they replace it."""

    @classmethod
    def fit(cls, columns: np.ndarray, scores: Floats, folds: Integers) -> "Centre":
        """Let the first fold choose among the regression, trees alone, and both."""
        rows, linear, held = columns[:-1].T, columns[-1], folds == 0
        trials = {start: _trial(rows, scores - start * linear, held) for start in (1, 0)}
        start, trial = min(trials.items(), key=lambda each: each[1].best_score)
        if trial.best_score**2 > (1 - LEAST_GAIN) * np.mean((scores - linear)[held] ** 2):
            return cls([], 1)
        rounds, rest = trial.best_iteration + 1, scores - start * linear
        others = (
            xgboost.train(BOOSTING, _matrix(rows, rest, folds != fold), rounds)
            for fold in range(1, folds.max() + 1)
        )
        return cls([trial[:rounds], *others], start)

    def predict(self, columns: np.ndarray, folds: Integers) -> Floats:
        """Predict each row by the booster of the fold given for it."""
        predicted = self.start * columns[-1].astype(float)
        for fold, trees in enumerate(self.boosters):
            if (own := folds == fold).any():
                predicted[own] += trees.inplace_predict(columns[:-1].T[own])
        return predicted


def _trial(rows: np.ndarray, labels: Floats, held: Booleans) -> xgboost.Booster:
    return xgboost.train(
        BOOSTING,
        _matrix(rows, labels, ~held),
        MOST_TREES,
        evals=[(_matrix(rows, labels, held), "held")],
        early_stopping_rounds=PATIENCE,
        verbose_eval=False,
    )


def _matrix(rows: np.ndarray, labels: Floats, chosen: Booleans) -> xgboost.DMatrix:
    return xgboost.DMatrix(rows[chosen], labels[chosen], nthread=1)
