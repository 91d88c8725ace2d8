"""The compiled loops that grow a tree.

A node spreads a column's ranks over 63 bins, from its own lowest to its own highest, with one
more bin for gaps. So nothing is sorted, and the bins get finer as the nodes get smaller. A split
maximises the sum, over both sides and every slot, of total² / weight. That is least squares for a
number, and Gini for classes, where each row adds to the slot of its class.

The sums are integers, so they are exact. A row's or a bin's *tally* holds its count of rows in
the low 32 bits, and its weight above them.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype
from numpy import ndarray

from engine.trees.compiling import compiled, inner, int32, int64, lowest_bit, uint16, uint32

BINS = 64
"""One bit of an integer says whether each is occupied. Bin 0 is for gaps."""
COUNT = 2**32 - 1
BEYOND = 2**16
"""Above every rank."""
NODE = np.dtype(
    [("left", "u4"), ("column", "u4"), ("threshold", "u2"), ("gaps_right", "?")], align=True
)
"""The right child follows the left one. A leaf's `left` is 0."""
SPAN = np.dtype([("start", "u4"), ("end", "u4"), ("gain", "f8")])
"""Where a node's rows lie among the tree's, and the impurity that its split removed."""
ROW = np.dtype([("tally", "i8"), ("amount", "i8"), ("slot", "u4")], align=True)
"""Slots count from 1: the tallies are summed in slot 0."""


Matrix = Annotated[ndarray, uint16[:, ::1]]
"""Ranks, by column and then by row."""
Nodes = Annotated[ndarray, from_dtype(NODE)[::1]]
Spans = Annotated[ndarray, from_dtype(SPAN)[::1]]
Table = Annotated[ndarray, from_dtype(ROW)[::1]]
Places = Annotated[ndarray, uint32[::1]]
Sums = Annotated[ndarray, int64[::1]]


class Growth(NamedTuple):
    tried: int
    """Columns drawn at each node. More are drawn until one of them can split it."""
    leaf: int
    """The fewest rows in a leaf."""
    fewest: int
    """The fewest rows in a node that may split."""
    refines: bool
    """Whether the best cut's two bins are binned again, to meet a sharp threshold exactly."""


class Room(NamedTuple):
    """What the loops work in. `bins` is all zeros between splits."""

    columns: Places
    waiting: Places
    spare: Places
    ranks: Annotated[ndarray, uint16[::1]]
    own: Table
    bins: Annotated[ndarray, int64[:, ::1]]
    totals: Sums
    left: Sums
    state: Sums
    """Of Park and Miller's random numbers."""


@inner
def _add_up(table: Table, rows: Places, own: Table, totals: Sums) -> float:
    """Copy a node's rows side by side and sum them. Give its merit unsplit, or -1 if it is pure."""
    for slot in range(len(totals)):
        totals[slot] = 0
    first, tally, differ = table[rows[0]], 0, 0
    for place in range(len(rows)):
        row = table[rows[place]]
        own[place] = row
        tally += row.tally
        totals[row.slot] += row.amount
        differ |= row.amount * (first.tally >> 32) - first.amount * (row.tally >> 32)
        differ |= int64(row.slot ^ first.slot)
    totals[0], merit = tally, 0.0
    for slot in range(1, len(totals)):
        merit += float(totals[slot]) * totals[slot]
    return merit / (tally >> 32) if differ else -1.0


@inner
def _gather(column: ndarray, rows: ndarray, ranks: ndarray) -> None:
    for place in range(len(rows)):
        ranks[place] = column[rows[place]]


@inner
def _span(ranks: ndarray) -> tuple[int, int]:
    """Give the highest and the lowest rank, gaps apart."""
    high, low = uint16(0), uint16(BEYOND - 1)
    for place in range(len(ranks)):
        # A gap goes round to the top.
        rank, below = ranks[place], uint16(ranks[place] - 1)
        high = rank if rank > high else high
        low = below if below < low else low
    return int64(high), int64(low) + 1


@inner
def _around(ranks: ndarray, threshold: int) -> tuple[int, int]:
    """Give the ranks next below and next above a threshold, going round from the top to 0."""
    nearest, furthest = uint16(BEYOND - 1), uint16(0)
    for place in range(len(ranks)):
        distance = uint16(ranks[place] - threshold - 1)
        nearest = distance if distance < nearest else nearest
        furthest = distance if distance > furthest else furthest
    return (threshold + 1 + furthest) % BEYOND, threshold + 1 + nearest


@inner
def _fill(ranks: ndarray, own: ndarray, low: int, high: int, scale: int, bins: ndarray) -> int:
    """Sum the rows by bin, and give the occupied ones. `ranks` are overwritten."""
    floor, ceiling = uint16(low), uint16(high)
    for place in range(len(ranks)):
        rank = ranks[place]
        inside = rank if rank > floor else floor
        inside = inside if inside < ceiling else ceiling
        ranks[place] = (uint32(int32(inside - floor) * scale) >> 16) + (rank > 0)
    used = 0
    for place in range(len(ranks)):
        row, number = own[place], ranks[place]
        used |= 1 << int64(number)
        tally, amount, slot = row.tally, row.amount, row.slot
        bins[0, number] += tally
        bins[slot, number] += amount
    return used


