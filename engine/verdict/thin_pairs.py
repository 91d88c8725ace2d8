"""Which correlations rest on so few patients that they would tell of them."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers, design_places, to_design

FEW = FEWEST_PATIENTS - 1
MOST_FROM_ONE = 0.5
MOST_FROM_FEW = 0.8
"""Shares of a variable's variance. Five equal holders of a level just pass."""


def thin_pairs(dataset: Dataset) -> Booleans:
    """Mark what may not be shown of the training rows' correlation matrix.

    Where a few patients alone set a variable apart, its correlations are their other values, in
    standard deviations. A variable that is thin on all its rows is masked whole, diagonal included.
    """
    columns, owners = dataset.schema.correlated, dataset.train_owners
    design, blocks = to_design(dataset.train, columns), design_places(columns)
    thin = _carried_pairs(design, owners, blocks) | _small_cells(design, owners)
    thin |= thin.diagonal()[:, None]
    thin = _with_complements(thin | thin.T, design, blocks)
    thin |= thin.diagonal()[:, None]
    return thin | thin.T


def most_rows_of_few(owners: Integers) -> int:
    """Count the most rows that fewer than 5 patients can have between them."""
    return int(np.sort(np.bincount(owners))[-FEW:].sum())


def _ends(design: Floats) -> tuple[Floats, Floats]:
    """Each variable's lowest and highest value, passing over gaps."""
    return np.fmin.reduce(design, initial=np.nan), np.fmax.reduce(design, initial=np.nan)


def _carried_pairs(design: Floats, owners: Integers, blocks: list[slice]) -> Booleans:
    """Whether a few patients carry the row's variable, among the rows that have the column's."""
    present = ~np.isnan(design)
    lowest, highest = _ends(design)
    scaled = design - np.add.reduce(design, where=present) / present.sum(axis=0).clip(1)
    scaled[~present] = 0
    scaled /= np.where(highest > lowest, highest - lowest, 1)
    filled = present[:, [block.start for block in blocks]]
    # Columns without gaps all have the same rows, so one of them serves for the rest.
    kinds = np.where(filled.all(axis=0), -1, np.arange(len(blocks)))
    _, distinct, places = np.unique(kinds, return_index=True, return_inverse=True)
    filled = filled[:, distinct].astype(float)
    counts = (present.T @ filled).clip(1)
    squares = (scaled.T**2 @ filled - (scaled.T @ filled) ** 2 / counts)[:, places]
    # No row adds more than 1 to the squares, so most of a large table needs no closer look.
    doubtful = MOST_FROM_ONE * squares <= most_rows_of_few(owners)
    carried = np.zeros((design.shape[1],) * 2, bool)
    by_gaps: dict[bytes, Booleans] = {}
    for block, which in zip(blocks, doubtful.T, strict=True):
        rows = present[:, block.start]
        if (gaps := np.packbits(rows).tobytes()) not in by_gaps:
            by_gaps[gaps] = _is_carried(design[np.ix_(rows, which)], owners[rows], which)
        carried[:, block] = by_gaps[gaps][:, None]
    return carried


def _is_carried(values: Floats, owners: Integers, which: Booleans) -> Booleans:
    """For every variable; `values` holds those of `which`, and the rest are not."""
    carried = which.copy()
    if not values.size:
        return carried
    rows, frame = np.arange(len(values)), pd.DataFrame(values)
    by_patient = csr_array((np.ones(len(rows)), (owners, rows)))
    low, middle, high = frame.quantile([0, 0.5, 1]).to_numpy()
    sides = (values > low, values < high, np.abs(values - middle) > 0)
    fewest = np.min([np.count_nonzero(by_patient @ side, axis=0) for side in sides], axis=0)
    shares = np.sort(by_patient @ np.nan_to_num(values - frame.mean().to_numpy()) ** 2, axis=0)
    carried[which] = (
        (fewest < FEWEST_PATIENTS)
        | (shares[-1] > MOST_FROM_ONE * shares.sum(axis=0))
        | (shares[-FEW:].sum(axis=0) > MOST_FROM_FEW * shares.sum(axis=0))
    )
    return carried


def _small_cells(design: Floats, owners: Integers) -> Booleans:
    """Pairs of two-valued variables with 1 to 4 patients in a corner, whom their r would count."""
    low, high = (design == end for end in _ends(design))
    paired = np.flatnonzero((low | high | np.isnan(design)).all(axis=0))
    sides = np.hstack([low[:, paired], high[:, paired]])
    rows = sides.T.astype(np.float32) @ sides.astype(np.float32)
    small = (rows > 0) & (rows <= most_rows_of_few(owners))
    for one, other in np.argwhere(small & (rows >= FEWEST_PATIENTS)):
        holders = np.unique(owners[sides[:, one] & sides[:, other]])
        small[one, other] = len(holders) < FEWEST_PATIENTS
    cells = np.zeros((design.shape[1],) * 2, bool)
    cells[np.ix_(paired, paired)] = small.reshape(2, len(paired), 2, len(paired)).any(axis=(0, 2))
    return cells


def _with_complements(thin: Booleans, design: Floats, blocks: list[slice]) -> Booleans:
    """A column's indicators sum to 1, so a masked one takes the rarest of the rest with it."""
    masked = thin.copy()
    for block in blocks:
        sizes = np.nansum(design[:, block], axis=0)[:, None]
        if len(sizes) > 1:
            hidden = thin[block].copy()
            hidden[:, block] = thin.diagonal()[block, None]
            rarest = np.where(hidden, np.inf, sizes).argmin(axis=0)
            beside = np.flatnonzero((hidden & (sizes > 0)).any(axis=0))
            masked[block.start + rarest[beside], beside] = True
    return masked
