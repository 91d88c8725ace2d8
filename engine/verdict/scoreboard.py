"""The scoreboard that pages, commands and reports share."""

from collections.abc import Iterable

from engine.data.columns import FEWEST_PATIENTS
from engine.scores.effects import EFFECTS, MEAN_SHIFT
from engine.scores.family import Score
from engine.scores.prediction import CLASSIFIERS
from engine.scores.privacy import CHANCE_MATCHES, COPYING, INFERENCE, MEMBERSHIP, UNIQUE_MATCHES
from engine.scores.registry import FAMILY_OF
from engine.scores.rules import IMPOSSIBLE_ROWS
from engine.study.results import CellResult, Results

PRIVACY_SCORES = (COPYING, MEMBERSHIP, INFERENCE, UNIQUE_MATCHES, IMPOSSIBLE_ROWS)


def headline_scores(results: Results) -> list[Score]:
    """Choose the scoreboard's columns."""
    leading = (one.score(results.leading) for one in CLASSIFIERS.values() if results.has(one))
    others = (
        score for score in FAMILY_OF if score.is_headline and FAMILY_OF[score].suits(results.schema)
    )
    return shown_scores(results, [*[MEAN_SHIFT] * results.has(EFFECTS), *leading, *others])


def shown_scores(results: Results, scores: Iterable[Score]) -> list[Score]:
    """Leave out any that a report withholds."""
    return [score for score in scores if results.shows(score)]


def reference(results: Results, score: Score) -> str:
    """Say what real data gets: a bootstrap band, the training rows' own score, or the ideal."""
    if band := results.band(score):
        return f"{score.text(band[0])} to {score.text(band[1])}"
    if score is UNIQUE_MATCHES:
        rates = (result.mean(CHANCE_MATCHES) for result in results.others)
        rate = next((rate for rate in rates if rate is not None), None)
        return under_five(score, rate, results.patients.test) or score.text(rate)
    own = results.real.mean(score)
    if own is None and score.ideal is not None:
        return f"ideally {score.ideal:g}"
    return "…" if own is None and results.real.awaited else score.text(own)


def under_five(score: Score, share: float | None, patients: int) -> str | None:
    """Give a bound, where a share is so small that it would give a count of patients away."""
    if share and share * patients < FEWEST_PATIENTS:
        return f"under {score.text(min(FEWEST_PATIENTS / patients, 1))}"
    return None


def summary(result: CellResult, score: Score) -> str:
    """Spell the mean over replicates, ± their standard deviation."""
    mean, spread = result.mean(score), result.spread(score)
    if mean is None and result.awaited:
        return "…"
    return score.text(mean) + ("" if spread is None else f" ± {score.text(spread, mean)}")
