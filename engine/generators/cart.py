"""synthpop's default method: a tree for each column on those before it, then a real value.

Nowok, Raab and Dibben (2016), Journal of Statistical Software 74(11). The trees are fitted once,
and a sample is a few array operations for each column.
"""

from dataclasses import dataclass, field

import numpy as np

from engine.data.encoder import Encoded, Field
from engine.data.numeric import Floats, Integers
from engine.generators.levels import level_positions
from engine.generators.protocol import Training, Value
from engine.trees.ranks import Ranking, Ranks
from engine.trees.tree import Builder, Growth, Tree


@dataclass(frozen=True)
class Step:
    """How one field is drawn from those before it."""

    tree: Tree
    level_ranks: dict[int, Ranks]
    """For each earlier nominal field, its levels' places along this field's values."""

    def draw(self, earlier: Ranks, rng: np.random.Generator) -> np.ndarray:
        """Give each new row a training row of its leaf."""
        leaves = self.tree.spans.take(self.tree.leaves(_ranked(earlier, self.level_ranks)))
        return self.tree.rows[rng.integers(leaves["start"], leaves["end"])]


@dataclass(frozen=True)
class Cart:
    values: Floats
    ranks: Ranks
    steps: list[Step]
    facts: dict[str, Value] = field(default_factory=dict)

    def sample(self, rows: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        sample = np.empty((rows, len(self.ranks)), order="F")
        ranks = np.empty((len(self.ranks), rows), np.uint16)
        for index in range(len(ranks)):
            if index == 0:
                donors = rng.integers(len(self.values), size=rows)
            else:
                donors = self.steps[index - 1].draw(ranks[:index], rng)
            sample[:, index] = self.values[donors, index]
            ranks[index] = self.ranks[index, donors]
        return sample


def fit(table: Encoded, training: Training) -> Cart:
    ranks = Ranking.fit(table.values).ranks(table.values)
    steps = [_fit_step(table, ranks, index, training) for index in range(1, len(table.fields))]
    return Cart(table.values, ranks, steps)


def _fit_step(table: Encoded, ranks: Ranks, index: int, training: Training) -> Step:
    outcome, predicted, classes = table.values[:, index], table.fields[index], 0
    if predicted.is_category:
        outcome, classes = ranks[index].astype(int) - 1, int(ranks[index].max())
    else:
        outcome = (outcome - outcome.mean()) / (outcome.std() or 1)
    level_ranks = {
        earlier: _level_ranks(ranks[earlier].astype(int) - 1, outcome, predicted)
        for earlier, column in enumerate(table.fields[:index])
        if len(column.labels) > 2 and not column.ordered
    }
    leaf = int(training.settings["leaf"] or 1)
    # As in rpart, which synthpop calls, a node splits only if it could fill three leaves.
    growth = Growth(tried=index, leaf=leaf, fewest=3 * leaf, refines=True)
    builder = Builder(_ranked(ranks[:index], level_ranks), outcome, classes, growth)
    return Step(builder.grow(np.ones(len(outcome), int), training.seed), level_ranks)


def _level_ranks(codes: Integers, outcome: np.ndarray, predicted: Field) -> Ranks:
    """Give the new rank for each old one."""
    nominal = predicted.is_category and not predicted.ordered
    places = level_positions(codes, outcome, nominal=nominal).argsort().argsort()
    return np.r_[0, places + 1].astype(np.uint16)


def _ranked(ranks: Ranks, level_ranks: dict[int, Ranks]) -> Ranks:
    if level_ranks:
        ranks = ranks.copy()
    for index, new in level_ranks.items():
        ranks[index] = new.take(ranks[index])
    return ranks
