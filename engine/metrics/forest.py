"""scikit-learn's default random forest, and what it says about each predictor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier

from engine.data.numeric import Floats, Integers
from engine.metrics.classifiers import Classification

MOST_OUT_OF_BAG_ROWS = 4_000
"""For each tree. A table of up to about 10,000 rows has no more."""


@dataclass(frozen=True, eq=False)
class Importance:
    """One row for each tree and one column for each predictor; the score is the mean row."""

    gini: Floats
    """The share of the tree's impurity decrease that the predictor's splits made."""
    permutation: Floats
    """The tree's loss of accuracy on its own out-of-bag rows when the predictor is shuffled."""


def grow(task: Classification, seed: int) -> RandomForestClassifier:
    # Checking the same parameters for each of 100 trees is much of the time on a small table.
    with config_context(skip_parameter_validation=True):
        return RandomForestClassifier(random_state=seed).fit(task.train, task.labels)


def predict(task: Classification, seed: int) -> Floats:
    return grow(task, seed).predict_proba(task.test)


def importance(
    forest: RandomForestClassifier, task: Classification, groups: Sequence[slice], seed: int
) -> Importance:
    """`groups` gives each predictor's columns, which count, and are shuffled, together.

    Breiman (2001), Machine Learning 45(1), section 10.
    """
    rng = np.random.default_rng(seed)
    design = np.ascontiguousarray(task.train, dtype=np.float32)
    starts = [group.start for group in groups]
    gini, permutation = np.zeros((2, len(forest.estimators_), len(groups)))
    for index, (estimator, drawn) in enumerate(
        zip(forest.estimators_, forest.estimators_samples_, strict=True)
    ):
        tree = estimator.tree_
        gini[index] = np.add.reduceat(tree.compute_feature_importances(), starts)
        unseen = np.flatnonzero(np.bincount(drawn, minlength=len(design)) == 0)
        if not len(unseen):
            continue
        unseen = rng.permutation(unseen)[:MOST_OUT_OF_BAG_ROWS]
        rows, labels = design[unseen], task.labels[unseen]
        votes: Integers = tree.value[:, 0].argmax(axis=1)
        right = np.count_nonzero(votes[tree.apply(rows)] == labels)
        shuffle = rng.permutation(len(rows))
        for predictor in np.flatnonzero(gini[index]).tolist():
            group = groups[predictor]
            original = rows[:, group].copy()
            rows[:, group] = original[shuffle]
            still_right = np.count_nonzero(votes[tree.apply(rows)] == labels)
            permutation[index, predictor] = (right - still_right) / len(rows)
            rows[:, group] = original
    return Importance(gini, permutation)
