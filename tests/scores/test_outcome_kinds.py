"""A number and the time to an event as the outcome: how they are read, predicted and measured."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from engine.api.frames import from_frame
from engine.data.outcome import Measure
from engine.data.trial import simulate_trial
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.methods import utility
from engine.scores.family import Scoring
from engine.scores.prediction import CLASSIFIERS, FOREST

TRIAL = simulate_trial(800, 3).train


def loaded(frame=TRIAL, **choices):
    return load_dataset(from_frame(frame, "trial"), Choices(**choices), 0)


def test_the_c_index_counts_every_comparable_pair():
    rng = np.random.default_rng(0)
    times, events, risks = (
        rng.integers(1, 9, 60),
        rng.integers(2, size=60),
        rng.integers(5, size=60),
    )
    pairs = [
        (np.sign(risks[a] - risks[b]) + 1) / 2
        for a, b in itertools.permutations(range(60), 2)
        if events[a] and (times[a] < times[b] or (times[a] == times[b] and not events[b]))
    ]
    truth = np.column_stack([times, events]).astype(float)
    assert utility.c_index(truth, risks[:, None], None, np.ones((1, 60))) == pytest.approx(
        np.mean(pairs)
    )


def test_the_c_index_s_resamples_spread_as_whole_bootstraps_do():
    dataset = simulate_trial(300, 1)
    truth, risks = dataset.schema.outcome.truth(dataset.test), dataset.test[["age"]].to_numpy()
    weights = utility.resampling_weights(dataset)[1:]
    draws = (np.repeat(np.arange(300), row.astype(int)) for row in weights)
    exact = [
        utility.c_index(truth[rows], risks[rows], None, np.ones((1, 300)))[0] for rows in draws
    ]
    assert utility.c_index(truth, risks, None, weights) == pytest.approx(exact, abs=0.01)


def test_r2_is_scikit_learns_under_any_weights():
    rng = np.random.default_rng(0)
    truth, weights = rng.normal(1e6, 1, 50), rng.integers(3, size=(4, 50))
    predicted = truth + rng.normal(size=50)
    expected = [r2_score(truth, predicted, sample_weight=row) for row in weights]
    assert utility.r2(truth, predicted[:, None], None, weights) == pytest.approx(expected)


@pytest.mark.parametrize("learner", CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_each_learner_predicts_a_number_and_a_time_to_event(learner):
    frame = TRIAL.assign(score=(100 + TRIAL.age + TRIAL.marker + np.arange(800) % 7).round(1))
    for dataset, measure, least in (
        (loaded(frame, target="score"), Measure.R2, 0.7),
        (simulate_trial(800, 3), Measure.C_INDEX, 0.57),
    ):
        found = learner.compute(Scoring(dataset, dataset.train, 1))
        assert list(found.measures) == [measure]
        assert least < found.measures[measure].value <= 1


def test_both_importances_find_what_shortens_survival():
    dataset = simulate_trial(3000, 0)
    found = FOREST.compute(Scoring(dataset, dataset.train, 1))
    names = [column.name for column in dataset.schema.predictors]
    assert "days" not in names
    for importance in (found.gini, found.permutation):
        assert importance.means[names.index("stage")] > 3 * importance.means[names.index("sex")]


@pytest.mark.parametrize("name", ["days", "futime", "Zeit", "tiempo", "v17"])
def test_a_follow_up_time_is_no_predictor_even_unnamed(name):
    schema = loaded(TRIAL.rename(columns={"days": name}), target="died").schema
    assert [column.name for column in schema.used if column.is_follow_up] == [name]
    assert name not in [column.name for column in schema.predictors]


def test_a_time_that_events_do_not_end_stays_a_predictor():
    waited = np.random.default_rng(0).exponential(9, 800).round(1)
    schema = loaded(TRIAL.assign(clotting_time=waited), target="died").schema
    assert schema.column("clotting_time").predictor


@pytest.mark.parametrize(
    ("censored", "event"),
    [(0, 1), (1, 2), ("survived", "dead"), ("lebt", "verstorben"), ("no", "yes")],
)
def test_the_event_is_told_by_its_label_however_common(censored, event):
    frame = TRIAL.assign(died=np.where(np.arange(800) % 5, event, censored))
    assert loaded(frame, target="died", time="days").schema.positive == str(event)


@pytest.mark.parametrize(
    ("change", "choices", "words"),
    [
        ({"died": pd.Series(np.arange(800) % 3)}, {"time": "days"}, "Which class of died"),
        ({"days": TRIAL.days - 500}, {"time": "days"}, "below 0"),
        ({}, {"time": "arm"}, "must be a number"),
        ({}, {"time": "days", "exposure": "arm", "adjust": ["days"]}, "other than the outcome"),
        ({}, {"adjust": ["age"]}, "need an exposure"),
        ({}, {"target": "marker", "time": "days"}, "whether the event happened"),
    ],
)
def test_an_outcome_that_cannot_be_meant_is_refused_with_the_cause(change, choices, words):
    with pytest.raises(Refusal, match=words):
        loaded(TRIAL.assign(**change), **{"target": "died"} | choices)
