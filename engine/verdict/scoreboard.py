"""Each score in a clinician's words, and the scoreboard that pages, commands and reports share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from engine.data.columns import FEWEST_PATIENTS
from engine.methods.learning import CLASSIFIERS
from engine.study.results import CellResult, Results


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    meaning: str
    """A plain sentence, ending with the direction that is better."""
    better: str
    digits: str = ".3f"
    ideal: float | None = None
    """Stands as the reference where real data gives none."""

    def text(self, value: float | None, like: float | None = None) -> str:
        """With as many digits as `like` would get, by default the value itself."""
        if value is None:
            return "–"
        size, digits = value if like is None else like, self.digits
        # Two figures of a tiny distance say more than a row of zeros.
        if self.name.startswith("correlation") and 0 < size < 0.01:
            digits = f".{min(1 - math.floor(math.log10(size)), 7)}f"
        return format(value, f"z{digits}").replace("-", "−")


LOWER, HIGHER, NEAR_ONE = "lower is better", "higher is better", "1 is best"

SCORES = {
    score.name: score
    for score in (
        Score(
            "correlation_distance",
            "Correlation distance",
            "How far the table's correlations lie from the training rows', summed over all pairs. "
            "matched aims at the clear ones among them, so this score favours it.",
            LOWER,
        ),
        Score(
            "correlation_distance_test",
            "Distance to test rows",
            "The same distance, to real rows that no generator saw. It favours nobody.",
            LOWER,
        ),
        Score(
            "correlation_rms",
            "Error per pair",
            "The typical error in one correlation. Unlike the distance, it compares across tables.",
            LOWER,
        ),
        Score(
            "target_agreement",
            "Target agreement",
            "Whether the predictors relate to the outcome in the same proportions as in real data.",
            NEAR_ONE,
        ),
        Score(
            "target_slope",
            "Target slope",
            "Whether those relationships keep their strength: 0.5 means half as strong.",
            NEAR_ONE,
        ),
        Score(
            "pmse",
            "pMSE",
            "How easily a model tells the table's rows from unseen real ones: 0 is not at all, "
            "0.25 is every time.",
            LOWER,
        ),
        Score(
            "pmse_logistic",
            "Logistic pMSE",
            "The same question, put to a logistic regression and the training rows.",
            LOWER,
            ".4f",
            0,
        ),
        Score(
            "pmse_logistic_ratio",
            "Logistic pMSE ratio",
            "The logistic pMSE over what chance alone gives a correct synthesis.",
            "about 1 or less is best",
            ".1f",
            1,
        ),
        Score(
            "copying",
            "Copying",
            "How much nearer the rows sit to training patients than to unseen ones: fresh real "
            "data scores 0, and a copy 1.",
            "0 is best",
            ".2f",
            0,
        ),
        Score(
            "membership_auc",
            "Membership",
            "How well an outsider could guess who was in the training rows, by the strongest of "
            "three methods: 0.5 is a coin toss, and the limit is 0.6.",
            "0.5 is best",
            ".2f",
            0.5,
        ),
        Score(
            "inference_gain",
            "Inference",
            "How much better, in AUC, the table helps to guess a column for its own patients than "
            "for others. It is the worst of many columns, so chance alone gives some.",
            "near 0 is best",
            ".2f",
            0,
        ),
        Score(
            "unique_matches",
            "Unique matches",
            "The share of rows that equal a training row which one patient alone has.",
            "no higher than real data is best",
            ".1%",
        ),
        Score(
            "impossible_rows",
            "Impossible rows",
            "The share of rows that break a rule which every real row obeys.",
            LOWER,
            ".1%",
            0,
        ),
        *(
            Score(
                f"{kind}_{classifier.name}",
                kind.upper() + ("" if classifier.name == "forest" else f", {classifier.title}"),
                f"{classifier.title}, trained on the table and tested on real patients: {meaning}",
                HIGHER,
            )
            for classifier in CLASSIFIERS.values()
            for kind, meaning in (
                ("f1", "how well it finds the outcome without false alarms, from 0 to 1."),
                ("auc", "how well it ranks them by risk, from 0.5 (chance) to 1."),
            )
        ),
    )
}


PRIVACY_SCORES = (
    "copying",
    "membership_auc",
    "inference_gain",
    "unique_matches",
    "impossible_rows",
)


def headline_scores(results: Results) -> list[Score]:
    """The scoreboard's columns."""
    names = [
        f"{results.leading}_{classifier}" for classifier in CLASSIFIERS if results.has(classifier)
    ]
    names += ["correlation_distance", "correlation_distance_test", "pmse", "copying"]
    names += ["membership_auc"]
    return shown_scores(results, names)


def shown_scores(results: Results, names: Iterable[str]) -> list[Score]:
    """The named scores, less any that a report withholds."""
    return [SCORES[name] for name in names if results.shows(name)]


def reference(results: Results, score: Score) -> str:
    """What real data gets: a bootstrap band, the training rows' own score, or the ideal."""
    if band := results.band(score.name):
        return f"{score.text(band[0])} to {score.text(band[1])}"
    if score.name == "unique_matches":
        rates = (result.mean("test_unique_matches") for result in results.others)
        rate = next((rate for rate in rates if rate is not None), None)
        return under_five(score, rate, results.patients.test) or score.text(rate)
    own = results.real.mean(score.name)
    if own is None and score.ideal is not None:
        return f"ideally {score.ideal:g}"
    return "…" if own is None and results.real.awaited else score.text(own)


def under_five(score: Score, share: float | None, patients: int) -> str | None:
    """A bound, where a share is so small that it would give a count of patients away."""
    if share and share * patients < FEWEST_PATIENTS:
        return f"under {score.text(min(FEWEST_PATIENTS / patients, 1))}"
    return None


def summary(result: CellResult, score: Score) -> str:
    """The mean over replicates, ± their standard deviation."""
    mean, spread = result.mean(score.name), result.spread(score.name)
    if mean is None and result.awaited:
        return "…"
    return score.text(mean) + ("" if spread is None else f" ± {score.text(spread, mean)}")
