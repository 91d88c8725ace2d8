"""Would the same regression on synthetic rows lead to the same paper?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from engine.data.analysis import Analysis
from engine.data.dataset import Dataset
from engine.data.outcome import Outcome
from engine.errors import Refusal
from engine.methods.default_analysis import default_analysis
from engine.methods.estimates import Estimate, Fit, Interval, Z
from engine.methods.terms import Term
from engine.scores.effects import Effects, RealAnalysis
from engine.wording import listed

FOREMOST_ALARMS, OTHER_ALARMS, REVERSAL_ALARMS = 0.015, 0.005, 0.005
"""How often a fresh real sample may clearly move one of the exposure's effects, move one of the
rest, and reverse any. Each is divided among its effects (Bonferroni)."""
LEAST_CHANGE, LEAST_DEFAULT_CHANGE = 0.1, 0.25
"""Of the real coefficient. In a large table a smaller change is clear, and changes no paper. The
second is for a default analysis's other columns, which nobody may mean to publish."""


@dataclass(frozen=True)
class SyntheticEffect:
    """What one synthetic table typically gives: replicates are averaged, never pooled."""

    interval: Interval
    """The mean coefficient, with the interval that one table's own standard error gives."""
    shift: float
    """Of that mean from the real coefficient, in real standard errors."""
    excess: float
    """The shift, as a multiple of the most that a correct synthesis would give."""
    overlap: float
    """The intervals' common length as a share of each, averaged (Karr et al. 2006): 1 where they
    coincide, negative where they are apart. The mean over replicates."""
    sign_changed: bool
    """In at least half the replicates, where either effect is significant."""
    significance_changed: bool
    """In at least half the replicates. More rows than the real ones count for no more."""

    @property
    def is_moved(self) -> bool:
        return self.excess > 1


@dataclass(frozen=True)
class Effect:
    term: Term
    is_foremost: bool
    whole: Interval
    real: Interval
    """In the real rows that the tables were made from."""
    synthetic: SyntheticEffect | None
    """None where no replicate could estimate it; `Conclusions.message` says why."""

    @property
    def label(self) -> str:
        return self.term.label

    @property
    def is_reversed(self) -> bool:
        """Tell whether an effect that is clear in the real rows points the other way."""
        if self.synthetic is None or not (self.real.significant or self.whole.significant):
            return False
        null = self.real.null
        return (self.real.value - null) * (self.synthetic.interval.value - null) < 0

    @property
    def is_erased(self) -> bool:
        """Tell whether next to nothing is left of a clear effect, in either direction."""
        if self.synthetic is None or self.synthetic.interval.significant:
            return False
        left, real = (abs(one.value - one.null) for one in (self.synthetic.interval, self.real))
        return self.real.significant and left < real / 4


@dataclass(frozen=True)
class Conclusions:
    outcome: Outcome
    analysis: Analysis
    is_named: bool
    effects: tuple[Effect, ...]
    lead: Effect
    """The exposure's."""
    whole_rows: int
    real_rows: int
    synthetic_rows: int
    """Those that have every column of the model; of the replicates, the mean."""
    fitted: int
    """The replicates that could be fitted."""
    message: str | None

    @property
    def is_whole(self) -> bool:
        """Tell whether the tables were made from all the real rows."""
        return self.real_rows == self.whole_rows

    @property
    def method(self) -> str:
        """Say which model was fitted, and to which rows."""
        outcome, adjust = self.outcome, self.analysis.adjust
        adjusted = f"adjusted for {listed(adjust)}" if adjust else "unadjusted"
        event = f" The event is that {outcome.words}." if outcome.classes else ""
        rows = "" if self.is_whole else " The table was made from the training rows alone."
        return (
            f"A {outcome.model} of {outcome.name} on {self.analysis.exposure}, {adjusted}.{event} "
            f"It uses the rows that have all these columns.{rows}"
        )

    @property
    def moved(self) -> list[Effect]:
        """List the effects that clearly moved: the foremost first, then the furthest."""
        keys = {
            effect: (effect.is_foremost, effect.is_reversed, effect.synthetic.excess)
            for effect in self.effects
            if effect.synthetic and effect.synthetic.is_moved
        }
        return sorted(keys, key=keys.__getitem__, reverse=True)

    def sentences(self, label: str) -> list[str]:
        """Say whether the table called `label` would lead to the same paper."""
        fitted = [(e.term.words, e.synthetic) for e in self.effects if e.synthetic]
        changed = [name for name, one in fitted if one.sign_changed or one.significance_changed]
        said = [f"With {label}, every effect keeps its sign and significance."] if fitted else []
        if changed:
            said = [f"With {label}, sign or significance changes for {listed(changed, 6)}."]
        if moved := [effect.term.words for effect in self.moved]:
            said.append(f"You would report a clearly different size for {listed(moved, 6)}.")
        elif changed:
            said.append("No effect moves further than it might in another sample of patients.")
        return said


