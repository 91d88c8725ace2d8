"""How a category, or a number on a short scale, is drawn: from real rows with like odds."""

from dataclasses import dataclass

import numpy as np

from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.matched.groups import Groups, by_level, find_splits, locate
from engine.generators.matched.known_fields import KnownFields, Predictors, Redraw, Response, stack
from engine.generators.matched.margins import FEW_LEVELS
from engine.generators.matched.odds import Boosted, Logistic

# This many splits on the predictors themselves show that the logistic model misses a lot.
SPLITS_THAT_CALL_FOR_BOOSTING = 8


@dataclass(frozen=True)
class CategoryModel:
    predictors: Predictors
    classifiers: list[Logistic | Boosted]
    """Each adds its scores to the columns that the next one, and at last the tree, sees."""
    groups: Groups

    @classmethod
    def fit(cls, known: KnownFields, response: Response, *, boost: bool = False) -> "CategoryModel":
        margin, values = response.margin, response.values
        rows, studied = response.rows, response.studied
        codes = np.searchsorted(margin.levels, values)
        predictors = Predictors.fit(
            known, rows, codes[rows].astype(float), nominal=margin.is_nominal
        )
        plain, caution = predictors.of(known), response.learning.caution
        classes = codes[studied].astype(float)
        logistic = Logistic.fit(stack(plain, studied), codes[studied], caution.term_chance)
        classifiers: list[Logistic | Boosted] = [logistic] if logistic else []
        columns = _with_scores(plain, classifiers, known.rows)
        splits = find_splits(stack(columns, studied), classes, by_level, caution.split_chance)
        missed = sum(split.predictor < len(plain) for split in splits)
        if boost and missed >= SPLITS_THAT_CALL_FOR_BOOSTING and len(margin.levels) <= FEW_LEVELS:
            classifiers.append(Boosted.fit(stack(columns, studied), codes[studied]))
            columns = _with_scores(columns, classifiers[-1:], known.rows)
            splits = find_splits(stack(columns, studied), classes, by_level, caution.split_chance)
        nodes = locate(splits, columns, known.rows)
        return cls(predictors, classifiers, Groups.collect(splits, nodes[rows], values[rows]))

    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        columns = _with_scores(self.predictors.of(known), self.classifiers, known.rows)
        nodes = locate(self.groups.splits, columns, known.rows)

        def redraw(rows: Integers) -> Floats:
            return self.groups.draw(nodes[rows], rng.random(len(rows)))

        return self.groups.draw(nodes, _stratified_shares(2 * nodes + present, rng)), redraw


def _with_scores(
    columns: list[Floats], classifiers: list[Logistic | Boosted], rows: int
) -> list[Floats]:
    for classifier in classifiers:
        columns = columns + classifier.predict(columns, rows)
    return columns


def _stratified_shares(nodes: Integers, rng: np.random.Generator) -> Floats:
    """Uniform numbers, evenly spread within each node, so that rare levels keep their counts."""
    order = np.argsort(nodes + rng.random(len(nodes)))
    sizes = np.bincount(nodes)
    places = np.empty(len(nodes))
    places[order] = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return (places + rng.random(len(sizes))[nodes]) / sizes[nodes]
