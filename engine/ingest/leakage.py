"""Columns that give the target away, as a cause of death gives away death.

An honest predictor, however strong, leaves some patients in doubt. These leave next to none.
"""

from itertools import pairwise

import numpy as np

from engine.data.columns import Column, Kind
from engine.data.numeric import Floats, Integers

MOST_ERRORS_LEFT = 0.01
"""As a share of the errors made by always guessing the commonest class."""
FEWEST_ERRORS_SAVED = 10
SAMPLED_ROWS = 20_000
CHANCE = 1e-6


def gives_away(column: Column, numbers: Floats, classes: Floats) -> str | None:
    """Say whether `the values` or `the gaps` tell the class; None where neither does."""
    rows = np.flatnonzero(~np.isnan(classes))
    if len(rows) > SAMPLED_ROWS:
        rows = np.random.default_rng(0).choice(rows, SAMPLED_ROWS, replace=False)
    numbers, codes = numbers[rows], classes[rows].astype(int)
    given = ~np.isnan(numbers)
    if _marks_a_class(given, codes, 0.3) or _marks_a_class(~given, codes, 0.9):
        return "the gaps"
    if given.mean() < 0.5:
        return None
    numbers, codes = numbers[given], codes[given]
    guessing = len(codes) - np.bincount(codes).max()
    by_level = column.is_category and column.kind is not Kind.BINARY
    errors = _errors_by_level(numbers, codes) if by_level else _errors_by_cuts(numbers, codes)
    told = guessing >= FEWEST_ERRORS_SAVED and errors <= MOST_ERRORS_LEFT * guessing
    return "the values" if told else None


def _marks_a_class(marked: np.ndarray, codes: Integers, cover: float) -> bool:
    """Whether the marked rows are all of one class, and at least `cover` of it, beyond chance."""
    if not marked.any():
        return False
    counts = np.bincount(codes[marked])
    best = counts.argmax()
    size = (codes == best).sum()
    # Where one class is nearly everyone, holding only its rows is no feat.
    strays = (marked.sum() - counts[best]) / max(len(codes) - size, 1)
    share = counts[best] / size
    pure = counts[best] >= 0.98 * marked.sum() and strays <= 2 * MOST_ERRORS_LEFT * share
    return pure and share >= cover and (size / len(codes)) ** counts[best] < CHANCE


def _errors_by_level(numbers: Floats, codes: Integers) -> int:
    table = np.zeros((int(numbers.max()) + 1, codes.max() + 1), int)
    np.add.at(table, (numbers.astype(int), codes), 1)
    return len(codes) - table.max(axis=1).sum()


def _errors_by_cuts(numbers: Floats, codes: Integers) -> int:
    """Errors left by the best cut between each two classes that are neighbours along the column."""
    classes = sorted((np.sort(numbers[codes == code]) for code in np.unique(codes)), key=np.median)
    return sum(
        (len(low) - np.searchsorted(low, low, "right") + np.searchsorted(high, low, "right")).min(
            initial=len(low)
        )
        for low, high in pairwise(classes)
    )
