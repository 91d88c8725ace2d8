"""Our forest against scikit-learn's, whose own change from seed to seed is the yardstick."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import f1_score, r2_score

from engine.methods import forest
from engine.methods.learning import LearningTask

GROUPS = [*(slice(i, i + 1) for i in range(5)), slice(5, 8)]


def problem(rows, classes, seed=0):
    """Plain, skewed, tied, gappy and idle columns, then one nominal column's indicators."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(2 * rows, 6))
    gaps = rng.random(2 * rows) < 0.2
    level = np.digitize(z[:, 5], [-0.3, 1.2])
    signal = z[:, :4] @ [1, 1, 0.7, 0.7] + gaps + (level == 1) + 0.5 * rng.normal(size=2 * rows)
    z[:, 1], z[:, 2], z[gaps, 3] = np.exp(3 * z[:, 1]), z[:, 2].round(), np.nan
    design = np.column_stack([z[:, :5], np.eye(3)[level]])
    labels = (signal - signal.mean()) / signal.std()
    if classes:
        labels = np.digitize(labels, np.linspace(-1, 1.5, classes + 1)[1:-1])
    return LearningTask(design[:rows], labels[:rows], design[rows:], classes), labels[rows:]


def merit(truth, predicted):
    if predicted.shape[1] == 1:
        return r2_score(truth, predicted)
    return f1_score(truth, predicted.argmax(axis=1), average="macro")


def ours(task, truth, seed):
    found = forest.grow(task, GROUPS, seed)
    means = found.gini.mean(axis=0), found.permutation.mean(axis=0)
    return np.r_[merit(truth, found.predicted), *means]


def scikit_learns(task, truth, seed):
    if task.classes:
        model = RandomForestClassifier(random_state=seed).fit(task.train, task.labels)
        predicted = model.predict_proba(task.test)
    else:
        model = RandomForestRegressor(max_features=1 / 3, min_samples_leaf=5, random_state=seed)
        predicted = model.fit(task.train, task.labels).predict(task.test)[:, None]
    rng, losses = np.random.default_rng(seed), []
    for tree, drawn in zip(model.estimators_, model.estimators_samples_, strict=True):
        rows, labels = (np.delete(one, drawn, axis=0) for one in (task.train, task.labels))
        copies = np.stack([rows] * (len(GROUPS) + 1)).astype(np.float32)
        for copy, group in zip(copies[1:], GROUPS, strict=True):
            copy[:, group] = rng.permutation(copy[:, group])
        answers = tree.predict(np.concatenate(copies), check_input=False).reshape(len(copies), -1)
        errors = (answers != labels if task.classes else (answers - labels) ** 2).mean(axis=1)
        losses.append(errors[1:] - errors[0])
    gini = [model.feature_importances_[group].sum() for group in GROUPS]
    return np.r_[merit(truth, predicted), gini, np.mean(losses, axis=0)]


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    ("rows", "seeds"), [(400, 6), pytest.param(5000, 10, marks=pytest.mark.slow)]
)
def test_scores_and_importances_are_scikit_learns_within_its_own_noise(classes, rows, seeds):
    task, truth = problem(rows, classes)
    theirs = np.array([scikit_learns(task, truth, seed) for seed in range(seeds)])
    mine = np.mean([ours(task, truth, seed) for seed in range(seeds)], axis=0)
    gaps, noise = mine - theirs.mean(axis=0), theirs.std(axis=0, ddof=1)
    for part in (slice(0, 1), slice(1, 7), slice(7, 13)):
        # Two of its own seeds differ by more than this one time in six.
        assert np.linalg.norm(gaps[part]) < 2 * np.linalg.norm(noise[part])
