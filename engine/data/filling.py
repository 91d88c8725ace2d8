"""Stand-in values for the gaps in numeric columns, by predictive mean matching.

They never reach a user. They exist so that a generator which needs complete rows sees neither a
spike at some fill value nor correlations diluted by random ones.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.numeric import Floats

PREDICTORS = 8
DONORS = 5
ROWS_TO_CHOOSE_PREDICTORS = 20_000


def fill_gaps(numbers: Floats, skip: Sequence[bool]) -> Floats:
    """Give each gap, except in the columns to `skip`, a value from a row that is like its own."""
    gaps = np.isnan(numbers)
    gappy = np.flatnonzero(gaps.any(axis=0) & ~np.asarray(skip))
    if not len(gappy):
        return numbers
    ranks = np.zeros(numbers.shape, order="F")
    for standard, values, seen in zip(ranks.T, numbers.T, ~gaps.T, strict=True):
        standard[seen] = _standard_ranks(values[seen])
    some = ranks[:: len(ranks) // ROWS_TO_CHOOSE_PREDICTORS + 1]
    likeness = np.abs(some.T @ some)
    filled = numbers.copy(order="K")
    rng = np.random.default_rng(0)
    for index in gappy:
        seen = ~gaps[:, index]
        if not seen.any():
            filled[:, index] = 0
            continue
        others = [other for other in np.argsort(-likeness[index]) if other != index][:PREDICTORS]
        known = ranks[:, others][seen]
        ridge = known.T @ known + len(others) * np.eye(len(others))
        weights = np.linalg.solve(ridge, known.T @ ranks[seen, index])
        # The noise breaks ties, so that equal rows do not all get one donor.
        predicted = ranks[:, others] @ weights + rng.normal(0, 1e-6, len(ranks))
        order = np.argsort(predicted[seen])
        nearest = np.searchsorted(predicted[seen][order], predicted[~seen])
        donors = np.clip(nearest + rng.integers(-DONORS, DONORS, len(nearest)), 0, len(order) - 1)
        filled[~seen, index] = numbers[seen, index][order[donors]]
    return filled


def _standard_ranks(values: Floats) -> Floats:
    """Mid-ranks with mean 0 and variance 1, or all 0 where nothing varies."""
    codes, _ = pd.factorize(values, sort=True)
    counts = np.bincount(codes)
    centred = (counts.cumsum() - counts / 2 - len(values) / 2)[codes]
    return centred / centred.std(ddof=1) if len(counts) > 1 else centred
