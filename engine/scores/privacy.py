"""How closely a synthetic table follows the very rows that it was made from.

Evidence, never a guarantee of anonymity. The verdict judges the scores.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset
from engine.data.neighbours import Keys, row_keys, space_width, subsample, unique_keys
from engine.data.numeric import Floats, to_matrix
from engine.data.training_lean import Sides
from engine.errors import Refusal
from engine.methods.distances import MOST_QUERIES, Distances, Ruler
from engine.methods.inference import Inference, infer
from engine.methods.membership import Attack, Candidates
from engine.scores.family import LOWER, NO_TEST_ROWS, Family, Score, Scores, Scoring

MOST_SYNTHETIC_QUERIES = 2000
SAMPLED = "Privacy distances are measured from a random sample of rows."


COPYING = Score(
    "copying",
    "Copying",
    "How much nearer the rows sit to training patients than to unseen ones: fresh real data "
    "scores 0, and a copy 1.",
    "0 is best",
    ".2f",
    0,
    is_headline=True,
)
MEMBERSHIP = Score(
    "membership_auc",
    "Membership",
    "How well an outsider could guess who was in the training rows, by the strongest of three "
    "methods: 0.5 is a coin toss, and the limit is 0.6.",
    "0.5 is best",
    ".2f",
    0.5,
    is_headline=True,
)
INFERENCE = Score(
    "inference_gain",
    "Inference",
    "How much better, in AUC, the table helps to guess a column for its own patients than for "
    "others. It is the worst of many columns, so chance alone gives some.",
    "near 0 is best",
    ".2f",
    0,
)
UNIQUE_MATCHES = Score(
    "unique_matches",
    "Unique matches",
    "The share of rows that equal a training row which one patient alone has.",
    "no higher than real data is best",
    ".1%",
)
CHANCE_MATCHES, *_PRINTED_ONLY = (
    Score(name, name, "", LOWER, ".1%")
    for name in ("test_unique_matches", "near_copies", "known_matches", "test_known_matches")
)


class Privacy(Scores):
    """None where test rows are needed.

    An `_error` is a standard error for one table. Its `_split_error` is the part that comes from
    which real rows fell into the test set, which more replicates do not shrink.
    """

    unique_matches: float
    """The share of synthetic rows equal to a training row that one patient alone holds."""
    test_unique_matches: float | None = None
    """That share for the test rows: what chance gives."""
    copying: float | None = None
    """(s − c)/(1 − c): s is the share of synthetic rows whose nearest real row is a training row,
    ties split by their counts, and c the training share of real rows. 0 is fresh, 1 a copy."""
    copying_error: float | None = None
    copying_split_error: float | None = None
    near_copies: float | None = None
    """The part of `copying` that comes from rows 3 times nearer to one real row than to any
    other: the share of synthetic rows that are copies or nearly so, beyond chance."""
    near_copies_error: float | None = None
    near_copies_split_error: float | None = None
    copying_ceiling: float | None = None
    """What the training rows themselves would score: below 1 where real rows repeat."""
    membership_auc: float | None = None
    """Of telling training from test patients, by the strongest attack."""
    membership_error: float | None = None
    membership_attack: Attack | None = None
    inference: Inference | None = None
    known: tuple[str, ...] = ()
    """The columns that an outsider was taken to know."""
    known_matches: float | None = None
    """`unique_matches` on those columns alone."""
    test_known_matches: float | None = None
    distances: Distances | None = None

    @property
    def inference_gain(self) -> float | None:
        return self.inference.gain if self.inference else None


def _compute(scoring: Scoring) -> Privacy:
    dataset, synthetic, outsider = scoring.dataset, scoring.table, scoring.outsider
    if not len(synthetic):
        raise Refusal("The synthetic table has no rows, so its privacy cannot be scored.")
    columns, rng = dataset.schema.used, np.random.default_rng(scoring.seed)
    real, made = _real_rows(dataset), to_matrix(synthetic, columns)
    sides, train, test = real.sides, dataset.train, dataset.test
    queries = sides.space.place(made[subsample(len(made), MOST_SYNTHETIC_QUERIES, rng)])
    # A table may be sorted, so even the histogram's share of the queries is drawn at random.
    distances = real.ruler.distances(queries[subsample(len(queries), MOST_QUERIES, rng)])
    matches = real.unique_matches(made, tuple(range(len(columns))))
    known = tuple(index for index, column in enumerate(columns) if column.name in outsider.known)
    on_known = real.unique_matches(made, known) if known else (None, None)
    largest = max(len(made), len(train), len(test)) if len(test) else len(made)
    notes = [SAMPLED] if largest > MOST_QUERIES else []
    untested: dict[str, Any] = {
        "notes": notes if len(test) else [*notes, NO_TEST_ROWS],
        "distances": distances,
        "unique_matches": matches[0],
        "test_unique_matches": matches[1],
        "known": outsider.known,
        "known_matches": on_known[0],
        "test_known_matches": on_known[1],
    }
    if not len(test):
        return Privacy(**untested)

    candidates = real.candidates
    attack, strongest = max(candidates.guesses(made, rng).items(), key=lambda one: one[1].auc)
    copying, near_copies = sides.leans(queries)
    return Privacy(
        **untested,
        copying=copying.value,
        copying_error=copying.error,
        copying_split_error=copying.split_error,
        near_copies=near_copies.value,
        near_copies_error=near_copies.error,
        near_copies_split_error=near_copies.split_error,
        copying_ceiling=sides.ceiling,
        membership_auc=strongest.auc,
        membership_error=strongest.error,
        membership_attack=attack,
        inference=infer(candidates, columns, made, outsider, rng),
    )


class _RealRows:
    """What is worked out once for a dataset, and serves all its tables."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.sides = dataset, Sides(dataset)
        self.ruler = Ruler(dataset, self.sides)
        self._unique: dict[tuple[int, ...], tuple[Keys, float | None]] = {}

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self._dataset)

    def unique_matches(self, made: Floats, places: tuple[int, ...]) -> tuple[float, float | None]:
        """Give the shares of synthetic and of test rows that equal one patient's training rows."""
        if places not in self._unique:
            train, test = np.split(self.sides.rows[:, places], [len(self._dataset.train)])
            keys = unique_keys(train, self._dataset.train_owners)
            self._unique[places] = keys, _share_among(keys, test) if len(test) else None
        keys, by_chance = self._unique[places]
        return _share_among(keys, made[:, places]), by_chance


_real_rows = lru_cache(maxsize=2)(_RealRows)


def _share_among(keys: Keys, rows: Floats) -> float:
    return float(pd.Series(row_keys(rows)).isin(keys).mean())


PRIVACY = Family(
    name="privacy",
    result=Privacy,
    compute=_compute,
    scores=(COPYING, MEMBERSHIP, INFERENCE, UNIQUE_MATCHES, CHANCE_MATCHES, *_PRINTED_ONLY),
    seconds=lambda rows, width: (
        0.005 + width * 3e-4 + min(rows, 5000) * width * 5e-7 + rows * (4e-6 + width * 1.5e-7)
    ),
    width=lambda schema: space_width(schema.used),
    version=3,
    of_real=False,
    reads_outsider=True,
)
