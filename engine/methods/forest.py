"""A random forest with scikit-learn's defaults, and what it says about each predictor.

For classes, a node tries the square root of the columns, and trees grow until they are pure. For
a number they split by least squares, with Breiman's defaults: a third of the columns, and five
rows a leaf. Each tree goes once it has voted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.methods.learning import LearningTask
from engine.trees.ranks import Ranking, Ranks
from engine.trees.tree import Builder, Growth, Tree

TREES = 100
ROWS_A_LEAF = 5
MOST_DRAWS = 20_000
"""For each tree. A larger table's trees are grown on different parts of it."""
MOST_OUT_OF_BAG_ROWS = 4_000
"""For each tree. A table of up to about 10,000 rows has no more."""


@dataclass(frozen=True, eq=False)
class Forest:
    """The importances have a row for each tree and a column for each predictor."""

    predicted: Floats
    """For each test row, the probability of each class or the number."""
    gini: Floats
    """The share of the tree's impurity decrease that the predictor's splits made."""
    permutation: Floats
    """The tree's loss of accuracy, or of R², on its out-of-bag rows once it is shuffled."""


def most_out_of_bag(rows: int) -> int:
    """Say on how many rows a tree is shuffled. In a large table each gets others, so fewer do."""
    return MOST_OUT_OF_BAG_ROWS // (4 if rows > 2 * MOST_DRAWS else 1)


def grow(task: LearningTask, groups: Sequence[slice], seed: int) -> Forest:
    """Grow a forest. A predictor's columns, given by `groups`, count and are shuffled together.

    Breiman (2001), Machine Learning 45(1), section 10. Where rows share patients, an out-of-bag
    row's patient is nearly always in the bag. Permutation importance then comes from a second
    forest that draws whole patients, while the votes stay those of the forest that any table gets.
    """
    ranking = Ranking.fit(task.train)
    rng, shuffler = np.random.default_rng(seed).spawn(2)
    train, test = ranking.ranks(task.train), ranking.ranks(task.test)
    labels, worst = task.labels.astype(float), 1.0 if task.classes else np.inf
    group_of = np.zeros(len(train), np.uint32)
    for number, group in enumerate(groups):
        group_of[group] = number
    votes = np.zeros((len(task.test), max(task.classes, 1)))
    most = most_out_of_bag(len(task.train))
    gini, permutation = np.zeros((2, TREES, len(groups)))

    def losses(tree: Tree, weights: Integers, answers: Floats) -> Floats | float:
        unseen = (weights == 0).nonzero()[0]
        unseen = shuffler.choice(unseen, min(len(unseen), most), replace=False)
        return tree.losses(train, unseen, answers, labels, worst, group_of) if len(unseen) else 0.0

    for index, (tree, weights) in enumerate(_trees(task, train, None, rng)):
        means, answers = tree.averages(weights, labels, task.classes)
        votes += means.take(tree.leaves(test), axis=0)
        if groups:
            gains = np.bincount(group_of, tree.gains(len(train)), len(groups))
            gini[index] = gains / (gains.sum() or 1)
        if groups and task.patients is None:
            permutation[index] = losses(tree, weights, answers)
    if groups and task.patients is not None:
        for index, (tree, weights) in enumerate(_trees(task, train, task.patients, rng)):
            permutation[index] = losses(
                tree, weights, tree.averages(weights, labels, task.classes)[1]
            )
    return Forest(votes / TREES, gini, permutation)


def _trees(
    task: LearningTask, ranks: Ranks, owners: Integers | None, rng: np.random.Generator
) -> Iterator[tuple[Tree, Integers]]:
    """Each tree, with how often it drew each row. Rows of one owner are drawn together."""
    columns, rows = ranks.shape
    tried, leaf = (
        (int(np.sqrt(columns)), 1) if task.classes else (max(columns // 3, 1), ROWS_A_LEAF)
    )
    builder = Builder(ranks, task.labels, task.classes, Growth(tried, leaf, 2 * leaf, False))
    units = rows if owners is None else owners.max() + 1
    draws = max(units * min(rows, MOST_DRAWS) // rows, 1)
    for seed in rng.integers(2**31, size=TREES).tolist():
        weights = np.bincount(rng.integers(units, size=draws), minlength=units)
        weights = weights if owners is None else weights[owners]
        yield builder.grow(weights, seed), weights
