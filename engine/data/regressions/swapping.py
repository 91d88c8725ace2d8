"""Choose rows from a pool, so that their moments and their regressions meet some aims.

No value is edited, so whatever holds for every row of the pool holds for those chosen.
"""

from collections.abc import Sequence

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.data.regressions.effects import Effects

FEWEST_ROWS = 50
"""In fewer, correlations and coefficients mean too little to be aimed at."""
FEWEST_SPARES = 300
"""For a regression, whose few coefficients call for a wide choice however small the table."""
SHORTLIST = 192
SWAPS_A_ROUND = 24
FEWEST_ROUNDS = 30
PASSES = 5
CLOSE_ENOUGH = 0.01
"""Of the squared error that sampling alone leaves in a correlation matrix."""
TOLERANCE = 0.05
"""Of a named analysis's coefficients: their root mean square miss, in standard errors."""
LEAST_GAIN = 0.002
ENOUGH_FOR_A_PASS = 0.05


def swap(
    points: Floats,
    moments: Floats,
    classes: Integers,
    chosen: Integers,
    rng: np.random.Generator,
    pool: Floats,
    effects: Sequence[Effects],
) -> Integers:
    """Swap some rows of `chosen` for other rows that have the same class.

    Swaps bring the sum of the chosen `points`' outer products toward `moments`, and the same rows
    of `pool` toward `effects`. A named coefficient weighs as much as all the moments together.
    """
    free, chosen = np.setdiff1d(np.arange(len(points)), chosen), chosen.copy()
    if not len(free):
        return chosen
    error = points[chosen].T @ points[chosen] - moments
    terms = sum(len(aim.coefficients) * aim.weight for aim in effects)
    enough = (CLOSE_ENOUGH + TOLERANCE**2 * terms) * error.size * len(chosen)
    best, least = chosen, np.inf
    # A row's pull depends on the others, so it is worked out again after each pass.
    for passes_left in range(PASSES if effects else 1, -1, -1):
        weighed = (aim.pulls(pool, chosen) * np.sqrt(aim.weight * error.size) for aim in effects)
        pulls = np.hstack([np.empty((len(points), 0)), *weighed])
        miss = pulls[chosen].sum(axis=0)
        loss, before = _loss(error, miss), least
        if loss < least:
            best, least = chosen.copy(), loss
        if loss < enough or not passes_left or abs(loss / before - 1) < ENOUGH_FOR_A_PASS:
            break
        _descend(points, pulls, classes, chosen, free, error, miss, enough, rng)
    return best


def _loss(error: Floats, miss: Floats) -> float:
    return float(np.square(error).sum() + miss @ miss)


def _descend(
    points: Floats,
    pulls: Floats,
    classes: Integers,
    chosen: Integers,
    free: Integers,
    error: Floats,
    miss: Floats,
    enough: float,
    rng: np.random.Generator,
) -> None:
    """Swap while that helps, and keep `chosen`, `free`, `error` and `miss` up to date in place."""
    for _ in range(max(FEWEST_ROUNDS, len(chosen) // (8 * SWAPS_A_ROUND))):
        loss = _loss(error, miss)
        if loss < enough:
            break
        # Random shortlists, since the best swaps of all would always be among the extremes.
        out, into = (rng.choice(len(s), min(SHORTLIST, len(s)), False) for s in (chosen, free))
        allowed = classes[chosen[out], None] == classes[free[into]]
        both = np.r_[chosen[out], free[into]]
        for a, b in _best_swaps(points[both], pulls[both], allowed, error, miss):
            old, new = chosen[out[a]], free[into[b]]
            error += np.outer(points[new], points[new]) - np.outer(points[old], points[old])
            miss += pulls[new] - pulls[old]
            chosen[out[a]], free[into[b]] = new, old
        if _loss(error, miss) > loss * (1 - LEAST_GAIN):
            break


def _best_swaps(
    points: Floats, pulls: Floats, allowed: np.ndarray, error: Floats, miss: Floats
) -> list[tuple[int, int]]:
    """Greedy swaps of the first rows for the others, as `allowed` pairs them.

    Trading a for b changes ‖E‖² by 2(bᵀEb − aᵀEa) + |a|⁴ + |b|⁴ − 2(a·b)², and the squared miss
    likewise with the pulls' plain products.
    """
    split = len(allowed)
    kernel = np.square(points @ points.T) + pulls @ pulls.T
    own = kernel.diagonal()
    cost = np.where(allowed, own[:split, None] + own[split:] - 2 * kernel[:split, split:], np.inf)
    slope = 2 * (np.einsum("ij,ij->i", points @ error, points) + pulls @ miss)
    swaps = []
    for _ in range(SWAPS_A_ROUND):
        change = cost + slope[split:] - slope[:split, None]
        a, b = divmod(int(change.argmin()), cost.shape[1])
        if change[a, b] >= 0:
            break
        swaps.append((a, b))
        slope += 2 * (kernel[split + b] - kernel[a])
        cost[a], cost[:, b] = np.inf, np.inf
    return swaps
