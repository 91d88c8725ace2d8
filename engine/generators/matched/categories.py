"""How a category, or a number on a short scale, is drawn: from real rows with like odds."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from engine.data.numeric import Floats, Integers
from engine.generators.matched.groups import Groups, by_level, grow, locate
from engine.generators.matched.known import Known, Predictors, stack
from engine.generators.matched.margins import FEW_LEVELS, SMALLEST_GROUP, Margin
from engine.generators.matched.numbers import Redraw
from engine.generators.matched.terms import Term, choose_terms, expand

INVERSE_PENALTY = 3.0


@dataclass(frozen=True)
class Odds:
    """A logistic model, whose probabilities the tree may split on."""

    terms: list[Term]
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, matrix: Floats, codes: Integers) -> "Odds | None":
        counts = np.bincount(codes)
        levels = np.flatnonzero(counts >= SMALLEST_GROUP)
        if not 2 <= len(levels) <= FEW_LEVELS:
            return None
        common = counts[codes] >= SMALLEST_GROUP
        matrix, codes = matrix[:, common], codes[common]
        terms = choose_terms(matrix, (codes == levels[1:, None]).astype(float))
        if not terms:
            return None
        with warnings.catch_warnings():
            # The model only ranks rows, for which rough weights serve.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-3)
            model.fit(expand(list(matrix), terms, len(codes)).T, codes)
        return cls(terms, model.coef_, model.intercept_)

    def predict(self, columns: list[Floats], rows: int) -> list[Floats]:
        logits = self.weights @ expand(columns, self.terms, rows) + self.intercepts[:, None]
        if len(logits) == 1:
            return list(logits)
        odds = np.exp(logits - logits.max(axis=0))
        return list(odds / odds.sum(axis=0))


@dataclass(frozen=True)
class CategoryModel:
    predictors: Predictors
    odds: Odds | None
    groups: Groups

    @classmethod
    def fit(
        cls, known: Known, margin: Margin, values: Floats, rows: Integers, studied: Integers
    ) -> "CategoryModel":
        """Every one of `rows` is a donor; the model's form is learnt from those in `studied`."""
        codes = np.searchsorted(margin.levels, values)
        predictors = Predictors.fit(known, rows, codes[rows] * 1.0, nominal=margin.is_nominal)
        columns = predictors.of(known)
        odds = Odds.fit(stack(columns, studied), codes[studied])
        if odds:
            columns = odds.predict(columns, known.rows) + columns
        splits = grow(stack(columns, studied), codes[studied] * 1.0, by_level)
        nodes = locate(splits, columns, known.rows)
        return cls(predictors, odds, Groups.collect(splits, nodes[rows], values[rows]))

    def draw(self, known: Known, rng: np.random.Generator) -> tuple[Floats, Redraw]:
        columns = self.predictors.of(known)
        if self.odds:
            columns = self.odds.predict(columns, known.rows) + columns
        nodes = locate(self.groups.splits, columns, known.rows)

        def redraw(rows: Integers) -> Floats:
            return self.groups.draw(nodes[rows], rng.random(len(rows)))

        return self.groups.draw(nodes, _stratified_shares(nodes, rng)), redraw


def _stratified_shares(nodes: Integers, rng: np.random.Generator) -> Floats:
    """Uniform numbers, evenly spread within each node, so that rare levels keep their counts."""
    order = np.argsort(nodes + rng.random(len(nodes)))
    sizes = np.bincount(nodes)
    places = np.empty(len(nodes))
    places[order] = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return (places + rng.random(len(sizes))[nodes]) / sizes[nodes]
