"""A number drawn from like rows: a boosted prediction, and donors that a forest finds near it.

The real rows are dealt into folds, and each fold has a prediction and trees that have not seen it.
So every donor's residual is that of an unseen row, and draws are no nearer to the prediction than
new patients would be.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.stats import rankdata

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.matched.caution import TERM_CHANCE
from engine.generators.matched.known_fields import KnownFields, Predictors, Redraw, Response, stack
from engine.generators.matched.local.centres import Centre
from engine.generators.matched.local.forest import Forest, importances
from engine.generators.matched.margins import Margin
from engine.generators.matched.numbers import by_rank
from engine.generators.matched.terms import Linear, choose_terms

FOLDS = 4
# The fewest donors in a leaf. With fewer residuals, rows lean toward the training patients more
# than a plain model's do. A value that recurs says less about its donor.
LEAF, RECURRING_LEAF = 35, 12
# The rare values over which one is spread. A row can meet the same donor in several columns, and
# would otherwise hold a close match for that patient in each.
RARE_BLUR = 35
# Of all the ranks. The next rare value may lie in the other tail.
LONGEST_MOVE = 0.05
MOST_ROWS = 40_000
MOST_PREDICTORS = 16
SCREENED_ROWS = 10_000
# A value recurs if it is this many times as common as those around it.
TIMES_ITS_NEIGHBOURS = 4
NEIGHBOURS = 7
LEAST_RECURRING_SHARE = 0.1


@dataclass(frozen=True)
class Inputs:
    """The most telling predictors and, last, a regression's prediction from all of them."""

    predictors: Predictors
    linear: Linear
    chosen: Integers

    @classmethod
    def fit(
        cls, known: KnownFields, response: Response, scores: Floats, rng: np.random.Generator
    ) -> "Inputs":
        rows, screened = response.rows, response.rows[:SCREENED_ROWS]
        predictors = Predictors.fit(known, rows, scores[rows], nominal=False)
        matrix, chance = (
            stack(predictors.of(known), screened),
            response.learning.caution.term_chance,
        )
        terms = choose_terms(matrix, scores[None, screened], chance)
        linear, chosen = Linear.fit(matrix, terms, scores[screened]), np.arange(len(matrix))
        if len(matrix) > MOST_PREDICTORS:
            gains = importances(matrix.astype(np.float32), scores[screened], rng)
            residuals = scores[screened] - linear.predict(list(matrix), len(screened))
            gains += importances(matrix.astype(np.float32), residuals, rng)
            chosen = np.argsort(-gains)[:MOST_PREDICTORS]
        return cls(predictors, linear, chosen)

    def of(self, known: KnownFields) -> np.ndarray:
        columns = self.predictors.of(known)
        predicted = self.linear.predict(columns, known.rows)
        return np.array([*(columns[index] for index in self.chosen), predicted], np.float32)


@dataclass(frozen=True)
class LocalModel:
    margin: Margin
    inputs: Inputs
    centre: Centre
    spread: Linear
    """Predicts the size of the residual, for the trees to split on."""
    forest: Forest
    gifts: Floats
    """What each real row gives as a donor: its residual or, where values recur, its rank."""
    gives_ranks: bool

    @classmethod
    def fit(cls, known: KnownFields, response: Response, folds: Integers) -> "LocalModel":
        margin, rows, rng = response.margin, response.rows[:MOST_ROWS], response.learning.rng
        scores, folds = margin.scores(response.values), folds[rows]
        inputs = Inputs.fit(known, response, scores, rng)
        columns, scores = inputs.of(known).take(rows, axis=1), scores[rows]
        centre = Centre.fit(columns, scores, folds)
        columns[-1] = centre.predict(columns, folds)
        gifts, gives_ranks = scores - columns[-1], _values_recur(margin)
        sizes = np.sqrt(np.abs(gifts))[:SCREENED_ROWS]
        matrix = columns[:, :SCREENED_ROWS].astype(float)
        spread = Linear.fit(matrix, choose_terms(matrix, sizes[None], TERM_CHANCE), sizes)
        columns = _with_spread(columns, spread)
        if gives_ranks:
            gifts = rankdata(response.values[response.rows])[:MOST_ROWS] - 0.5
        forest = Forest.grow(columns, gifts, folds, RECURRING_LEAF if gives_ranks else LEAF, rng)
        return cls(margin, inputs, centre, spread, forest, gifts, gives_ranks)

    def draw(
        self, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        return self.draw_by(rng.integers(FOLDS, size=known.rows), known, present, rng)

    def draw_by(
        self, folds: Integers, known: KnownFields, present: Booleans, rng: np.random.Generator
    ) -> tuple[Floats, Redraw]:
        """Draw each row by the prediction and trees of the fold given for it."""
        columns = self.inputs.of(known)
        columns[-1] = self.centre.predict(columns, folds)
        columns = _with_spread(columns, self.spread)

        def gifts(rows: Integers) -> Floats:
            return self.gifts[self.forest.donors(columns, rows, folds[rows], rng)]

        if not self.gives_ranks:
            return by_rank(self.margin, lambda rows: columns[-1, rows] + gifts(rows), present, rng)

        def redraw(rows: Integers) -> Floats:
            ranks = blurred(gifts(rows), self.margin.counts, rng)
            return self.margin.quantiles(ranks / len(self.margin.ascending))

        return redraw(np.arange(known.rows)), redraw


def blurred(ranks: Floats, counts: Integers, rng: np.random.Generator) -> Floats:
    """Move a shared value's rank so little that it mostly stays, and a rare one among the rare.

    `counts` are those of the distinct values, in ascending order.
    """
    is_rare, shifts = np.repeat(counts < FEWEST_PATIENTS, counts), rng.random(len(ranks)) - 0.5
    moved, rare = ranks + FEWEST_PATIENTS * shifts, np.flatnonzero(is_rare)
    own = np.flatnonzero(is_rare[ranks.astype(int)])
    places = rare.searchsorted(ranks[own].astype(int)) + 0.5 + RARE_BLUR * shifts[own]
    # Turned back at both ends, or the extremes would be drawn far too often.
    places = len(rare) - np.abs(places % (2 * len(rare)) - len(rare))
    far = rare.take(places.astype(int), mode="clip") + places % 1
    moved[own] = np.where(np.abs(far - ranks[own]) < LONGEST_MOVE * len(is_rare), far, moved[own])
    return moved


def _with_spread(columns: np.ndarray, spread: Linear) -> np.ndarray:
    return np.vstack([spread.predict(list(columns), columns.shape[1]), columns], dtype=np.float32)


def _values_recur(margin: Margin) -> bool:
    """Tell whether many rows hold favoured values, such as 0, round figures or simple fractions."""
    around = median_filter(margin.counts, NEIGHBOURS, mode="mirror")
    favoured = margin.counts >= TIMES_ITS_NEIGHBOURS * around + FEWEST_PATIENTS
    return bool(margin.counts[favoured].sum() >= LEAST_RECURRING_SHARE * margin.counts.sum())
