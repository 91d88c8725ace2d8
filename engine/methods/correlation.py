"""Correlation matrices, and how far one lies from another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import Column
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, Integers, to_design, variables

FEWEST_PAIRED_ROWS = 5
CELLS_A_BLOCK = 4_000_000
MOST_DRAWN = 10_000


@dataclass(frozen=True)
class Difference:
    """A synthetic correlation matrix against the real one."""

    correlation_distance: float | None
    """The sum of squared differences over both triangles; 0 is a perfect match."""
    correlation_rms: float | None
    """The root mean square difference per pair, which compares across tables."""
    target_agreement: float | None
    """The cosine between the two vectors of feature–target correlations, from -1 to 1."""
    target_slope: float | None
    """Of the synthetic vector on the real one, through the origin; below 1 is shrinkage."""


def correlation_matrix(table: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """Compute Pearson's r over `variables(columns)`, on pairwise complete rows.

    NaN where a pair shares fewer than five rows or one of the two does not vary on them.
    """
    width = len(variables(columns))
    step = max(CELLS_A_BLOCK // width, 1)
    sums = np.zeros((4, width, width))
    origin = np.full(width, np.nan)
    for start in range(0, len(table), step):
        design = to_design(table.iloc[start : start + step], columns)
        origin = np.where(np.isnan(origin), _first_values(design), origin)
        sums += _sums(design - origin)
    return _pearson(sums)


def compare(real: Floats, synthetic: Floats, schema: Schema) -> Difference:
    """Compare two matrices on the pairs that `real` has. One that `synthetic` lacks is 0."""
    known = ~np.isnan(real)
    synthetic = np.nan_to_num(synthetic)
    squares = np.where(known, real - synthetic, 0) ** 2
    pairs = known & ~np.eye(len(real), dtype=bool)
    if not pairs.any():
        return Difference(None, None, None, None)
    rms = float(np.sqrt(squares[pairs].mean()))
    links = known & target_pairs(schema)
    truth, copy = real[links], synthetic[links]
    if not truth.any():
        return Difference(float(squares.sum()), rms, None, None)
    lengths = np.linalg.norm(truth) * np.linalg.norm(copy)
    agreement = float(truth @ copy / lengths) if lengths else None
    return Difference(float(squares.sum()), rms, agreement, float(truth @ copy / (truth @ truth)))


def target_pairs(schema: Schema) -> np.ndarray:
    """Mark the rows of the features in the target's columns of the matrix."""
    names = [variable.column.name for variable in variables(schema.correlated)]
    is_feature = [name not in (schema.target, schema.time) for name in names]
    return np.outer(is_feature, [name == schema.target for name in names])


def column_pairs(schema: Schema) -> np.ndarray:
    """Mark the matrix's pairs that come from two columns, not two levels of one."""
    owners = np.array([v.column.name for v in variables(schema.correlated)])
    return owners[:, None] != owners


def resampled(dataset: Dataset, real: Floats, seed: int) -> list[Difference]:
    """Show what noise alone does, by comparing bootstrap resamples with the training patients.

    From 200 resamples of a small table down to 20 of a large one. Of very many patients a resample
    draws a share, and its departure is scaled by the root of that: the m-out-of-n bootstrap.
    """
    train, schema = dataset.train, dataset.schema
    rows, width = len(train), len(real)
    count = int(np.clip(2e8 / (rows * width * (width + 20)), 20, 200))
    patients = len(np.bincount(dataset.train_owners))
    drawn = patients if patients <= 2 * MOST_DRAWN else MOST_DRAWN
    draws = _draws(dataset.train_owners, count, drawn, np.random.default_rng(seed))
    if rows * width > CELLS_A_BLOCK:
        matrices = (correlation_matrix(train.iloc[draw], schema.correlated) for draw in draws)
    else:
        design = np.ascontiguousarray(to_design(train, schema.correlated))
        design -= _first_values(design)
        matrices = (_pearson(_sums(design[draw])) for draw in draws)
    if drawn < patients:
        matrices = (real + np.nan_to_num(m - real) * (drawn / patients) ** 0.5 for m in matrices)
    return [compare(real, matrix, schema) for matrix in matrices]


def _draws(owners: Integers, count: int, size: int, rng: np.random.Generator) -> Iterator[Integers]:
    """For each resample, all the rows of `size` patients drawn with replacement."""
    by_patient, visits = owners.argsort(kind="stable"), np.bincount(owners)
    ends = visits.cumsum()
    for _ in range(count):
        drawn = rng.integers(len(visits), size=size)
        shifts = np.repeat(ends[drawn] - visits[drawn].cumsum(), visits[drawn])
        yield by_patient[np.arange(len(shifts)) + shifts]


def _first_values(design: Floats) -> Floats:
    """Measuring from a value of the column keeps the sums small, and a constant exactly 0."""
    return design[np.isnan(design).argmin(axis=0), np.arange(design.shape[1])]


def _sums(design: Floats) -> Floats:
    """For each pair (x, y), over the rows that have both: the count, Σx, Σx² and Σxy."""
    gaps = np.isnan(design)
    gappy = np.flatnonzero(gaps.any(axis=0))
    design = np.where(gaps, 0, design) if len(gappy) else design
    sums = np.empty((4, design.shape[1], design.shape[1]))
    count, total, squares, products = sums
    count[:], total[:], products[:] = len(design), design.sum(0)[:, None], design.T @ design
    squares[:] = products.diagonal()[:, None]
    if len(gappy):
        # Only a column with gaps takes rows away from its pairs.
        weights = 1.0 - gaps[:, gappy]
        count[gappy], count[:, gappy] = weights.sum(axis=0)[:, None], weights.sum(axis=0)
        count[np.ix_(gappy, gappy)] = weights.T @ weights
        total[:, gappy], squares[:, gappy] = design.T @ weights, design.T**2 @ weights
    return sums


def _pearson(sums: Floats) -> Floats:
    count, total, squares, products = sums
    spread = count * squares - total**2
    varies = (spread > 1e-12 * count * squares) & (count >= FEWEST_PAIRED_ROWS)
    spread = np.where(varies, spread, np.nan)
    return np.clip((count * products - total * total.T) / np.sqrt(spread * spread.T), -1, 1)
