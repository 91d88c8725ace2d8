"""Would the same logistic regression on synthetic rows lead to the same paper?

Both fits use complete rows and Wald intervals. Numbers and dates count per standard deviation of
the real column, so their odds ratios share one axis; an ordinal column counts per step; a binary
one against its first level, and a nominal one against its commonest. Rows of a level that fewer
than 5 patients hold are left out of both fits.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from engine.analyses.regression import Fit, Regression, Term, rarer_side
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset
from engine.data.numeric import Floats, to_design
from engine.errors import Refusal
from engine.wording import listed

Z = float(ndtri(0.975))

DEFAULT_PREDICTORS = 6
MOST_TRIED = 30
MOST_DEFAULT_LEVELS = 6
LEAST_COMPLETE = 0.6
MOST_ALIKE = 0.8
DEFAULT_EVENTS_A_TERM = 10
# An interval from 1/19 to 19 times the odds ratio: any wider is close to separation.
LARGEST_DEFAULT_ERROR = 1.5


@dataclass(frozen=True)
class OddsRatio:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        return self.low > 1 or self.high < 1


@dataclass(frozen=True)
class SyntheticEffect:
    """What one synthetic table typically gives: replicates are averaged, never pooled."""

    odds_ratio: OddsRatio
    """The mean log odds ratio, with the interval that one table's own standard error gives."""
    widened: OddsRatio
    """With the standard error times sqrt(1 + n_synthetic/n_real). This decides significance.
    Where patients have several rows, n_real is the number of independent rows they are worth."""
    overlap: float
    """The intervals' common length as a share of each, averaged (Karr et al. 2006): 1 where they
    coincide, negative where they are apart. The mean over replicates."""
    sign_changes: float
    """The share of replicates with the opposite sign, where either effect is significant."""
    significance_changes: float
    """The share of replicates that are significant where the real effect is not, or the reverse."""

    @property
    def sign_changed(self) -> bool:
        return self.sign_changes >= 0.5

    @property
    def significance_changed(self) -> bool:
        return self.significance_changes >= 0.5


@dataclass(frozen=True)
class Effect:
    label: str
    column: str
    comparison: str
    """Such as "against female", or "per real standard deviation (12.1)"."""
    real: OddsRatio
    synthetic: SyntheticEffect | None
    """None where no replicate could estimate it; `Conclusions.message` says why."""

    @property
    def is_apart(self) -> bool:
        """Tell whether even the widened synthetic interval misses the real one."""
        if self.synthetic is None:
            return False
        made = self.synthetic.widened
        return made.low > self.real.high or made.high < self.real.low


@dataclass(frozen=True)
class Conclusions:
    outcome: str
    """Such as "diagnosis is malignant"."""
    effects: tuple[Effect, ...]
    fitted: int
    """The replicates that could be fitted."""
    message: str | None

    def sentences(self, label: str) -> list[str]:
        """Say whether the table called `label` would lead to the same paper."""
        fitted = [(effect.label, effect.synthetic) for effect in self.effects if effect.synthetic]
        changed = [name for name, one in fitted if one.sign_changed or one.significance_changed]
        said = [f"With {label}, every effect keeps its sign and significance."] if fitted else []
        if changed:
            said = [f"With {label}, your conclusion would change for {listed(changed, 10)}."]
        if apart := [e.label for e in self.effects if e.is_apart and e.label not in changed]:
            said.append(f"You would report a clearly different size for {listed(apart, 10)}.")
        return said


def conclusions(
    dataset: Dataset,
    replicates: Sequence[pd.DataFrame],
    predictors: Sequence[str],
    outcome: str | None = None,
) -> Conclusions:
    """Estimate odds ratios of the class `outcome` against the rest, real beside synthetic.

    A model that the real rows cannot support is a Refusal. One that only synthetic rows cannot
    support is a finding about the generator, and comes back as `message`.
    """
    event = dataset.schema.needed_outcome().against_rest(dataset.train, outcome)
    offered = {c.name: c for c in dataset.schema.used if c.name != event.column.name}
    if not predictors or not offered.keys() >= set(predictors):
        raise Refusal(f"predictors must be one or more of {list(offered)}, not {list(predictors)}.")
    regression = Regression(dataset, [offered[name] for name in dict.fromkeys(predictors)], event)
    real = regression.fit(dataset.train, dataset.patients)
    for index in np.flatnonzero(np.isnan(real.errors)):
        label = regression.terms[index].label
        raise Refusal(f"{label} never varies in the rows that have all these predictors.")
    fits, problems = [], []
    for table in replicates:
        try:
            fits.append(regression.fit(table))
        except Refusal as problem:
            problems.append(str(problem))
    effects = tuple(_effect(term, index, real, fits) for index, term in enumerate(regression.terms))
    lost = [effect.label for effect in effects if fits and effect.synthetic is None]
    messages = [f"These never vary in the synthetic rows: {', '.join(lost)}."] if lost else []
    if problems:
        counted = f"{len(problems)} of {len(replicates)} synthetic tables"
        messages.append(f"The model could not be fitted to {counted}. {problems[0]}")
    return Conclusions(event.words, effects, len(fits), " ".join(messages) or None)


