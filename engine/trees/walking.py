"""The compiled loops that take rows down a grown tree.

All rows go a step at a time, so the processor never waits for one row's next node. Choices are
made by arithmetic and by indexing, since it could not predict a branch.
"""

from typing import Annotated, Any

import numpy as np
from numba import float64, from_dtype
from numpy import ndarray

from engine.trees.compiling import compiled, inner, int64, uint16, uint32
from engine.trees.growing import Matrix, Nodes, Places, Spans

WALK = np.dtype([("rows", "u4", 2), ("group", "u4"), ("node", "u4")])
"""A row on its way down, and the donor from which it reads one group of columns."""

Walks = Annotated[ndarray, from_dtype(WALK)[::1]]
Numbers = Annotated[ndarray, float64[::1]]


@inner
def _child(node: Any, rank: int) -> int:
    # A gap that goes right is taken round to the top.
    return uint32(node.left + (uint16(rank - node.gaps_right) + node.gaps_right > node.threshold))


@inner
def _error(answer: float, label: float, worst: float) -> float:
    square = (answer - label) * (answer - label)
    return square if square < worst else worst


@inner
def _finish(matrix: Matrix, nodes: Nodes, group_of: Places, walks: Walks, moving: Places) -> None:
    count = uint32(0)
    for index in range(len(walks)):
        moving[count] = index
        count = uint32(count + (nodes[walks[index].node].left > 0))
    while count:
        going, count = count, uint32(0)
        for turn in range(going):
            index = moving[turn]
            walk = walks[index]
            node = nodes[walk.node]
            source = walk.rows[uint32(group_of[node.column] == walk.group)]
            child = _child(node, matrix[node.column, source])
            walk.node, moving[count] = child, index
            count = uint32(count + (nodes[child].left > 0))


@compiled
def average_leaves(
    nodes: Nodes,
    spans: Spans,
    rows: Places,
    weights: Annotated[ndarray, int64[::1]],
    labels: Numbers,
    means: Annotated[ndarray, float64[:, ::1]],
    answers: Numbers,
) -> None:
    """Give each leaf its class shares and commonest class or, of a number, its mean."""
    has_classes = means.shape[1] > 1
    for leaf in range(len(nodes)):
        if nodes[leaf].left:
            continue
        total, commonest = 0, 0
        for place in range(spans[leaf].start, spans[leaf].end):
            weight, label = weights[rows[place]], labels[rows[place]]
            total += weight
            if has_classes:
                means[leaf, uint32(label)] += weight
            else:
                means[leaf, 0] += weight * label
        for code in range(means.shape[1]):
            means[leaf, code] /= total
            commonest = code if means[leaf, code] > means[leaf, commonest] else commonest
        answers[leaf] = commonest if has_classes else means[leaf, 0]


@compiled
def descend(matrix: Matrix, nodes: Nodes, places: Places, moving: Places) -> None:
    """Move each row from the root, where `places` starts, to its leaf. `moving` lists all rows."""
    count = len(places) if nodes[0].left else 0
    while count:
        kept = uint32(0)
        for turn in range(count):
            row = moving[turn]
            node = nodes[places[row]]
            child = _child(node, matrix[node.column, row])
            places[row], moving[kept] = child, row
            kept = uint32(kept + (nodes[child].left > 0))
        count = kept


@compiled
def add_losses(
    matrix: Matrix,
    nodes: Nodes,
    answers: Numbers,
    labels: Numbers,
    worst: float,
    rows: Places,
    group_of: Places,
    forked: Places,
    walks: Walks,
    moving: Places,
    losses: Numbers,
) -> None:
    """Sum, by group of columns, how much the error grows when each row takes the last one's values.

    An error is squared, and at most `worst`. A row is walked again only from the first node where
    the other's value turns it aside. `forked` has two zeros for each group. The second comes to
    hold the last turn at which the group forked, and the first takes the writes that do not count.
    """
    count = uint32(0)
    for turn in range(len(rows)):
        row, donor, first = rows[turn], rows[turn - 1], count
        place = uint32(0)
        while nodes[place].left:
            node = nodes[place]
            place = _child(node, matrix[node.column, row])
            other, group = _child(node, matrix[node.column, donor]), group_of[node.column]
            walk = walks[count]
            walk.rows[0], walk.rows[1], walk.group, walk.node = row, donor, group, other
            forks = uint32((other != place) & (forked[2 * group + 1] <= turn))
            forked[2 * group + forks] = turn + 1
            count = uint32(count + forks)
        error = _error(answers[place], labels[row], worst)
        for index in range(first, count):
            losses[walks[index].group] -= error
        if count + len(losses) >= len(walks) or turn + 1 == len(rows):
            _finish(matrix, nodes, group_of, walks[:count], moving)
            for index in range(count):
                walk = walks[index]
                losses[walk.group] += _error(answers[walk.node], labels[walk.rows[0]], worst)
            count = uint32(0)
