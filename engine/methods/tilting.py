"""Exponential tilting: the least change of weights that gives a table other shares and means.

The weights are exp(λ·x), which is entropy balancing (Hainmueller 2012). They depend on the set
columns alone, so all else stays as it is among rows that agree on those.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.cohort import Cohort
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers, to_numbers
from engine.errors import Refusal

FEWEST_EFFECTIVE = 30
"""Patients behind a cohort or, of a table with under twice as many, half of them."""
TOLERANCE = 1e-3
STARTS = 32


@dataclass(frozen=True, eq=False)
class Support:
    """The real rows, weighted to be the cohort."""

    weights: Floats
    """They add up to 1."""
    patients: float
    """Kish's effective number: so many patients of equal weight would say as much."""


def support(dataset: Dataset, cohort: Cohort) -> Support:
    """Weight the training rows, or refuse a cohort that they cannot stand for."""
    weights = chances(*misses(dataset.train, dataset.schema, cohort), 1)
    if weights is None:
        raise Refusal(
            "That cohort lies outside the real patients: no mix of them has those shares and "
            "means. Ask for a smaller change."
        )
    each = np.bincount(dataset.train_owners, weights)
    effective, fewest = 1 / np.square(each).sum(), min(FEWEST_EFFECTIVE, len(each) / 2)
    if effective < fewest:
        raise Refusal(
            f"That cohort would rest on the equivalent of {int(effective)} of the {len(each):,} "
            f"real patients, and needs {np.ceil(fewest):.0f}. Ask for a smaller change."
        )
    return Support(weights, float(effective))


def misses(table: pd.DataFrame, schema: Schema, cohort: Cohort) -> tuple[Floats, Booleans]:
    """Give by how much each row misses each aim, and mark the rows that the cohort may hold."""
    blocks, allowed = [], np.ones(len(table), bool)
    for name in cohort.names:
        column = schema.column(name)
        values = to_numbers(table[name], column)
        gaps = np.isnan(values)
        if column.is_category:
            shares = cohort.all_shares(column, table)
            allowed &= ~np.isin(values, np.flatnonzero(shares == 0))
            block = (values[:, None] == np.flatnonzero(shares)) - shares[shares > 0]
        else:
            block = _standardised(values, cohort.means[name])
        # Rows of gaps alone would meet any aim.
        blocks += [np.where(gaps[:, None], 0, block), (gaps - gaps.mean())[:, None]]
        allowed &= not gaps.all()
    return np.hstack(blocks), allowed


def chances(missed: Floats, allowed: Booleans, rows: int) -> Floats | None:
    """Give each row's chance to be among `rows` whose misses cancel. None if none can.

    A chance is min(1, exp(λ·x)), since no row is taken twice. The convex dual is minimised.
    """
    from scipy.optimize import OptimizeResult, minimize

    # A little over, so that scaling back to `rows` takes no chance past 1.
    total = rows * (1 + TOLERANCE)
    if not allowed.any():
        return None
    terms = np.column_stack([np.ones(allowed.sum()), missed[allowed]])
    aim = np.eye(1, terms.shape[1])[0]

    def dual(slopes: Floats) -> tuple[float, Floats]:
        logs = terms @ slopes
        found = np.exp(np.minimum(logs, 0))
        return (found + np.maximum(logs, 0)).sum() / total - slopes[0], found @ terms / total - aim

    def stop_if_hopeless(intermediate_result: OptimizeResult) -> None:
        # Where a solution exists, the dual never falls below 1.
        if intermediate_result.fun < 0:
            raise StopIteration

    options = {"gtol": 1e-7, "ftol": 0, "maxiter": 500}
    start = aim * np.log(total / len(terms))
    best = minimize(
        dual, start, jac=True, method="L-BFGS-B", options=options, callback=stop_if_hopeless
    ).x
    if not np.abs(dual(best)[1]).max() < TOLERANCE / 2:
        return None
    found = np.zeros(len(missed))
    found[allowed] = np.exp(np.minimum(terms @ best, 0))
    return found * rows / found.sum()


def choose(missed: Floats, chance: Floats, rng: np.random.Generator) -> Integers:
    """Take rows by their chances, none twice, so that the misses cancel as nearly as they can.

    It is systematic sampling along the sorted misses, from the best of a few random starts.
    """
    order = np.lexsort(missed.T[::-1])
    order = order[chance[order] > 0]
    ends, steps = chance[order].cumsum()[:-1], np.arange(round(chance.sum()))
    samples = (order[np.searchsorted(ends, steps + start)] for start in rng.random(STARTS))
    return rng.permutation(min(samples, key=lambda rows: np.square(missed[rows].sum(0)).sum()))


def _standardised(values: Floats, mean: float) -> Floats:
    spread = pd.Series(values).std(ddof=0)
    # An aim so far out is beyond any table, and would only overflow.
    return ((values - mean) / (spread if spread > 0 else 1)).clip(-1e6, 1e6)[:, None]