def default_predictors(dataset: Dataset, outcome: str | None = None) -> tuple[str, ...]:
    """Choose up to six strong predictors that fit together; none if nothing fits.

    Taken in order of their correlation with the outcome, passing over any that repeats an
    earlier one, costs many rows, nearly separates the classes, or leaves under ten events a term.
    """
    event = dataset.schema.needed_outcome().against_rest(dataset.train, outcome)
    train = dataset.train
    events = pd.Series(event.events(train))
    designs = {
        column: pd.DataFrame(to_design(train, [column]))
        for column in dataset.schema.predictors
        if column.kind is not Kind.NOMINAL or len(column.levels) <= MOST_DEFAULT_LEVELS
    }

    def likeness(column: Column, other: pd.Series) -> float:
        with np.errstate(all="ignore"):
            return float(designs[column].corrwith(other).abs().fillna(0).max())

    strength = {c: likeness(c, events) * designs[c][0].notna().mean() for c in designs}
    chosen: list[Column] = []
    complete = events.notna()
    for column in sorted(designs, key=lambda c: -strength[c])[:MOST_TRIED]:
        filled = complete & designs[column][0].notna()
        if chosen and filled.mean() < LEAST_COMPLETE * events.notna().mean():
            continue
        if any(likeness(column, designs[other][0]) > MOST_ALIKE for other in chosen):
            continue
        with suppress(Refusal):
            regression = Regression(dataset, [*chosen, column], event)
            rarer = rarer_side(events[filled].to_numpy(), dataset.train_owners[filled])
            affordable = not chosen or rarer >= DEFAULT_EVENTS_A_TERM * len(regression.terms)
            if affordable and (regression.fit(train).errors < LARGEST_DEFAULT_ERROR).all():
                chosen.append(column)
                complete = filled
        if len(chosen) == DEFAULT_PREDICTORS:
            break
    return tuple(column.name for column in dataset.schema.used if column in chosen)


def _effect(term: Term, index: int, real: Fit, fits: Sequence[Fit]) -> Effect:
    coefficient, error = real.coefficients[index], real.errors[index]
    worth = real.rows / real.design_effects[index]
    estimates = [
        (fit.coefficients[index], fit.errors[index], np.sqrt(1 + fit.rows / worth))
        for fit in fits
        if np.isfinite(fit.errors[index])
    ]
    synthetic = _against(coefficient, error, *np.array(estimates).T) if estimates else None
    ratio = _odds_ratio(coefficient, error)
    return Effect(term.label, term.column.name, term.comparison, ratio, synthetic)


def _against(
    real: float, real_error: float, coefficients: Floats, errors: Floats, factors: Floats
) -> SyntheticEffect:
    low = np.maximum(real - Z * real_error, coefficients - Z * errors)
    common = np.minimum(real + Z * real_error, coefficients + Z * errors) - low
    was_significant = abs(real) > Z * real_error
    significant = np.abs(coefficients) > Z * errors * factors
    return SyntheticEffect(
        odds_ratio=_odds_ratio(coefficients.mean(), errors.mean()),
        widened=_odds_ratio(coefficients.mean(), (errors * factors).mean()),
        overlap=float(np.mean(common / real_error + common / errors) / (4 * Z)),
        sign_changes=float(np.mean((coefficients * real < 0) & (significant | was_significant))),
        significance_changes=float(np.mean(significant != was_significant)),
    )


def _odds_ratio(coefficient: float, error: float) -> OddsRatio:
    return OddsRatio(*np.exp(coefficient + Z * error * np.array([0, -1, 1])).tolist())
