"""Win back the correlations that protection moved, by choosing among rows that are all safe.

No value is edited, so every rule and guarantee still holds, and the aim is the generator's own
draw, so nothing more is taken from the real rows.
"""

import numpy as np

from engine.data.numeric import Floats, Integers

SHORTLIST = 192
SWAPS_A_ROUND = 24
FEWEST_ROUNDS = 30
CLOSE_ENOUGH = 0.01
"""Of the squared error that sampling alone leaves in a correlation matrix."""
LEAST_GAIN = 0.002


def restore(
    pool: Floats, classes: Integers, chosen: Integers, before: Floats, after: Floats, seed: int
) -> Integers:
    """Swap some rows of `chosen` for others of `pool` that have the same class.

    Swaps lower the squared error of the rows' first and second moments. The aim has the
    correlations of `before`, the untouched draw, and the means and spreads of `after`, the same
    rows smoothed: chasing the spread that capping removed would pile rows up at the caps.
    """
    live = (np.ptp(before, axis=0) > 0) & (np.ptp(after, axis=0) > 0)
    free = np.setdiff1d(np.arange(len(pool)), chosen)
    rows, chosen = len(chosen), chosen.copy()
    if live.sum() < 2 or not len(free):
        return chosen
    aim = _standardised(before[:, live], before[:, live])
    points = _standardised(pool[:, live], after[:, live])
    error = points[chosen].T @ points[chosen] - aim.T @ aim * (rows / len(aim))
    rng = np.random.default_rng(seed)
    for _ in range(max(FEWEST_ROUNDS, rows // (8 * SWAPS_A_ROUND))):
        loss = np.square(error).sum()
        if loss < CLOSE_ENOUGH * error.size * rows:
            break
        # Random shortlists, since the best swaps of all would always be among the extremes.
        out, into = (rng.choice(len(s), min(SHORTLIST, len(s)), False) for s in (chosen, free))
        allowed = classes[chosen[out], None] == classes[free[into]]
        for a, b in _best_swaps(points[chosen[out]], points[free[into]], allowed, error):
            leaving, entering = points[chosen[out[a]]], points[free[into[b]]]
            error += np.outer(entering, entering) - np.outer(leaving, leaving)
            chosen[out[a]], free[into[b]] = free[into[b]], chosen[out[a]]
        if np.square(error).sum() > loss * (1 - LEAST_GAIN):
            break
    return chosen


def _standardised(points: Floats, like: Floats) -> Floats:
    """With a column of ones, which makes the means part of the second moments."""
    return np.column_stack([(points - like.mean(axis=0)) / like.std(axis=0), np.ones(len(points))])


def _best_swaps(
    leaving: Floats, entering: Floats, allowed: np.ndarray, error: Floats
) -> list[tuple[int, int]]:
    """Greedy swaps. Trading a for b changes ‖E‖² by 2(bᵀEb − aᵀEa) + |a|⁴ + |b|⁴ − 2(a·b)²."""
    both, split = np.vstack([leaving, entering]), len(leaving)
    kernel = np.square(both @ both.T)
    own = kernel.diagonal()
    cost = np.where(allowed, own[:split, None] + own[split:] - 2 * kernel[:split, split:], np.inf)
    pull = 2 * np.einsum("ij,ij->i", both @ error, both)
    swaps = []
    for _ in range(SWAPS_A_ROUND):
        change = cost + pull[split:] - pull[:split, None]
        a, b = divmod(int(change.argmin()), len(entering))
        if change[a, b] >= 0:
            break
        swaps.append((a, b))
        pull += 2 * (kernel[split + b] - kernel[a])
        cost[a], cost[:, b] = np.inf, np.inf
    return swaps
