"""A cell's rows and scores, group of patients by group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.analyses.subgroups import Subgroup, groups_of_test_rows, subgroups
from engine.data.dataset import Dataset
from engine.methods import utility
from engine.scores.prediction import FOREST
from engine.study.results import CellResult, Results, stacked


@dataclass(frozen=True)
class GroupRow:
    group: Subgroup
    real_score: float | None
    synthetic_score: float | None
    """The forest's leading score on the group's test rows, from its stored predictions."""


def by_group(
    results: Results,
    dataset: Dataset,
    result: CellResult,
    tables: Sequence[pd.DataFrame],
    column: str,
    outcome: str | None,
) -> list[GroupRow]:
    groups = subgroups(dataset, tables, column, outcome).groups
    real, made = (
        _scores(results, dataset, one, column, len(groups)) for one in (results.real, result)
    )
    return [GroupRow(*row) for row in zip(groups, real, made, strict=True)]


def _scores(
    results: Results, dataset: Dataset, result: CellResult, column: str, groups: int
) -> list[float | None]:
    predictions = stacked(one.predicted for one in result.of(FOREST))
    if predictions is None:
        return [None] * groups
    outcome = dataset.schema.needed_outcome()
    truth, measure = outcome.truth(dataset.test), utility.MEASURES[results.leading]
    places = groups_of_test_rows(dataset, column)[outcome.is_known(dataset.test)]

    def score(rows: np.ndarray) -> float | None:
        if len(np.unique(truth[rows], axis=0)) < 2:
            return None
        once, positive = np.ones((1, rows.sum())), outcome.positive_code
        return float(np.mean([measure(truth[rows], p[rows], positive, once) for p in predictions]))

    return [score(places == group) for group in range(groups)]
