"""Shorten a list of rules to those that the others do not already give."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.neighbours import Booleans
from engine.rules.definition import Rule, RuleForm, judge_all


def without_implied(rules: Sequence[Rule], real: pd.DataFrame) -> list[Rule]:
    """Drop in turn each order, or each implication, that a chain of the remaining ones gives.

    A gap cuts a chain, so it may pass only through columns filled wherever both its ends are.
    """
    if not rules:
        return []
    nodes = list(dict.fromkeys(part for rule in rules for part in rule.parts))
    place = {node: index for index, node in enumerate(nodes)}
    holds, fails = judge_all(real, nodes).astype(bool)
    is_order = rules[0].form is not RuleForm.IMPLIES
    unknown = np.packbits(fails if is_order else ~(holds | fails), axis=1)
    # The other values of a node's column, and among them its exact opposite if it has one.
    rivals, opposites = [], []
    for node, failing in zip(nodes, fails, strict=True):
        kin = [i for i, other in enumerate(nodes) if other.column == node.column]
        rivals.append([i for i in kin if not (holds[i] & ~failing).any()])
        opposites.append([i for i in kin if (holds[i] == failing).all()])

    def links(start: int, end: int) -> tuple[tuple[int, ...], ...]:
        """The rule's own step and its contrapositives, as an index into the graph."""
        backward = [(rival, denial) for rival in rivals[end] for denial in opposites[start]]
        return tuple(zip((start, end), *backward, strict=True))

    steps = [(place[rule.parts[0]], place[rule.parts[1]]) for rule in rules]
    graph = np.zeros((len(nodes), len(nodes)), dtype=int)
    for step in steps:
        graph[links(*step)] += 1
    kept = []
    for rule, (start, end) in zip(rules, steps, strict=True):
        graph[links(start, end)] -= 1
        passable = ~(unknown & ~(unknown[start] | unknown[end])).any(axis=1)
        if not _reaches(graph, passable, start, end):
            graph[links(start, end)] += 1
            kept.append(rule)
    return kept


def _reaches(graph: np.ndarray, passable: Booleans, start: int, end: int) -> bool:
    seen = frontier = np.arange(len(graph)) == start
    while frontier.any() and not seen[end]:
        frontier = graph[frontier].any(axis=0) & passable & ~seen
        seen = seen | frontier
    return bool(seen[end])
