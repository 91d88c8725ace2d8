"""Let held-out rows judge a local model against the plain one."""

from collections.abc import Callable

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.follow_up import PlainModel
from engine.generators.matched.known_fields import KnownFields, Redraw, Response
from engine.generators.matched.local.model import FOLDS, LocalModel

JUDGED_ROWS = 5000
DRAWS = 8
# The score charges for the few donors in one fold's trees, though a table is drawn through those of
# every fold. So a near tie is no defeat.
TOLERATED_LOSS = 0.05
# Where values recur, leaves are smaller still, and the score hardly sees those values kept.
TOLERATED_RECURRING_LOSS = 0.1


def challenger(
    known: KnownFields, response: Response, fit_plain: Callable[[KnownFields, Response], PlainModel]
) -> LocalModel | None:
    """Fit a local model. Give none if a plain one foretells rows that neither has seen better."""
    learning, field, rng = response.learning, response.margin.field, response.learning.rng
    folds, present = np.arange(known.rows) % FOLDS, known.present(field)
    held = folds[response.rows] == 0
    judged = response.rows[held][:JUDGED_ROWS]
    local = LocalModel.fit(known, response, folds)
    plain = fit_plain(known, learning.response(field, response.values, response.rows[~held]))
    ours = _score(response, judged, local.draw_by(folds, known, present, rng)[1])
    theirs = _score(response, judged, plain.draw(known, present, rng)[1])
    tolerated = TOLERATED_RECURRING_LOSS if local.gives_ranks else TOLERATED_LOSS
    return local if ours <= (1 + tolerated) * theirs else None


def _score(response: Response, rows: Integers, redraw: Redraw) -> float:
    """Estimate the continuous ranked probability score, on normal scores. Lower is better."""
    real: Floats = response.margin.scores(response.values[rows])
    drawn = response.margin.scores(redraw(np.tile(rows, DRAWS))).reshape(DRAWS, -1)
    return float(np.abs(drawn - real).mean() - np.abs(np.diff(drawn, axis=0)).mean() / 2)
