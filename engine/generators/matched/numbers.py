"""How a number is drawn: a prediction, plus the residual of a real row from the same group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers, round_to
from engine.generators.matched.formulas import Formula, find_formula
from engine.generators.matched.groups import Groups, by_size, grow, locate
from engine.generators.matched.known import Known, Predictors, stack
from engine.generators.matched.margins import Margin
from engine.generators.matched.terms import Linear, choose_terms

Redraw = Callable[[Integers], Floats]
"""New values for some rows, from the model that gave their first ones."""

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
    def fit(
        cls, known: Known, margin: Margin, values: Floats, rows: Integers, studied: Integers
    ) -> "NumberModel":
        """Every one of `rows` is a donor; the model's form is learnt from those in `studied`."""
        scores = margin.scores(values)
        predictors = Predictors.fit(known, rows, scores[rows], nominal=False)
        columns = predictors.of(known)
        matrix = stack(columns, studied)
        linear = Linear.fit(matrix, choose_terms(matrix, scores[None, studied]), scores[studied])
        predicted = linear.predict(columns, known.rows)
        formula = find_formula(known, margin, values, studied, predicted)
        if formula:
            predicted, scores = formula.predict(known), formula.scaled(values)
        # Rounding keeps the tree from splitting on floating-point error.
        residuals = np.round((scores - predicted) / scores.std(), RESIDUAL_DECIMALS) * scores.std()
        splits = grow(np.vstack([predicted[studied], matrix]), residuals[studied], by_size)
        nodes = locate(splits, [predicted, *columns], known.rows)
        groups = Groups.collect(splits, nodes[rows], residuals[rows])
        return cls(margin, predictors, formula or linear, groups)

    def draw(self, known: Known, rng: np.random.Generator) -> tuple[Floats, Redraw]:
        columns, centre = self.predictors.of(known), self.centre
        if isinstance(centre, Formula):
            predicted = centre.predict(known)
        else:
            predicted = centre.predict(columns, known.rows)
        nodes = locate(self.groups.splits, [predicted, *columns], known.rows)

        def scores(rows: Integers) -> Floats:
            return predicted[rows] + self.groups.draw(nodes[rows], rng.random(len(rows)))

        if not isinstance(centre, Formula):
            return self._by_rank(scores, known, rng)

        def redraw(rows: Integers) -> Floats:
            values = round_to(centre.unscaled(scores(rows)), self.margin.field.decimals)
            return values.clip(self.margin.levels[0], self.margin.levels[-1])

        return redraw(np.arange(known.rows)), redraw

    def _by_rank(
        self, scores: Redraw, known: Known, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        """Give each row the real quantile at its score's rank, which keeps the margin whole."""

        def untied(rows: Integers) -> Floats:
            return scores(rows) + TIE_BREAK * rng.random(len(rows))

        present = known.present(self.margin.field)
        ranked = np.flatnonzero(present) if present.any() else np.arange(known.rows)
        first = untied(ranked)
        order = np.argsort(first)
        ladder = first[order]

        def redraw(rows: Integers) -> Floats:
            ranks = np.searchsorted(ladder, untied(rows)) + rng.random(len(rows))
            return self.margin.quantiles(ranks / (len(ladder) + 1))

        values = np.empty(known.rows)
        strata = np.arange(len(ranked)) + rng.random(len(ranked))
        values[ranked[order]] = self.margin.quantiles(strata / len(ranked))
        values[~present] = redraw(np.flatnonzero(~present))
        return values, redraw
