"""Whether a table's analysis finds what the real rows' does, in plain words."""

from dataclasses import dataclass

from engine.analyses.conclusions import Conclusions, Effect, concluded
from engine.scores.effects import EFFECTS, MEAN_SHIFT
from engine.study.results import CellResult, Results
from engine.wording import listed

NOT_COMPUTED = (
    "Its effects were not compared with the real ones: run the comparison again to check them."
)
NOT_FITTED = "Its effects could not be checked: the analysis cannot be fitted to {}."
UNNAMED = "No analysis was named, so a default one stands in."


@dataclass(frozen=True)
class EffectCheck:
    finding: str | None = None
    """What became of the effect that matters most. None without an outcome."""
    faults: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    is_checked: bool = True


def stored_conclusions(results: Results, result: CellResult) -> Conclusions | None:
    """Read a cell's analysis from its scores. None where the real rows have no fit."""
    replicates, outcome = result.of(EFFECTS), results.schema.outcome
    if not (outcome and replicates and replicates[0].real):
        return None
    return concluded(outcome, replicates[0], replicates)


def shows_effect(results: Results, effect: Effect) -> bool:
    hidden = results.withheld.effects if results.withheld else ()
    return results.shows(MEAN_SHIFT) and effect.term.column not in hidden


def check_effects(results: Results, result: CellResult) -> EffectCheck:
    if results.schema.outcome is None:
        return EffectCheck()
    replicates, found = result.of(EFFECTS), stored_conclusions(results, result)
    if not replicates:
        return _unchecked(NOT_COMPUTED)
    if found and (moved := found.moved):
        faults = [_fault(results, found, moved[0])]
        if others := [effect.term.words for effect in moved[1:] if shows_effect(results, effect)]:
            faults.append(f"It also moves the {found.outcome.effect} for {listed(others, 3)}.")
        return EffectCheck(faults[0], tuple(faults))
    if not found or 2 * found.fitted < len(replicates) or found.lead.synthetic is None:
        said = [NOT_FITTED.format("this table" if found else "the real rows")]
        # The cause may be that few patients of some kind have the outcome.
        if results.withheld is None:
            said.append((found.message if found else replicates[0].problem) or "")
        return _unchecked(" ".join(said))
    return EffectCheck(_kept(results, found, result.label), warnings=_warnings(results, found))


def _unchecked(why: str) -> EffectCheck:
    return EffectCheck(why, warnings=(why,), is_checked=False)


def _fault(results: Results, found: Conclusions, effect: Effect) -> str:
    verb = "erases" if effect.is_erased else "reverses" if effect.is_reversed else "clearly moves"
    if not shows_effect(results, effect):
        return f"It {verb} an effect on {found.outcome.name}."
    return f"It {verb} the effect of {effect.term.words}: {_figures(found, effect, 'it')}."


def _kept(results: Results, found: Conclusions, label: str) -> str:
    said = ["No effect moves further than it might in another sample of patients."]
    if shows_effect(results, lead := found.lead):
        said.insert(0, f"For {lead.term.words}, {_figures(found, lead, label)}.")
    return " ".join(said if found.is_named else [*said, UNNAMED])


def _warnings(results: Results, found: Conclusions) -> tuple[str, ...]:
    """Changes within noise that would still change the paper."""
    said = []
    for effect in found.effects:
        if not (effect.is_foremost and effect.synthetic) or effect.term.is_extra:
            continue
        is_shown = shows_effect(results, effect)
        name = f"The effect of {effect.term.words}" if is_shown else "An effect"
        if effect.is_reversed:
            said.append(f"{name} points the other way in it, though chance could do that.")
        elif effect.synthetic.significance_changed and effect is found.lead:
            change = "is no longer" if effect.real.significant else "becomes"
            said.append(f"{name} {change} significant in it, though chance could do that.")
    return tuple(said)


def _figures(found: Conclusions, effect: Effect, subject: str) -> str:
    made = effect.synthetic and effect.synthetic.interval
    real = f"{effect.whole} in your whole file"
    if not found.is_whole:
        real = f"{effect.real} in the training rows that it was made from and {real}"
    link = "for" if found.outcome.is_ratio else "in"
    effect_on = f"{found.outcome.effect} {link} {found.outcome.name}"
    return f"the {effect_on} is {made} in {subject}, against {real}"
