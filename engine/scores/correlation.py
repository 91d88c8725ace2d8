"""How far a table's correlations lie from the real ones."""

from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset
from engine.data.headcount import Headcount, headcount
from engine.data.numeric import Floats, design_width
from engine.methods.correlation import compare, correlation_matrix, resampled
from engine.scores.family import LOWER, NEAR_ONE, Array, Family, Score, Scores, Scoring, Symmetric

FIRST_LOOK = 100
DISTANCE = Score(
    "correlation_distance",
    "Correlation distance",
    "How far the table's correlations lie from the training rows', summed over all pairs. "
    "matched aims at the clear ones among them, so this score favours it.",
    LOWER,
    is_headline=True,
    may_be_tiny=True,
)
TEST_DISTANCE = Score(
    "correlation_distance_test",
    "Distance to test rows",
    "The same distance, to real rows that no generator saw. It favours nobody.",
    LOWER,
    is_headline=True,
    may_be_tiny=True,
)
PAIR_ERROR = Score(
    "correlation_rms",
    "Error per pair",
    "The typical error in one correlation. Unlike the distance, it compares across tables.",
    LOWER,
    may_be_tiny=True,
)
AGREEMENT = Score(
    "target_agreement",
    "Target agreement",
    "Whether the predictors relate to the outcome in the same proportions as in real data.",
    NEAR_ONE,
)
SLOPE = Score(
    "target_slope",
    "Target slope",
    "Whether those relationships keep their strength: 0.5 means half as strong.",
    NEAR_ONE,
)
NO_PAIRS = (
    "There is no correlation distance to the {} rows: no two columns vary together on five of them."
)
NO_AGREEMENT = "A table in which nothing varies with the target has no target agreement."


class Correlations(Scores):
    correlation_distance: float | None
    correlation_distance_test: float | None
    correlation_rms: float | None
    target_agreement: float | None
    target_slope: float | None
    matrix: Symmetric | None = None
    class_shares: Array | None = None
    collapsed: tuple[str, ...] = ()
    """The columns that vary in the real rows, and not in this table."""
    resampled: dict[str, Array] = {}
    """Of the training rows: by a score's name, what bootstrap resamples of the patients get."""
    patients: Headcount | None = None
    """Of the training rows, unless every row is a patient."""


def _compute(scoring: Scoring) -> Correlations:
    dataset, table, schema = scoring.dataset, scoring.table, scoring.dataset.schema
    real, unseen = _real_matrices(dataset)
    matrix = correlation_matrix(table, schema.correlated)
    draws = resampled(dataset, real, scoring.seed) if scoring.is_real else []
    flat = [name for name in table if _is_flat(table[name])]
    found, tested = compare(real, matrix, schema), compare(unseen, matrix, schema)
    absent = {
        NO_PAIRS.format("training"): found.correlation_distance is None,
        NO_PAIRS.format("test"): tested.correlation_distance is None and len(dataset.test),
        NO_AGREEMENT: found.target_agreement is None and found.target_slope is not None,
    }
    return Correlations(
        **vars(found),
        correlation_distance_test=tested.correlation_distance,
        notes=[note for note, holds in absent.items() if holds],
        matrix=matrix.astype(np.float32),
        class_shares=schema.outcome.shares(table) if schema.outcome else None,
        collapsed=[name for name in flat if not _is_flat(dataset.train[name])],
        resampled={name: row.to_numpy(float) for name, row in pd.DataFrame(draws).items()},
        patients=headcount(dataset) if scoring.is_real and dataset.is_linked else None,
    )


@lru_cache(maxsize=2)
def _real_matrices(dataset: Dataset) -> tuple[Floats, Floats]:
    columns = dataset.schema.correlated
    return correlation_matrix(dataset.train, columns), correlation_matrix(dataset.test, columns)


def _is_flat(values: pd.Series) -> bool:
    return all(rows.nunique() < 2 for rows in (values.iloc[:FIRST_LOOK], values))


CORRELATION = Family(
    name="correlation",
    result=Correlations,
    compute=_compute,
    scores=(DISTANCE, TEST_DISTANCE, PAIR_ERROR, AGREEMENT, SLOPE),
    seconds=lambda rows, width: rows * width * (1.5e-8 + width * 5e-11) + width**2 * 2e-7,
    width=lambda schema: design_width(schema.correlated),
    real_seconds=lambda rows, width: 0.05 + (min(rows, 20_000) * 4e-7 + width * 1e-6) * width,
    tier=1,
    version=3,
)
