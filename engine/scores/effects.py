"""Whether a table gives the effects that the real rows give, in the user's own analysis."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.analysis import Analysis
from engine.data.courses import patients_in
from engine.data.dataset import Dataset
from engine.data.outcome import Outcome
from engine.errors import Refusal
from engine.methods.default_analysis import default_analysis
from engine.methods.estimates import Fit
from engine.methods.regression import Regression
from engine.methods.terms import Term
from engine.scores.family import LOWER, Family, Score, Scores, Scoring

AS_REAL = "the real value is best"
MEAN_SHIFT = Score(
    "effect_shift",
    "Effect shift",
    "How far the analysis's coefficients lie from the real ones, on average, in real standard "
    "errors. Another sample of as many patients would get about 1.1. matched aims at a named "
    "analysis, so this score favours it.",
    LOWER,
    ".2f",
    0,
)
LARGEST_SHIFT = Score(
    "effect_shift_largest", "Largest shift", "The largest of those shifts.", LOWER, ".2f", 0
)
ESTIMATES = tuple(
    Score(f"{prefix}effect{end}", f"{title}{part}", f"The exposure's effect in {rows}.", AS_REAL)
    for prefix, title, rows in (
        ("", "Effect", "the table"),
        ("real_", "Real effect", "the real rows that the table was made from"),
        ("whole_", "Effect in the whole file", "all the real rows"),
    )
    for end, part in (("", ""), ("_low", ", lower limit"), ("_high", ", upper limit"))
)
EFFECT = ESTIMATES[0]


class Effects(Scores):
    """One regression, fitted three times. Each fit has an estimate for each of `terms`."""

    analysis: Analysis | None = None
    is_named: bool = False
    """Whether the analysis is the user's, and not the default."""
    terms: tuple[Term, ...] = ()
    lead: int = 0
    """The place of the exposure's term: of several, the clearest in the whole file."""
    foremost: tuple[str, ...] = ()
    """The columns whose effects would be published: the exposure, or what looks like an arm."""
    candidates: int = 0
    """The coefficients that a default analysis was chosen from."""
    real: Fit | None = None
    """To the real rows that the table was made from. None where they cannot be fitted."""
    whole: Fit | None = None
    table: Fit | None = None
    problem: str | None = None
    """Why `real` or `table` is missing. It may tell of a few patients, so it is no note."""
    event: str | None = None
    """The class that counts as the event."""

    # The exposure's ratio or difference, with its 95% interval.
    effect: float | None = None
    effect_low: float | None = None
    effect_high: float | None = None
    real_effect: float | None = None
    real_effect_low: float | None = None
    real_effect_high: float | None = None
    whole_effect: float | None = None
    whole_effect_low: float | None = None
    whole_effect_high: float | None = None
    effect_shift: float | None = None
    effect_shift_largest: float | None = None


class RealAnalysis:
    """An analysis fitted to the real rows, for tables to be set beside. Refuses what cannot be."""

    def __init__(
        self, source: Dataset, whole: Dataset, outcome: Outcome, analysis: Analysis | None
    ) -> None:
        is_named, candidates = analysis is not None, 0
        if analysis:
            foremost = tuple(analysis.names[:1])
        else:
            default = default_analysis(whole, outcome)
            analysis, foremost, candidates = default.analysis, default.arms, default.candidates
        columns = [whole.schema.column(name) for name in analysis.names]
        self.regression = regression = Regression(whole, columns, outcome)
        real = everyone = regression.fit(whole.train, whole.patients)
        if len(source.train) < len(whole.train):
            real = regression.fit(source.train, source.patients)
        clarity = {}
        for place, term in enumerate(regression.terms):
            if not (real.estimates[place] and (found := everyone.estimates[place])):
                raise Refusal(f"{term.label} never varies in the rows that have all its columns.")
            clarity[place] = (term.column == columns[0].name, not term.is_extra, abs(found.z))
        self.effects = Effects(
            analysis=analysis,
            is_named=is_named,
            event=outcome.positive,
            terms=tuple(regression.terms),
            lead=max(clarity, key=clarity.__getitem__),
            foremost=foremost,
            candidates=candidates,
            real=real,
            whole=everyone,
        )

    def beside(self, table: pd.DataFrame | None) -> Effects:
        """Fit a table too. None stands for the real rows themselves."""
        found = self.effects
        try:
            fit = found.real if table is None else self.regression.fit(table, patients_in(table))
        except Refusal as problem:
            note = "The analysis could not be fitted to every synthetic table."
            found = found.model_copy(update={"problem": str(problem), "notes": (note,)})
            fit = None
        scores = {} if table is None else _shifts(found, fit)
        for prefix, one in (("", fit), ("real_", found.real), ("whole_", found.whole)):
            if one and (estimate := one.estimates[found.lead]):
                shown = estimate.interval(self.regression.outcome.is_ratio)
                ends = {"": shown.value, "_low": shown.low, "_high": shown.high}
                scores |= {f"{prefix}effect{end}": value for end, value in ends.items()}
        return found.model_copy(update={"table": fit, **scores})


def _shifts(found: Effects, fit: Fit | None) -> dict[str, float]:
    if not (fit and found.real):
        return {}
    shifts = [
        abs(made.value - real.value) / real.error
        for term, real, made in zip(found.terms, found.real.estimates, fit.estimates, strict=True)
        if real and made and not term.is_extra
    ]
    return {MEAN_SHIFT.name: float(np.mean(shifts)), LARGEST_SHIFT.name: max(shifts)}


@dataclass(frozen=True)
class _Asked:
    """Every scoring brings a dataset object of its own, so equal ones are known by their key."""

    key: tuple[str, int, Analysis | None]
    source: Dataset = field(compare=False)
    whole: Dataset = field(compare=False)


@lru_cache(maxsize=2)
def _real_analysis(asked: _Asked) -> RealAnalysis | str:
    schema = asked.source.schema
    outcome = schema.needed_outcome().against_rest(asked.whole.train)
    try:
        return RealAnalysis(asked.source, asked.whole, outcome, schema.analysis)
    except Refusal as problem:
        return str(problem)


def _compute(scoring: Scoring) -> Effects:
    dataset, whole = scoring.dataset, scoring.whole or scoring.dataset
    # A table whose maker saw the test rows comes without them, and was made from the whole.
    source = whole if dataset.test.empty else dataset
    analysis = dataset.schema.analysis
    real = _real_analysis(_Asked((source.key, len(whole.train), analysis), source, whole))
    if isinstance(real, str):
        note = "No effect is compared: the analysis cannot be fitted to the real rows."
        return Effects(analysis=analysis, is_named=bool(analysis), problem=real, notes=(note,))
    return real.beside(None if scoring.is_real else scoring.table)


EFFECTS = Family(
    name="effects",
    result=Effects,
    compute=_compute,
    scores=(MEAN_SHIFT, LARGEST_SHIFT, *ESTIMATES),
    seconds=lambda rows, columns: 0.003 + rows * 1.5e-6,
    real_seconds=lambda rows, columns: 0.03 + min(rows, 20_000) * 6e-6 + columns * 2e-3,
    tier=2,
    imports=("statsmodels.discrete.discrete_model", "engine.data.regressions.cox"),
    reads_analysis=True,
    needs_outcome=True,
)
