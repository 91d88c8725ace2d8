"""scikit-learn's default random forest, and what it says about each predictor.

The trees come from scikit-learn's own builder, with the seeds and bootstrap samples that
`RandomForestClassifier` would give it; a test holds the two equal. Calling the builder directly
halves the time on a small table, and lets each tree go once it has voted. For a number they
split by least squares, with Breiman's defaults: a third of the columns, and five rows a leaf.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from engine.data.numeric import Floats, Integers
from engine.methods.learning import LearningTask

TREES = 100
ROWS_A_LEAF = 5
MOST_OUT_OF_BAG_ROWS = 4_000
"""For each tree. A table of up to about 10,000 rows has no more."""
LARGEST = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Forest:
    """The importances have a row for each tree and a column for each predictor."""

    predicted: Floats
    """For each test row, the probability of each class or the number."""
    gini: Floats
    """The share of the tree's impurity decrease that the predictor's splits made."""
    permutation: Floats
    """The tree's loss of accuracy, or of R², on its out-of-bag rows once it is shuffled."""


def grow(task: LearningTask, groups: Sequence[slice], seed: int) -> Forest:
    """Grow a forest. A predictor's columns, given by `groups`, count and are shuffled together.

    Breiman (2001), Machine Learning 45(1), section 10. Where rows share patients, an out-of-bag
    row's patient is nearly always in the bag. Permutation importance then comes from a second
    forest that draws whole patients, while the votes stay those of the forest that any table gets.
    """
    forest = _grow(task, groups, np.arange(len(task.train)), seed)
    if task.patients is None or not groups:
        return forest
    return replace(forest, permutation=_grow(task, groups, task.patients, seed).permutation)


def _grow(task: LearningTask, groups: Sequence[slice], owners: Integers, seed: int) -> Forest:
    rng = np.random.default_rng(seed)
    train, test = (np.ascontiguousarray(rows, np.float32) for rows in (task.train, task.test))
    votes = np.zeros((len(test), max(task.classes, 1)))
    gini, permutation = np.zeros((2, TREES, len(groups)))
    for index, (tree, unseen) in enumerate(_trees(task, owners, seed)):
        votes += tree.predict(test)
        if groups and len(unseen):
            starts = [group.start for group in groups]
            gini[index] = np.add.reduceat(tree.compute_feature_importances(), starts)
            unseen = rng.permutation(unseen)[:MOST_OUT_OF_BAG_ROWS]
            used = np.flatnonzero(gini[index]).tolist()
            permutation[index, used] = _losses(
                tree, train[unseen], task.labels[unseen], [groups[i] for i in used], rng
            )
    return Forest(votes / TREES, gini, permutation)


def _trees(task: LearningTask, owners: Integers, seed: int) -> Iterator[tuple[Tree, Integers]]:
    """Each tree, with the rows that it never saw."""
    design = np.asfortranarray(task.train, np.float32)
    labels, classes = task.labels.astype(float)[:, None], np.array([max(task.classes, 1)], np.intp)
    has_gaps = np.isnan(design).any(axis=0)
    units, columns = owners.max() + 1, design.shape[1]
    tried, leaf = (
        (int(np.sqrt(columns)), 1) if task.classes else (max(columns // 3, 1), ROWS_A_LEAF)
    )
    state = np.random.RandomState(seed)
    for tree_seed in [state.randint(LARGEST) for _ in range(TREES)]:
        state.seed(tree_seed)
        weights = np.bincount(state.randint(0, units, units), minlength=units)[owners].astype(float)
        state.seed(tree_seed)
        criterion = Gini(1, classes) if task.classes else MSE(1, len(design))
        splitter = BestSplitter(criterion, tried, leaf, 0.0, state, None)
        builder = DepthFirstTreeBuilder(splitter, 2 * leaf, leaf, 0.0, LARGEST, 0.0)
        tree = Tree(columns, classes, 1)
        builder.build(tree, design, labels, weights, has_gaps if has_gaps.any() else None)
        yield tree, np.flatnonzero(weights == 0)


def _losses(
    tree: Tree, rows: np.ndarray, labels: np.ndarray, groups: list[slice], rng: np.random.Generator
) -> Floats:
    is_number = labels.dtype.kind == "f"
    answers = tree.value[:, 0, 0] if is_number else tree.value[:, 0].argmax(axis=1)

    def merit() -> float:
        given = answers[tree.apply(rows)]
        return float(-np.square(given - labels).sum() if is_number else (given == labels).sum())

    right = merit()
    original, shuffled = rows.copy(), rows[rng.permutation(len(rows))]
    still_right = np.empty(len(groups))
    for index, group in enumerate(groups):
        rows[:, group] = shuffled[:, group]
        still_right[index] = merit()
        rows[:, group] = original[:, group]
    return (right - still_right) / len(rows)
