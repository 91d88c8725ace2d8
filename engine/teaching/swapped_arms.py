"""A table that predicts well and concludes wrongly: a trial with its arms mislabelled."""

from functools import lru_cache

import numpy as np

from engine.scores.correlation import CORRELATION
from engine.scores.effects import EFFECTS
from engine.scores.prediction import FOREST
from engine.study.results import Results
from engine.study.spec import Source
from engine.teaching.by_hand import Bench

TRIAL = "trial:1600"


@lru_cache(maxsize=32)
def swapped_arms(share: float) -> Results:
    """Give that share of the patients the other arm's label, and score the table."""
    bench = _bench()
    table = bench.dataset.train
    arm = table["arm"]
    other = arm.cat.rename_categories(arm.cat.categories[::-1]).astype(str)
    is_swapped = np.random.default_rng(0).random(len(table)) < share
    return bench.beside("mislabelled", table.assign(arm=arm.mask(is_swapped, other)))


@lru_cache
def _bench() -> Bench:
    return Bench(Source(data=TRIAL), (CORRELATION, FOREST, EFFECTS))
