"""Many trees of like rows. A draw picks a tree, and then one real row from its leaf."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from engine.data.numeric import Floats, Integers
from engine.generators.matched.local import cutting

# About what the best of many unrelated columns gains in a node.
CHANCE_GAIN = 10
SCREENING_LEAF = 15
MOST_CLASSES = (5, 8, 14)
"""Of each of a fold's trees."""


@dataclass(frozen=True)
class Forest:
    nodes: np.ndarray
    roots: np.ndarray
    """Folds × trees. A fold's trees have seen none of its rows."""
    rows: np.ndarray
    """The real rows of each leaf in turn."""

    @classmethod
    def grow(
        cls,
        columns: np.ndarray,
        response: Floats,
        folds: Integers,
        leaf: int,
        rng: np.random.Generator,
    ) -> "Forest":
        """Grow on `columns`, which are single precision and columns × rows."""
        orders, roots = _orders(columns, response), []
        trees: list[np.ndarray] = []
        rows: list[np.ndarray] = []
        for fold in range(folds.max() + 1):
            seen = orders[folds[orders] != fold].reshape(len(orders), -1)
            for classes in MOST_CLASSES:
                nodes, own = _grow(columns, response, seen.copy(), classes, leaf, rng)
                roots.append(sum(map(len, trees)))
                nodes["left"][nodes["left"] > 0] += roots[-1]
                for edge in ("start", "end"):
                    nodes[edge] += sum(map(len, rows))
                trees.append(nodes)
                rows.append(own)
        starts = np.array(roots, np.uint32).reshape(-1, len(MOST_CLASSES))
        return cls(np.concatenate(trees), starts, np.concatenate(rows))

    def donors(
        self, columns: np.ndarray, rows: Integers, folds: Integers, rng: np.random.Generator
    ) -> Integers:
        """Find a like real row for each of `rows`, through a tree of the fold given for it."""
        places = self.roots[folds, rng.integers(self.roots.shape[1], size=len(rows))]
        cutting.descend(columns, self.nodes, rows.astype(np.uint32), places)
        return self.rows[rng.integers(self.nodes["start"][places], self.nodes["end"][places])]


def importances(columns: np.ndarray, response: Floats, rng: np.random.Generator) -> Floats:
    """Measure by one tree how much each column says about the response's distribution."""
    nodes, _ = _grow(
        columns, response, _orders(columns, response), MOST_CLASSES[0], SCREENING_LEAF, rng
    )
    return np.bincount(nodes["column"], (nodes["gain"] - CHANCE_GAIN).clip(0), len(columns)).astype(
        float
    )


def _orders(columns: np.ndarray, response: Floats) -> np.ndarray:
    return np.vstack([columns.argsort(axis=1), response.argsort()]).astype(np.uint32)


def _grow(
    columns: np.ndarray,
    response: Floats,
    orders: np.ndarray,
    classes: int,
    leaf: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Give a tree's nodes, and its rows by leaf."""
    counts = np.arange(orders.shape[1] + 1)
    nodes = np.zeros(2 * (len(counts) // leaf) + 1, cutting.NODE)
    rules = cutting.Rules(leaf, classes, rng.random(len(nodes)), xlogy(counts, counts))
    room = cutting.Room(
        np.empty(len(response), np.uint8),
        np.empty(len(counts), np.uint32),
        *np.empty((2, classes + 1), np.uint32),
    )
    size = cutting.grow(columns, response, orders, nodes, rules, room)
    return nodes[:size].copy(), orders[-1].copy()
