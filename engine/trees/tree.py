"""Growing a tree, and reading it."""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.trees import growing, walking
from engine.trees.growing import Growth
from engine.trees.ranks import Ranks

UNIT = 2**30
"""Numbers are summed as whole multiples of its inverse."""
STAGES = (16_384, 1_024)
"""A tree that tries every column sorts its rows by node at these sizes, to stay in the caches."""
WALKS = 1_024


@dataclass(frozen=True, eq=False)
class Tree:
    nodes: np.ndarray
    spans: np.ndarray
    """Where each node's rows start and end in `rows`, and the gain of its split."""
    rows: np.ndarray
    """Those that it grew on, grouped by leaf."""

    def leaves(self, ranks: Ranks) -> np.ndarray:
        """Give the node that each row ends in."""
        places = np.zeros(ranks.shape[1], np.uint32)
        walking.descend(ranks, self.nodes, places, np.arange(len(places), dtype=np.uint32))
        return places

    def averages(self, weights: Integers, labels: Floats, classes: int) -> tuple[Floats, Floats]:
        """Give each leaf's class shares and its commonest class or, of a number, its mean twice."""
        means, answers = np.zeros((len(self.nodes), max(classes, 1))), np.zeros(len(self.nodes))
        walking.average_leaves(self.nodes, self.spans, self.rows, weights, labels, means, answers)
        return means, answers

    def gains(self, columns: int) -> np.ndarray:
        """Give the impurity that each column's splits removed, in no particular unit."""
        return np.bincount(self.nodes["column"], np.maximum(self.spans["gain"], 0), columns)

    def losses(
        self,
        ranks: Ranks,
        rows: Integers,
        answers: Floats,
        labels: Floats,
        worst: float,
        group_of: np.ndarray,
    ) -> Floats:
        """Give the mean rise in error when each group of columns is passed on by one of `rows`.

        An error is the square of a leaf's answer less the row's label, but at most `worst`.
        """
        groups = int(group_of.max()) + 1
        walks, losses = np.empty(WALKS + groups, walking.WALK), np.zeros(groups)
        forked, moving = np.zeros(2 * groups, np.uint32), np.empty(len(walks), np.uint32)
        walking.add_losses(
            ranks,
            self.nodes,
            answers,
            labels,
            worst,
            rows.astype(np.uint32),
            group_of,
            forked,
            walks,
            moving,
            losses,
        )
        return losses / len(rows)


class Builder:
    """Grows trees for one outcome: codes below `classes` or, if that is 0, standard scores."""

    def __init__(self, ranks: Ranks, outcome: np.ndarray, classes: int, growth: Growth) -> None:
        self._ranks, self._growth = ranks, growth
        self._table = np.zeros(len(outcome), growing.ROW)
        # Of two classes, Gini is twice the variance of their codes.
        has_slots = classes > 2
        self._table["slot"] = outcome + 1 if has_slots else 1
        self._amounts = UNIT if has_slots else np.rint(outcome * UNIT).astype(np.int64)
        self._room = _room(len(ranks), len(outcome), slots=1 + (classes if has_slots else 1))

    def grow(self, weights: Integers, seed: int) -> Tree:
        """Grow on the rows whose weight, a whole number, is not 0."""
        growth, ranks, table = self._growth, self._ranks, self._table
        table["tally"], table["amount"] = (weights << 32) + 1, weights * self._amounts
        self._room.state[0] = seed % (2**31 - 2) + 1
        self._room.columns.sort()
        rows = (weights > 0).nonzero()[0].astype(np.uint32)
        most = 2 * (len(rows) // growth.leaf) + 1
        nodes, spans = np.zeros(most, growing.NODE), np.zeros(most, growing.SPAN)
        spans["end"][0], size, order = len(rows), 1, rows
        for fewest in STAGES if growth.tried == len(ranks) else ():
            if growth.fewest < fewest < len(rows):
                stage = growth._replace(fewest=fewest)
                size = growing.split_leaves(
                    ranks, table, order, nodes, spans, size, stage, self._room
                )
                rows = rows if order is rows else rows[order]
                ranks, table = ranks.take(order, axis=1), table.take(order)
                order = np.arange(len(rows), dtype=np.uint32)
        size = growing.split_leaves(ranks, table, order, nodes, spans, size, growth, self._room)
        return Tree(nodes[:size], spans[:size], rows if order is rows else rows[order])


def _room(columns: int, rows: int, slots: int) -> growing.Room:
    return growing.Room(
        columns=np.arange(columns, dtype=np.uint32),
        waiting=np.empty(rows + 1, np.uint32),
        spare=np.empty(rows, np.uint32),
        ranks=np.empty(rows, np.uint16),
        own=np.empty(rows, growing.ROW),
        bins=np.zeros((slots, growing.BINS), np.int64),
        totals=np.empty(slots, np.int64),
        left=np.empty(slots, np.int64),
        state=np.empty(1, np.int64),
    )
