"""The paper's mechanism by hand: distort a table's feature–target correlations, and score it."""

from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.numeric import from_numbers, to_matrix
from engine.data.simulation import TARGET, Simulation, Structure
from engine.scores.correlation import CORRELATION
from engine.scores.prediction import FOREST
from engine.study.results import Results
from engine.study.spec import Source
from engine.teaching.by_hand import Bench

ROWS = 1000


def distort(
    simulation: Simulation, table: pd.DataFrame, shrink: float, turn: float
) -> pd.DataFrame:
    """Change the outcomes alone, so the features' own correlations stay exactly as they were.

    `turn`, from 0 to 1, rotates the rule that makes the outcome by up to a right angle, toward the
    same coefficients in reverse order: the correlations' ratios change. `shrink` then hands that
    share of the rows a random row's outcome, which multiplies every correlation by 1 - `shrink`.
    """
    features = table.drop(columns=TARGET.name).to_numpy()
    rule, other = features @ simulation.weights(), features @ simulation.weights()[::-1]
    other -= rule * (other @ rule) / (rule @ rule)
    angle = turn * np.pi / 2
    turned = np.cos(angle) * rule / rule.std() + np.sin(angle) * other / other.std()
    was, now = rule > np.median(rule), turned > np.median(turned)
    outcome = np.where(was == now, to_matrix(table, [TARGET])[:, 0], now)
    # Of 200 ways to choose the rows, the one whose luck disturbs the ratios least.
    rng = np.random.default_rng(0)
    chosen = rng.random((200, len(table))) < shrink
    candidates = np.where(chosen, rng.permuted(np.tile(outcome, (200, 1)), axis=1), outcome)
    errors = (candidates - (1 - shrink) * outcome) @ (features - features.mean(axis=0))
    best = candidates[np.linalg.norm(errors, axis=1).argmin()]
    return table.assign(**{TARGET.name: from_numbers(best, TARGET)})


@lru_cache(maxsize=256)
def experiment(structure: Structure, shrink: float, turn: float) -> Results:
    """Score the distorted table like any supplied one."""
    simulation, bench = _original(structure)
    return bench.beside("distorted", distort(simulation, bench.dataset.train, shrink, turn))


@lru_cache
def _original(structure: Structure) -> tuple[Simulation, Bench]:
    simulation = Simulation(structure=structure, rows=ROWS)
    return simulation, Bench(Source(data=simulation), (CORRELATION, FOREST))