@inner
def _scan(
    bins: ndarray, used: int, keep: int, totals: ndarray, left: ndarray, leaf: int, best: float
) -> tuple[float, int]:
    """Give the best merit, and the last bin on its left or -1. Bins not in `used` go right.

    The bins are emptied on the way, unless all bits of `keep` are set.
    """
    for slot in range(2, len(totals)):
        left[slot] = 0
    last, tally, first, whole, total = -1, 0, 0, totals[0], totals[1]
    while used:
        number = uint32(lowest_bit(used))
        used &= used - 1
        # A number, or two classes, need only the first slot, which then stays in a register.
        tally, first = tally + bins[0, number], first + bins[1, number]
        bins[0, number] &= keep
        bins[1, number] &= keep
        here, there = float(first), float(total - first)
        on_left, on_right = here * here, there * there
        for slot in range(2, len(totals)):
            left[slot] += bins[slot, number]
            bins[slot, number] &= keep
            here, there = float(left[slot]), float(totals[slot] - left[slot])
            on_left, on_right = on_left + here * here, on_right + there * there
        weight, rest = float(tally >> 32), float((whole - tally) >> 32)
        merit, scale = on_left * rest + on_right * weight, weight * rest
        if merit > best * scale and tally & COUNT >= leaf and (whole - tally) & COUNT >= leaf:
            best, last = merit / scale, int64(number)
    return best, last


@inner
def _top(number: int, low: int, scale: int) -> int:
    """Give the highest rank that falls in a bin."""
    return low + int64(((number << 16) - 1) / scale) if number else 0


@inner
def _divide(ranks: ndarray, rows: ndarray, spare: ndarray, threshold: int, gaps_right: int) -> int:
    """Put the left child's rows first, keeping their order, and count them."""
    lefts = rights = uint32(0)
    for place in range(len(rows)):
        row, rank = rows[place], int64(ranks[place])
        is_right = (rank > threshold) | (rank < gaps_right)
        # Writing to both sides spares a branch that no processor could predict.
        rows[lefts] = spare[rights] = row
        rights, lefts = uint32(rights + is_right), uint32(lefts + 1 - is_right)
    right = rows[lefts:]
    for place in range(len(right)):
        right[place] = spare[place]
    return lefts


@inner
def _draw(columns: Places, drawn: int, state: Sums) -> int:
    """Take one step of a shuffle."""
    state[0] = state[0] * 48_271 % 2_147_483_647
    other = drawn + (state[0] * (len(columns) - drawn) >> 31)
    columns[other], columns[drawn] = columns[drawn], columns[other]
    return columns[drawn]


@inner
def _choose(
    matrix: Matrix, rows: Places, node: Any, growth: Growth, room: Room
) -> tuple[float, int]:
    """Write the best split into a node. Give its merit or -1, and whether it met any gaps."""
    columns, _, _, ranks, own, bins, totals, left, state = room
    ranks = ranks[: len(rows)]
    best, drawn, has_gaps = -1.0, 0, 0
    # The ranks that the best cut's two bins span, and how many the last closer look spanned.
    near, far, reach = 0, 0, BEYOND
    while True:
        is_new = drawn < growth.tried or (best < 0 and drawn < len(columns))
        if is_new:
            column, drawn = _draw(columns, drawn, state), drawn + 1
        elif growth.refines and reach >= BINS - 1 and 0 < far - near < reach >> 1:
            column, reach = node.column, far - near
        else:
            return best, has_gaps
        _gather(matrix[column], rows, ranks)
        high, low = _span(ranks) if is_new else (far, near)
        if not high:
            continue
        scale = int64(((BINS - 1) << 16) / (high - low + 1))
        used = _fill(ranks, own, low, high, scale, bins)
        for gaps_right in range(used & 1, -1, -1):
            best, last = _scan(
                bins, used - gaps_right, -gaps_right, totals, left, growth.leaf, best
            )
            if last >= 0:
                node.column, node.gaps_right, has_gaps = column, gaps_right, used & 1
                # The last bin's top may lie beyond 16 bits, and would go round to the bottom.
                top = _top(last, low, scale)
                node.threshold = top if top < high else high
                near = _top(last - 1, low, scale) + 1 if last > 1 else low
                far = _top(last + 1 + lowest_bit(used >> last >> 1), low, scale) if last else near
                far = far if far < high else high


@compiled
def split_leaves(
    matrix: Matrix,
    table: Table,
    order: Places,
    nodes: Nodes,
    spans: Spans,
    size: int,
    growth: Growth,
    room: Room,
) -> int:
    """Split the leaves among the first `size` nodes as far as allowed, and give the new size.

    `order` lists the tree's rows, and ends up grouped by leaf.
    """
    waiting, pending = room.waiting, 0
    for number in range(size):
        waiting[pending] = number
        pending += nodes[number].left == 0
    while pending:
        pending -= 1
        node, span = nodes[waiting[pending]], spans[waiting[pending]]
        rows = order[span.start : span.end]
        unsplit = _add_up(table, rows, room.own, room.totals) if len(rows) >= growth.fewest else -1
        best, has_gaps = _choose(matrix, rows, node, growth, room) if unsplit >= 0 else (-1.0, 0)
        if best < 0:
            continue
        ranks = room.ranks[: len(rows)]
        _gather(matrix[node.column], rows, ranks)
        below, above = _around(ranks, node.threshold)
        node.threshold = (below + above) >> 1 if node.threshold else 0
        middle = span.start + _divide(ranks, rows, room.spare, node.threshold, node.gaps_right)
        if not has_gaps:
            node.gaps_right = span.end - middle >= middle - span.start
        node.left, span.gain = size, best - unsplit
        spans[size].start, spans[size].end = span.start, middle
        spans[size + 1].start, spans[size + 1].end = middle, span.end
        waiting[pending], waiting[pending + 1] = size + 1, size
        size, pending = size + 2, pending + 2
    return size
