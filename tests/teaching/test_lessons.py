"""What each lesson tells a class to notice is there to be seen."""

import re

import numpy as np
import pytest

from engine.data.outcome import Measure
from engine.scores.correlation import DISTANCE
from engine.scores.effects import EFFECTS
from engine.scores.prediction import FOREST
from engine.teaching.mechanism import experiment
from engine.teaching.paper.shipped import shipped
from engine.teaching.swapped_arms import swapped_arms
from engine.verdict.findings import Gap, examine
from engine.verdict.predictors import importances
from pages.parts.learning.lessons import LESSONS

F1 = FOREST.score(Measure.F1)
STRUCTURES = ("strong", "weak", "alternating")


def ranked_predictors(results, result):
    means, _ = importances(result, "permutation")
    return [results.schema.predictors[index].name for index in np.argsort(-means)]


def is_tied(results, *pair):
    both = [index for index, one in enumerate(results.schema.predictors) if one.name in pair]
    means, errors = importances(results.real, "permutation")
    return not Gap(np.ptp(means[both]), np.hypot(*errors[both])).is_clear


def positions(pattern):
    """Those of the sliders, as the third lesson names them."""
    return [int(found) / 100 for found in re.search(pattern, LESSONS[2].notice).groups()]


def cell(table, label):
    return next(result for result in shipped()[table].cells if result.label == label)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_unrelated_columns_teach_a_model_nothing(structure):
    assert cell(f"{structure}:5000", "independent").mean(F1) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_more_epochs_or_more_rows_rescue_ctgan(structure):
    starved = cell(f"{structure}:500", "ctgan, 300 epochs").mean(F1)
    for rows, epochs in ((500, "10,000"), (10_000, "300")):
        assert cell(f"{structure}:{rows}", f"ctgan, {epochs} epochs").mean(F1) > starved + 0.2


def test_at_one_distance_changed_ratios_cost_more_than_shrinking_on_the_strong_structure():
    lesson = LESSONS[2]
    results = experiment(lesson.view["table"], 0, *positions(r"move the second to (\d+)"))
    shrunk = experiment(lesson.view["table"], int(lesson.view["shrink"]) / 100, 0).cells[0]
    turned = results.cells[0]
    distances = [one.mean(DISTANCE) for one in (shrunk, turned)]
    assert distances[0] == pytest.approx(distances[1], rel=0.15)
    real = results.real.mean(F1)
    assert shrunk.mean(F1) == pytest.approx(real, abs=0.04)
    assert turned.mean(F1) == pytest.approx(0.75 * real, abs=0.05)
    assert ranked_predictors(results, turned)[0] not in results.schema.true_predictors


def test_but_about_the_same_on_the_alternating_one():
    shrink, turn = positions(r"first slider alone at (\d+) with the second alone at (\d+)")
    shrunk, turned = (experiment("alternating", *one).cells[0] for one in ((shrink, 0), (0, turn)))
    for score in (DISTANCE, F1):
        assert shrunk.mean(score) == pytest.approx(turned.mean(score), abs=0.03)


def test_ctgan_misleads_about_predictors_and_synthpop_does_not():
    results = shipped()["alternating:10000"]
    real = ranked_predictors(results, results.real)
    ctgan, synthpop = (
        ranked_predictors(results, cell("alternating:10000", label))
        for label in ("ctgan, 300 epochs", "synthpop")
    )
    assert real[:2] == ["X2", "X3"]
    assert not is_tied(results, "X3", "X8")
    assert ctgan[0] == "X2"
    assert ctgan.index("X8") < ctgan.index("X3")
    assert synthpop[:4] == real[:4]


def test_swapped_arms_predict_nearly_as_well_and_reverse_the_conclusion():
    results = swapped_arms(1)
    (swapped,) = results.cells
    (found,) = swapped.of(EFFECTS)
    assert 0.01 < results.real.mean(results.utility) - swapped.mean(results.utility) < 0.05
    assert found.real_effect_low < 0.7 < found.real_effect_high < 1 < found.effect_low
    assert examine(results, swapped).faults


def test_with_half_the_arms_swapped_the_effect_is_gone_and_prediction_hardly_suffers():
    results = swapped_arms(0.5)
    (swapped,) = results.cells
    (found,) = swapped.of(EFFECTS)
    assert found.effect_low < 1 < found.effect_high
    assert results.real.mean(results.utility) - swapped.mean(results.utility) < 0.02
