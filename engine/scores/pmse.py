"""How easily a table is told from real rows: by boosted trees, and by a logistic regression."""

from engine.data.numeric import design_width
from engine.errors import Refusal
from engine.methods.learning import MOST_PMSE_ROWS
from engine.scores.family import LOWER, Family, Score, Scores, Scoring

FEWEST_TEST_ROWS = 5
"""With fewer, the trees learn nothing, and even the worst table would score 0."""

PMSE = Score(
    "pmse",
    "pMSE",
    "How easily a model tells the table's rows from unseen real ones: 0 is not at all, "
    "0.25 is every time.",
    LOWER,
    is_headline=True,
)
LOGISTIC_PMSE = Score(
    "pmse_logistic",
    "Logistic pMSE",
    "The same question, put to a logistic regression and the training rows.",
    LOWER,
    ".4f",
    0,
)
PMSE_RATIO = Score(
    "pmse_logistic_ratio",
    "Logistic pMSE ratio",
    "The logistic pMSE over what chance alone gives a correct synthesis.",
    "about 1 or less is best",
    ".1f",
    1,
)


class BoostedScores(Scores):
    pmse: float | None = None


class LogisticScores(Scores):
    pmse_logistic: float | None = None
    pmse_logistic_ratio: float | None = None


def _boosted(scoring: Scoring) -> BoostedScores:
    from engine.methods.propensity import boosted_pmse

    notes = _subsample_note(PMSE.title, scoring)
    if 0 < len(scoring.dataset.test) < FEWEST_TEST_ROWS:
        return BoostedScores(notes=(f"pMSE needs {FEWEST_TEST_ROWS} test rows, and is absent.",))
    if not len(scoring.dataset.test):
        if scoring.is_real:
            return BoostedScores()
        notes += ("With no test rows, pMSE is against the training rows, which flatters a copy.",)
    return BoostedScores(
        pmse=boosted_pmse(scoring.dataset, scoring.table, scoring.seed), notes=notes
    )


def _logistic(scoring: Scoring) -> LogisticScores:
    from engine.methods.propensity import logistic_pmse

    dataset = scoring.dataset
    try:
        found = logistic_pmse(dataset.train, scoring.table, dataset.schema.used, scoring.seed)
    except Refusal as reason:
        return LogisticScores(notes=(str(reason),))
    notes = _subsample_note("The logistic pMSE", scoring)
    return LogisticScores(pmse_logistic=found.pmse, pmse_logistic_ratio=found.ratio, notes=notes)


def _subsample_note(name: str, scoring: Scoring) -> tuple[str, ...]:
    note = f"{name} is computed on a random {MOST_PMSE_ROWS:,} rows of a larger table."
    return (note,) if max(len(scoring.dataset.train), len(scoring.table)) > MOST_PMSE_ROWS else ()


BOOSTED = Family(
    name="pmse",
    result=BoostedScores,
    compute=_boosted,
    scores=(PMSE,),
    seconds=lambda rows, columns: (
        0.01 + columns * 1e-3 + min(rows, MOST_PMSE_ROWS) * columns * 6e-7
    ),
    tier=2,
    version=2,
    imports=("engine.methods.propensity",),
)
LOGISTIC = Family(
    name="pmse_logistic",
    result=LogisticScores,
    compute=_logistic,
    scores=(LOGISTIC_PMSE, PMSE_RATIO),
    # A wider table's model has too many parameters, and is not fitted.
    seconds=lambda rows, width: (width < 35) * width**2 * (1e-4 + min(rows, MOST_PMSE_ROWS) * 4e-8),
    width=lambda schema: design_width(schema.used),
    # Neither the scoreboard nor the verdict waits for it.
    tier=4,
    imports=BOOSTED.imports,
    of_real=False,
)
