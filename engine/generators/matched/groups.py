"""Groups of rows in which an outcome has one distribution, and draws from a row's group.

The tree splits only where a G-test finds a real difference, in the spirit of Hothorn, Hornik and
Zeileis (2006). Each node classes its own responses anew, so the test sees a change of spread or
shape at any scale, which scikit-learn's trees cannot. Where nothing differs there is one large
group, and so nothing of a single patient to copy.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, xlogy

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Floats, Integers
from engine.generators.matched.terms import dependence

INDEPENDENT_CUTS = 20
MOST_PREDICTORS = 14
MOST_SORTED = 48
MANY_ROWS = 1000
MOST_CLASSES = 6
CLASS_EDGES = np.array([0.1, 0.35, 0.65, 0.9])

Classer = Callable[[Floats], Integers]


@dataclass(frozen=True)
class Split:
    """Split number `i` sends its node's rows to the new nodes `2i + 1` and `2i + 2`."""

    node: int
    predictor: int
    threshold: float


@dataclass(frozen=True)
class Groups:
    splits: list[Split]
    donors: Floats
    """The real outcomes, by node and ascending within each."""
    starts: Integers
    """Where each node's responses start in `donors`, with the end as the last entry."""

    @classmethod
    def collect(cls, splits: list[Split], nodes: Integers, response: Floats) -> "Groups":
        sizes = np.bincount(nodes, minlength=2 * len(splits) + 1)
        return cls(splits, response[np.lexsort((response, nodes))], np.r_[0, sizes.cumsum()])

    def draw(self, nodes: Integers, shares: Floats) -> Floats:
        """Give each row the outcome at its share (0 to below 1) of the way through its group."""
        starts = self.starts[nodes]
        return self.donors[starts + (shares * (self.starts[nodes + 1] - starts)).astype(int)]


def locate(splits: list[Split], predictors: list[Floats], rows: int) -> Integers:
    """Find the leaf of each row."""
    members = {0: np.arange(rows)}
    for number, split in enumerate(splits):
        here = members.pop(split.node)
        low = predictors[split.predictor][here] <= split.threshold
        members[2 * number + 1], members[2 * number + 2] = here[low], here[~low]
    nodes = np.empty(rows, dtype=np.intp)
    for node, here in members.items():
        nodes[here] = node
    return nodes


def find_splits(
    predictors: Floats, response: Floats, classer: Classer, chance: float
) -> list[Split]:
    """Split while a test at `chance` finds a difference. `predictors` is columns × rows."""
    counts = np.arange(len(response) + 1)
    entropies = xlogy(counts, counts)
    splits: list[Split] = []
    tried, tests = _worth_sorting(predictors, classer(response)), len(predictors)
    pending = (
        [(0, np.array([_ascending(predictors[at]) for at in tried]))] if len(predictors) else []
    )
    classes, low = np.empty(len(response), dtype=np.int8), np.empty(len(response), dtype=bool)
    while pending:
        node, order = pending.pop()
        rows = order[0]
        classes[rows] = classer(response[rows])
        present = np.flatnonzero(np.bincount(classes[rows]))
        if len(rows) < 2 * FEWEST_PATIENTS or len(present) < 2:
            continue
        ascending = predictors[tried[:, None], order]
        gains = _gains(classes[order], present, entropies)
        gains[ascending[:, 1:] == ascending[:, :-1]] = 0
        best, cut = np.unravel_index(gains.argmax(), gains.shape)
        if 2 * gains[best, cut] < chdtri(len(present) - 1, chance / INDEPENDENT_CUTS / tests):
            continue
        below, above = ascending[best, cut : cut + 2]
        middle = (below + above) / 2
        splits.append(Split(node, int(tried[best]), middle if middle < above else below))
        low[rows] = False
        low[order[best, : cut + 1]] = True
        if len(tried) > MOST_PREDICTORS:
            kept = np.argsort(-gains.max(axis=1))[:MOST_PREDICTORS]
            tried, order, tests = tried[kept], order[kept], MOST_PREDICTORS
        sides = low[order]
        pending.append((2 * len(splits) - 1, order[sides].reshape(len(tried), -1)))
        pending.append((2 * len(splits), order[~sides].reshape(len(tried), -1)))
    return splits


def _ascending(values: Floats) -> Integers:
    """The order of the values. An indicator's needs no sorting, which is slow on so many ties."""
    if len(values) > MANY_ROWS and len(set(values[:20].tolist())) <= 2:
        high = values > values.min()
        if (high == (values == values.max())).all():
            return np.argsort(high, kind="stable")
    return np.argsort(values)


def _worth_sorting(predictors: Floats, classes: Integers) -> Integers:
    """Of very many predictors, those that go most with the classes by a quicker measure."""
    if len(predictors) <= MOST_SORTED:
        return np.arange(len(predictors))
    labels, sizes = np.unique(classes, return_counts=True)
    ties = dependence(predictors, (classes == labels[:, None]) / np.sqrt(sizes[:, None]))
    return np.sort(np.argsort(-ties)[:MOST_SORTED])


def by_size(response: Floats) -> Integers:
    """Cut a number into five classes, narrow in the tails, where a change of spread shows."""
    edges = np.sort(response)[(CLASS_EDGES * len(response)).astype(int)]
    return (response > edges[:, None]).sum(axis=0)


def by_level(response: Floats) -> Integers:
    """Give a category's codes, with neighbouring ones joined where there are many."""
    codes = response.astype(int)
    counts = np.bincount(codes)
    if np.count_nonzero(counts) <= MOST_CLASSES:
        return (np.cumsum(counts > 0) - 1)[codes]
    return ((counts.cumsum() - counts / 2) * MOST_CLASSES / len(codes)).astype(int)[codes]


def _gains(classes: np.ndarray, present: Integers, entropies: Floats) -> Floats:
    """Half the G statistic of a cut after each row, for classes sorted by each predictor."""
    rows = classes.shape[1]
    before = np.arange(1, rows)
    shared = entropies[rows] - entropies[before] - entropies[rows - before]
    gains = np.tile(shared, (len(classes), 1))
    for label in present:
        counts = np.cumsum(classes == label, axis=1)
        total = counts[0, -1]
        table = entropies[: total + 1] + entropies[total::-1] - entropies[total]
        gains += table[counts[:, :-1]]
    gains[:, : FEWEST_PATIENTS - 1] = gains[:, rows - FEWEST_PATIENTS :] = 0
    return gains
