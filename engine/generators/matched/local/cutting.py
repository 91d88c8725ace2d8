"""The compiled loops of a tree whose leaves hold rows with one distribution of a number.

As in `groups`, each node classes its own responses anew and splits where the G statistic is
largest. Here the classes' edges are random, so no two trees are alike and together they see fine
structure, such as two peaks or a value that recurs.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import float32, float64, from_dtype, uint8, uint32
from numpy import ndarray

from engine.trees.compiling import compiled, inner

NODE = np.dtype(
    {
        "names": ["left", "column", "start", "end", "threshold", "gain"],
        "formats": ["u4"] * 4 + ["f4"] * 2,
    }
)
"""The right child follows the left one, and a leaf's `left` is 0. Its rows run from `start`."""
FEWEST_CLASSES = 3
ROWS_A_CLASS = 12

Columns = Annotated[ndarray, float32[:, ::1]]
Orders = Annotated[ndarray, uint32[:, ::1]]
Nodes = Annotated[ndarray, from_dtype(NODE)[::1]]
Places = Annotated[ndarray, uint32[::1]]
Numbers = Annotated[ndarray, float64[::1]]


class Rules(NamedTuple):
    leaf: int
    """The fewest rows in a leaf."""
    classes: int
    """The most that a node cuts its responses into, besides the one that their shift adds."""
    shifts: Numbers
    """For each node, how far its classes' edges move, from 0 to 1 class."""
    entropies: Numbers
    """n log n."""


class Room(NamedTuple):
    """What the loops work in."""

    labels: Annotated[ndarray, uint8[::1]]
    spare: Places
    totals: Places
    lefts: Places


@inner
def _label(rows: ndarray, response: ndarray, classes: int, shift: float, room: Room) -> int:
    """Class rows, which ascend in response, by their mid-rank. Count the classes met."""
    totals, start, met = room.totals, 0, 0
    for label in range(len(totals)):
        totals[label] = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or response[rows[end]] != response[rows[start]]:
            label = int((start + end) * classes / (2 * len(rows)) + shift)
            met += totals[label] == 0
            totals[label] += end - start
            for place in range(start, end):
                room.labels[rows[place]] = label
            start = end
    return met


@inner
def _best_cut(column: ndarray, rows: ndarray, rules: Rules, room: Room) -> tuple[float, int]:
    """Give the best gain along rows that ascend in `column`, and how many of them go left."""
    entropies, size, lefts = rules.entropies, len(rows), room.lefts
    for label in range(len(lefts)):
        lefts[label] = 0
    within, best, cut = entropies[size], 0.0, 0
    for count in range(1, size - rules.leaf + 1):
        row = rows[count - 1]
        label = room.labels[row]
        left = lefts[label]
        right = uint32(room.totals[label] - left)
        lefts[label] = left + 1
        within += (entropies[uint32(left + 1)] - entropies[left]) + (
            entropies[uint32(right - 1)] - entropies[right]
        )
        gain = within - entropies[uint32(count)] - entropies[uint32(size - count)]
        if gain > best and count >= rules.leaf and column[row] < column[rows[count]]:
            best, cut = gain, count
    return best, cut


@inner
def _divide(rows: ndarray, goes_right: ndarray, spare: ndarray) -> None:
    """Put the left child's rows first, keeping their order."""
    lefts = rights = uint32(0)
    for place in range(len(rows)):
        row = rows[place]
        rows[lefts] = spare[rights] = row
        rights, lefts = uint32(rights + goes_right[row]), uint32(lefts + 1 - goes_right[row])
    for place in range(rights):
        rows[lefts + place] = spare[place]


@inner
def _choose(columns: Columns, orders: Orders, node: Any, rules: Rules, room: Room) -> int:
    """Write the best split into a node, and give how many of its rows go left."""
    chosen = 0
    for index in range(len(columns)):
        column, rows = columns[index], orders[index][node.start : node.end]
        gain, cut = _best_cut(column, rows, rules, room)
        if gain > node.gain:
            below, above = column[rows[cut - 1]], column[rows[cut]]
            middle = float32(below + (above - below) / 2)
            node.threshold = middle if middle < above else below
            node.column, node.gain, chosen = index, gain, cut
    return chosen


@compiled
def grow(
    columns: Columns, response: Numbers, orders: Orders, nodes: Nodes, rules: Rules, room: Room
) -> int:
    """Fill `nodes`, which start as zeros, and count them.

    `orders` list the tree's rows as they ascend in each column and, last, in the response. They end
    up grouped by leaf.
    """
    nodes[0].end, size = orders.shape[1], 1
    for number in range(len(nodes)):
        node = nodes[number]
        start, end = int(node.start), int(node.end)
        if end - start < 2 * rules.leaf:
            continue
        classes = min(max((end - start) // ROWS_A_CLASS, FEWEST_CLASSES), rules.classes)
        met = _label(orders[len(columns)][start:end], response, classes, rules.shifts[number], room)
        cut = _choose(columns, orders, node, rules, room) if met > 1 else 0
        if not cut:
            continue
        rows = orders[node.column][start:end]
        for place in range(len(rows)):
            room.labels[rows[place]] = place >= cut
        for index in range(len(orders)):
            _divide(orders[index][start:end], room.labels, room.spare)
        nodes[size].start, nodes[size].end = start, start + cut
        nodes[size + 1].start, nodes[size + 1].end = start + cut, end
        node.left, size = size, size + 2
    return size


@compiled
def descend(columns: Columns, nodes: Nodes, rows: Places, places: Places) -> None:
    """Move each of `rows` from the root at which `places` has it to its leaf."""
    for turn in range(len(rows)):
        place = places[turn]
        while nodes[place].left:
            node = nodes[place]
            place = uint32(node.left + (columns[node.column, rows[turn]] > node.threshold))
        places[turn] = place
