"""Whole patients of a changed cohort, chosen from a larger draw."""

import numpy as np
import pandas as pd

from engine.data.cohort import Cohort
from engine.data.courses import PATIENT
from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.methods.tilting import chances, choose, misses
from engine.protection.protect import Draw
from engine.protection.request import MOST_CELLS

SMALLEST_POOL = 3000
POOLS = (3, 9, 27)
"""Rows drawn for each that is kept, tried in turn."""


def draw_patients(draw: Draw, schema: Schema, cohort: Cohort, rows: int, seed: int) -> pd.DataFrame:
    """Choose patients with about `rows` visits, among which the cohort's shares and means hold."""
    rng = np.random.default_rng(seed)
    for factor in POOLS:
        size = min(factor * max(rows, SMALLEST_POOL // POOLS[0]), MOST_CELLS // len(schema.used))
        pool = draw(size, seed)
        owners = pool[PATIENT].to_numpy()
        missed, allowed = misses(pool, schema, cohort)
        counts = np.bincount(owners)
        totals = pd.DataFrame(missed).groupby(owners).sum().to_numpy() / counts.mean()
        is_allowed = np.bincount(owners, ~allowed) == 0
        chance = chances(totals, is_allowed, int(np.ceil(rows / counts.mean())))
        if chance is not None:
            chosen = choose(totals, chance, rng)
            return pool[np.isin(owners, chosen)].reset_index(drop=True)
    raise Refusal(
        f"Among {len(counts):,} patients, this generator made too few for that cohort. Ask for a "
        "smaller change, or choose another generator."
    )
