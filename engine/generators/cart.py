"""synthpop's default method: a tree for each column on those before it, then a real value.

Nowok, Raab and Dibben (2016), Journal of Statistical Software 74(11). The trees are fitted once,
and a sample is a few array operations for each column.
"""

from dataclasses import dataclass, field

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.encoder import Encoded, Field
from engine.data.numeric import Floats, Integers
from engine.generators.levels import level_positions
from engine.generators.protocol import Training, Value


@dataclass(frozen=True)
class Step:
    """How one field is drawn from those before it."""

    tree: DecisionTreeClassifier | DecisionTreeRegressor
    level_ranks: dict[int, Floats]
    """For each earlier nominal field, its levels' places along this field's values."""
    donors: Integers
    """The training rows, grouped by leaf."""
    starts: Integers
    """Where each node's rows start in `donors`, with the end as the last entry."""

    def draw(self, earlier: np.ndarray, rng: np.random.Generator) -> Integers:
        leaves = self.tree.apply(_ranked(earlier, self.level_ranks), check_input=False)
        return self.donors[rng.integers(self.starts[leaves], self.starts[leaves + 1])]


@dataclass(frozen=True)
class Cart:
    values: Floats
    inputs: np.ndarray
    steps: list[Step]
    facts: dict[str, Value] = field(default_factory=dict)

    def sample(self, rows: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        sample = np.empty((rows, self.values.shape[1]), order="F")
        inputs = np.empty(sample.shape, dtype=np.float32)
        for index in range(sample.shape[1]):
            if index == 0:
                donors = rng.integers(len(self.values), size=rows)
            else:
                donors = self.steps[index - 1].draw(inputs[:, :index], rng)
            sample[:, index] = self.values[donors, index]
            inputs[:, index] = self.inputs[donors, index]
        return sample


def fit(table: Encoded, training: Training) -> Cart:
    # Trees split in float32, too coarse for a date in seconds until its origin is moved.
    inputs = np.asfortranarray(table.values - table.values.min(axis=0), dtype=np.float32)
    steps = [_fit_step(table, inputs, index, training) for index in range(1, len(table.fields))]
    return Cart(table.values, inputs, steps)


def _fit_step(table: Encoded, inputs: np.ndarray, index: int, training: Training) -> Step:
    outcome = table.values[:, index]
    is_category = table.fields[index].is_category
    if not is_category:
        outcome = (outcome - outcome.mean()) / (outcome.std() or 1)
    level_ranks = {
        earlier: _level_ranks(inputs[:, earlier].astype(int), outcome, table.fields[index])
        for earlier, column in enumerate(table.fields[:index])
        if len(column.labels) > 2 and not column.ordered
    }
    predictors = _ranked(inputs[:, :index], level_ranks)
    model = DecisionTreeClassifier if is_category else DecisionTreeRegressor
    leaf = int(training.settings["leaf"] or 1)
    # As in rpart, which synthpop calls, a node splits only if it could fill three leaves.
    tree = model(min_samples_leaf=leaf, min_samples_split=3 * leaf, random_state=training.seed)
    leaves = tree.fit(predictors, outcome).apply(predictors, check_input=False)
    sizes = np.bincount(leaves, minlength=tree.tree_.node_count)
    return Step(tree, level_ranks, np.argsort(leaves, kind="stable"), np.r_[0, sizes.cumsum()])


def _level_ranks(codes: Integers, outcome: Floats, predicted: Field) -> Floats:
    nominal = predicted.is_category and not predicted.ordered
    return level_positions(codes, outcome, nominal=nominal).argsort().argsort().astype(float)


def _ranked(inputs: np.ndarray, level_ranks: dict[int, Floats]) -> np.ndarray:
    if level_ranks:
        inputs = inputs.copy(order="K")
    for index, ranks in level_ranks.items():
        inputs[:, index] = ranks[inputs[:, index].astype(int)]
    return inputs
