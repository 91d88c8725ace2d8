"""How a number is drawn: a prediction, plus the residual of a real row from the same group."""

from dataclasses import dataclass

import numpy as np

from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.matched.formulas import Formula, find_formula
from engine.generators.matched.groups import Groups, by_size, find_splits, locate
from engine.generators.matched.known_fields import KnownFields, Predictors, Redraw, Response, stack
from engine.generators.matched.margins import Margin
from engine.generators.matched.terms import Linear, choose_terms

RESIDUAL_DECIMALS = 9
TIE_BREAK = 1e-7


@dataclass(frozen=True)
class NumberModel:
    margin: Margin
    predictors: Predictors
    centre: Linear | Formula
    """Predicts the normal score or, as a formula, the value."""
    groups: Groups

    @classmethod
    def fit(cls, known: KnownFields, response: Response) -> "NumberModel":
        margin, values = response.margin, response.values
        rows, studied = response.rows, response.studied
        scores = margin.scores(values)
        predictors = Predictors.fit(known, rows, scores[rows], nominal=False)
        columns = predictors.of(known)
        matrix = stack(columns, studied)
        caution = response.learning.caution
        terms = choose_terms(matrix, scores[None, studied], caution.term_chance)
        linear = Linear.fit(matrix, terms, scores[studied])
        predicted = linear.predict(columns, known.rows)
        formula = find_formula(known, response, predicted)
        if formula:
            predicted, scores = formula.predict(known), formula.scaled(values)
        # Rounding keeps the tree from splitting on floating-point error.
        unit = scores[rows].std() or 1
        residuals = np.round((scores - predicted) / unit, RESIDUAL_DECIMALS) * unit
        matrix = np.vstack([predicted[studied], matrix])
        splits = find_splits(matrix, residuals[studied], by_size, caution.split_chance)
        nodes = locate(splits, [predicted, *columns], known.rows)
        groups = Groups.collect(splits, nodes[rows], residuals[rows])
        return cls(margin, predictors, formula or linear, groups)

    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        columns, centre = self.predictors.of(known), self.centre
        if isinstance(centre, Formula):
            predicted = centre.predict(known)
        else:
            predicted = centre.predict(columns, known.rows)
        nodes = locate(self.groups.splits, [predicted, *columns], known.rows)

        def scores(rows: Integers) -> Floats:
            return predicted[rows] + self.groups.draw(nodes[rows], rng.random(len(rows)))

        if not isinstance(centre, Formula):
            return by_rank(self.margin, scores, present, rng)

        def redraw(rows: Integers) -> Floats:
            return self.margin.admit(centre.unscaled(scores(rows)))

        return redraw(np.arange(known.rows)), redraw


def by_rank(
    margin: Margin, scores: Redraw, present: Booleans, rng: np.random.Generator
) -> tuple[Floats, Redraw]:
    """Give each row the real quantile at its score's rank, which keeps the margin whole."""

    def untied(rows: Integers) -> Floats:
        return scores(rows) + TIE_BREAK * rng.random(len(rows))

    ranked = np.flatnonzero(present) if present.any() else np.arange(len(present))
    first = untied(ranked)
    order = np.argsort(first)
    ladder = first[order]

    def redraw(rows: Integers) -> Floats:
        ranks = np.searchsorted(ladder, untied(rows)) + rng.random(len(rows))
        return margin.quantiles(ranks / (len(ladder) + 1))

    values = np.empty(len(present))
    strata = np.arange(len(ranked)) + rng.random(len(ranked))
    values[ranked[order]] = margin.quantiles(strata / len(ranked))
    values[~present] = redraw(np.flatnonzero(~present))
    return values, redraw
