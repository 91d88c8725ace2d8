"""The correlations that calibration aims at: the population's, as far as the rows show them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtri

from engine.data.numeric import Floats
from engine.generators.matched.correlations import Pairs, Powers, Variables, cross_sums
from engine.generators.matched.known_fields import KnownFields

ROWS_A_BLOCK = 20_000
CHANCE = 0.001


def shrunk(real: Pairs, modelled: Pairs, trust: Floats, axes: int, rows_a_patient: float) -> Floats:
    """Start from the model's correlations, and keep what is no chance in the real ones' departure.

    That is the part along the table's main `axes`, where many small differences add up, and any
    single difference that is clear (Breiman's non-negative garrote, 1995). Of the rest, each
    variable keeps its share `trust`.
    """
    filled = np.sqrt(real.counts.diagonal() / real.counts.max())
    weights, last = np.outer(filled, filled), len(filled) - 1
    places = [max(last - axes + 1, 0), last]
    main = eigh(modelled.correlations * weights, subset_by_index=places)[1]
    change = (real.correlations - modelled.correlations) * real.varies
    broad = main @ (main.T @ (change * weights) @ main) @ main.T / weights
    rest = change - broad
    by_chance = chdtri(1, CHANCE) * real.variances(rows_a_patient)
    kept = np.maximum(np.maximum.outer(trust, trust), 1 - by_chance / (rest**2 + 1e-16))
    return (modelled.correlations + broad + kept * rest).clip(-1, 1)


def all_pairs(table: KnownFields, variables: Sequence[Variables]) -> Pairs:
    blocks = (
        powers(table, variables, slice(start, start + ROWS_A_BLOCK))
        for start in range(0, table.rows, ROWS_A_BLOCK)
    )
    return Pairs(reduce(np.add, (cross_sums(block, block) for block in blocks)))


def powers(table: KnownFields, variables: Sequence[Variables], rows: slice) -> Powers:
    parts = zip(variables, table.values.values(), strict=True)
    return np.concatenate(
        [own.powers(values[rows], table.present(own.margin.field)[rows]) for own, values in parts]
    )
