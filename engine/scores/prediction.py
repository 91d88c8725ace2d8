"""How well a model that is trained on a table predicts real patients' outcomes."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import BaseModel

from engine.data.dataset import Dataset
from engine.data.numeric import Floats, design_width
from engine.data.outcome import Measure
from engine.methods import utility
from engine.methods.learning import LearningTask
from engine.scores.family import HIGHER, NO_TEST_ROWS, Array, Family, Score, Scores, Scoring

MEANINGS = {
    Measure.F1: "how well it finds the outcome without false alarms, from 0 to 1.",
    Measure.AUC: "how well it ranks them by risk, from 0.5 (chance) to 1.",
    Measure.R2: "how much of the outcome's variation it explains, from 0 (none) to 1.",
    Measure.C_INDEX: "how often it knows which of two has the event first, from 0.5 (chance) to 1.",
}


class Measured(BaseModel):
    value: float | None = None
    resampled: Array | None = None
    """On bootstrap resamples of the test patients, which are the same for every table."""


class Importance(BaseModel):
    """By predictor, over the forest's trees."""

    means: Array
    errors: Array

    @classmethod
    def over(cls, trees: Floats) -> "Importance":
        return cls(means=trees.mean(axis=0), errors=trees.std(axis=0) / np.sqrt(len(trees)))


class Predictions(Scores):
    measures: dict[Measure, Measured]
    predicted: Array | None = None
    """For each test row that has an outcome, the probability of each class, or the number."""
    test_classes: tuple[int, ...] = ()
    """The test patients who hold each class."""
    gini: Importance | None = None
    permutation: Importance | None = None
    own_trees: bool = False
    """Whether Synthscope's own builder grew the forest. Stored ones may be scikit-learn's."""

    def values(self, scores: Sequence[Score]) -> dict[Score, float | None]:
        pairs = zip(scores, Measure, strict=True)
        return {score: self.measures[one].value for score, one in pairs if one in self.measures}


Learner = Callable[[Scoring, LearningTask], tuple[Floats | None, Predictions]]
"""Gives the test rows' predictions, and whatever else it learnt."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier(Family[Predictions]):
    title: str

    def score(self, measure: Measure) -> Score:
        return self.scores[list(Measure).index(measure)]


def _compute(learn: Learner, scoring: Scoring) -> Predictions:
    dataset, outcome = scoring.dataset, scoring.dataset.schema.needed_outcome()
    absent = dict.fromkeys(outcome.measures, Measured())
    if not dataset.schema.predictors:
        note = "No column is left to predict the target from."
        return Predictions(measures=absent, notes=(note,))
    problem = utility.pose(dataset, scoring.table)
    answer, found = None, Predictions(measures={})
    if problem.is_learnable:
        answer, found = learn(scoring, problem.task)
    if not len(problem.task.test):
        return found.model_copy(update={"measures": absent, "notes": (*found.notes, NO_TEST_ROWS)})
    predicted = problem.predictions(answer)
    tested = {
        "measures": {one: _measured(dataset, one, predicted) for one in outcome.measures},
        "predicted": predicted.astype(np.float32),
        "test_classes": tuple(outcome.holders(dataset.test, dataset.test_owners).tolist()),
    }
    return found.model_copy(update=tested)


def _measured(dataset: Dataset, measure: Measure, predicted: Floats) -> Measured:
    outcome, weights = dataset.schema.needed_outcome(), utility.resampling_weights(dataset)
    truth = outcome.truth(dataset.test)
    values = utility.MEASURES[measure](truth, predicted, outcome.positive_code, weights)
    return Measured(value=None if np.isnan(values[0]) else values[0], resampled=values[1:])


def _grow(scoring: Scoring, task: LearningTask) -> tuple[Floats, Predictions]:
    from engine.methods.forest import MOST_DRAWS, grow, most_out_of_bag

    forest = grow(task, utility.predictor_groups(scoring.dataset.schema), scoring.seed)
    notes = []
    if len(task.train) > MOST_DRAWS:
        notes.append(f"Each of the forest's trees draws {MOST_DRAWS:,} of the rows.")
    if len(task.train) * np.exp(-1) > (most := most_out_of_bag(len(task.train))):
        notes.append(f"Permutation importance uses {most:,} of each tree's out-of-bag rows.")
    return forest.predicted, Predictions(
        measures={},
        gini=Importance.over(forest.gini),
        permutation=Importance.over(forest.permutation),
        own_trees=True,
        notes=tuple(notes),
    )


def _predict(
    module: str, scoring: Scoring, task: LearningTask
) -> tuple[Floats | None, Predictions]:
    predict = pkgutil.resolve_name(f"{module}:predict")
    return predict(task, scoring.seed) if len(task.test) else None, Predictions(measures={})


def _classifier(
    name: str,
    title: str,
    module: str,
    seconds: Callable[[int, int], float],
    *,
    trains: bool = False,
) -> Classifier:
    leads = name == "forest"
    scores = tuple(
        Score(
            f"{measure}_{name}",
            measure.heading if leads else f"{measure.heading}, {title}",
            f"{title}, trained on the table and tested on real patients: {MEANINGS[measure]}",
            HIGHER,
        )
        for measure in Measure
    )
    return Classifier(
        name=name,
        title=title,
        result=Predictions,
        compute=partial(_compute, _grow if leads else partial(_predict, module)),
        scores=scores,
        seconds=seconds,
        width=lambda schema: design_width(schema.predictors),
        tier=2 if leads else 4,
        version=2 if leads else 1,
        imports=(module,),
        trains=trains,
        needs_outcome=True,
    )


FOREST = _classifier(
    "forest",
    "Random forest",
    "engine.methods.forest",
    lambda rows, width: (
        0.008 + width * 1e-4 + min(rows, 20_000) * width**0.5 * 8e-6 + rows * (3e-6 + width * 5e-8)
    ),
)
XGBOOST = _classifier(
    "xgboost",
    "XGBoost",
    "engine.methods.boosting",
    lambda rows, columns: 0.02 + rows * columns * 1e-6,
)
GATE = _classifier(
    "gate",
    "GATE",
    "engine.methods.gate",
    lambda rows, columns: 1.5 + min(rows, 5000) * 6e-4,
    trains=True,
)
CLASSIFIERS = {one.name: one for one in (FOREST, XGBOOST, GATE)}
