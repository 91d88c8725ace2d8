"""XGBoost and GATE."""

import pkgutil

import numpy as np
import pytest

from engine.methods.learning import LearningTask
from engine.scores.prediction import CLASSIFIERS


@pytest.fixture(params=["xgboost", "gate"])
def predict(request):
    return pkgutil.resolve_name(f"{CLASSIFIERS[request.param].imports[0]}:predict")


def draw(rows, classes, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    features = rng.normal(size=(rows, 4))
    features[:, 0] = 1e9 + 1e6 * (features[:, 0] + 4 * labels)
    return features, labels


@pytest.mark.parametrize("classes", [2, 3])
def test_it_learns_and_gives_probabilities(predict, classes):
    (train, labels), (test, truth) = draw(300, classes, 0), draw(200, classes, 1)
    chances = predict(LearningTask(train, labels, test, classes), 1)
    assert chances.shape == (200, classes)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
    assert (chances.argmax(axis=1) == truth).mean() > 0.9


def test_it_learns_from_gaps_and_copes_with_empty_and_constant_columns(predict):
    (train, labels), (test, truth) = draw(200, 2, 0), draw(100, 2, 1)
    for rows, classes in ((train, labels), (test, truth)):
        rows[:, 0] = np.where(classes, np.nan, rows[:, 0])
    train[:, 1], train[:, 2], test[::2, 3] = np.nan, 7, np.nan
    chances = predict(LearningTask(train, labels, test, 2), 1)
    assert (chances.argmax(axis=1) == truth).mean() > 0.9


def test_a_seed_repeats_quietly_and_nothing_is_written(predict, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    train, _ = draw(153, 2, 0)
    task = LearningTask(train, np.arange(153) // 2 % 2, train[:1], 2)
    np.testing.assert_array_equal(predict(task, 1), predict(task, 1))
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_two_rows_and_one_column_are_enough(predict):
    rows = np.array([[0.0], [1.0]])
    assert np.isfinite(predict(LearningTask(rows, np.arange(2), rows, 2), 1)).all()