def conclusions(
    dataset: Dataset,
    replicates: Sequence[pd.DataFrame],
    analysis: Analysis | None = None,
    level: str | None = None,
) -> Conclusions:
    """Fit an analysis, or the default one, to real and synthetic rows. `level` is the event.

    A model that the real rows cannot support is a Refusal. One that only synthetic rows cannot
    support is a finding about the generator, and comes back as `message`.
    """
    whole = dataset.whole()
    outcome = dataset.schema.needed_outcome().against_rest(whole.train, level)
    offered = [c.name for c in dataset.schema.used if c.name not in outcome.names]
    if analysis and not (analysis.exposure and set(analysis.names) <= set(offered)):
        raise Refusal(
            f"The exposure and the columns to adjust for must be among {', '.join(offered)}; "
            f"got {', '.join(analysis.names) or 'none'}."
        )
    real = RealAnalysis(dataset, whole, outcome, analysis)
    return concluded(outcome, real.effects, [real.beside(table) for table in replicates])


def usual_analysis(dataset: Dataset, level: str | None = None) -> Analysis:
    """Choose the analysis that stands in where none is named."""
    whole = dataset.whole()
    outcome = dataset.schema.needed_outcome().against_rest(whole.train, level)
    return default_analysis(whole, outcome).analysis


def concluded(outcome: Outcome, found: Effects, replicates: Sequence[Effects]) -> Conclusions:
    """Set the replicates' fits beside the real ones, which `found` holds."""
    if not (found.analysis and found.real and found.whole):
        raise Refusal(str(found.problem))
    fits = [one.table for one in replicates if one.table]
    effects = tuple(
        _effect(found, place, whole, real, fits, outcome.is_ratio)
        for place, (whole, real) in enumerate(
            zip(found.whole.estimates, found.real.estimates, strict=True)
        )
        if whole and real
    )
    lost = dict.fromkeys(e.label for e in effects if fits and e.synthetic is None)
    messages = [f"These never vary in the synthetic rows: {', '.join(lost)}."] if lost else []
    if problems := [one.problem for one in replicates if one.problem]:
        counted = f"{len(problems)} of {len(replicates)} synthetic tables"
        messages.append(f"The model could not be fitted to {counted}. {problems[0]}")
    return Conclusions(
        outcome=replace(outcome, positive=found.event),
        analysis=found.analysis,
        is_named=found.is_named,
        effects=effects,
        lead=effects[found.lead],
        whole_rows=found.whole.rows,
        real_rows=found.real.rows,
        synthetic_rows=round(sum(fit.rows for fit in fits) / max(len(fits), 1)),
        fitted=len(fits),
        message=" ".join(messages) or None,
    )


def _effect(
    found: Effects, place: int, whole: Estimate, real: Estimate, fits: list[Fit], is_ratio: bool
) -> Effect:
    term = found.terms[place]
    made = [one for fit in fits if (one := fit.estimates[place])]
    synthetic = _against(real, made, _excess(found, term, real, made), is_ratio) if made else None
    is_foremost = term.column in found.foremost
    return Effect(term, is_foremost, whole.interval(is_ratio), real.interval(is_ratio), synthetic)


def _excess(found: Effects, term: Term, real: Estimate, made: Sequence[Estimate]) -> float:
    """How far a term moved, as a multiple of the most that chance gives where so many are tried.

    A default analysis takes the columns that look strongest, luck included, so all those that it
    chose from count as tried.
    """
    value = float(np.mean([one.value for one in made]))
    # A correct synthesis is another sample of patients, with as many rows each.
    # A linked table's own errors allow for that already.
    variance = max(real.design_effect, 1) * np.mean(
        [one.noise**2 / max(one.design_effect, 1) for one in made]
    )
    noise = np.sqrt(variance / len(made))
    foremost = sum(one.column in found.foremost for one in found.terms)
    tried = max(len(found.terms), found.candidates)
    is_foremost = term.column in found.foremost
    alarms = FOREMOST_ALARMS / foremost if is_foremost else OTHER_ALARMS / tried
    least = LEAST_CHANGE if is_foremost or found.is_named else LEAST_DEFAULT_CHANGE
    tolerated = max(-ndtri(alarms / 2) * np.hypot(real.noise, noise), least * abs(real.value))
    # Both clear, and on opposite sides: without any effect, that takes two rare events at once.
    apart = min(abs(real.value) / real.noise, -np.sign(real.value) * value / noise)
    clear = max(-ndtri(np.sqrt(REVERSAL_ALARMS / tried / 2)), Z)
    return float(max(abs(value - real.value) / tolerated, apart / clear))


def _against(
    real: Estimate, made: Sequence[Estimate], excess: float, is_ratio: bool
) -> SyntheticEffect:
    values, errors, reaches = np.array([(one.value, one.error, one.reach) for one in made]).T
    mean = Estimate(value=values.mean(), error=errors.mean(), noise=0, reach=reaches.mean())
    ours, theirs = real.reach * real.error, reaches * errors
    low = np.maximum(real.value - ours, values - theirs)
    common = np.minimum(real.value + ours, values + theirs) - low
    was_significant = abs(real.value) > ours
    significant = np.abs(values) > np.maximum(theirs, ours)
    turned = (values * real.value < 0) & (significant | was_significant)
    return SyntheticEffect(
        interval=mean.interval(is_ratio),
        shift=abs(mean.value - real.value) / real.error,
        excess=excess,
        overlap=float(np.mean(common / ours + common / theirs) / 4),
        sign_changed=bool(turned.mean() >= 0.5),
        significance_changed=bool(np.mean(significant != was_significant) >= 0.5),
    )
