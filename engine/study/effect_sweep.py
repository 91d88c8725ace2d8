"""One effect along a sweep of sample size: its interval, and how often it is found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from engine.methods.estimates import Estimate, Fit, Interval
from engine.methods.terms import Term
from engine.protection.standard_errors import standard_error_factors
from engine.scores.effects import EFFECTS, Effects
from engine.study.cells import Cell
from engine.study.results import CellResult, Results


@dataclass(frozen=True)
class Sized:
    """What one kind of table gives at one size."""

    rows: int
    """As the sweep counts them: in a simulated study of visits, patients."""
    interval: Interval
    """Of a generator: its replicates' mean, with their mean error widened as a note advises."""
    found: float
    """Of a generator: the share of its replicates whose interval lies on the effect's side of none.

    There is one real sample at each size, so theirs is the power of a Wald test with that sample's
    standard error, were the effect as it is in the largest.
    """


@dataclass(frozen=True)
class EffectSweep:
    title: str
    curves: dict[str, tuple[Cell, list[Sized]]]
    """By label, the real rows first."""


def effect_sweep(series: Sequence[Results]) -> EffectSweep | None:
    """Follow the largest sample's leading effect. None while no real rows have been fitted."""
    fitted = [(one, found) for one in series for found in one.real.of(EFFECTS) if found.real]
    if not fitted:
        return None
    largest, anchor = max(fitted, key=lambda pair: pair[0].train_rows)
    term, outcome = anchor.terms[anchor.lead], largest.schema.needed_outcome()
    if (truth := _estimate(anchor, anchor.real, term)) is None:
        return None
    curves: dict[str, tuple[Cell, list[Sized]]] = {}
    for results, found in fitted:
        if (real := _estimate(found, found.real, term)) is None:
            continue
        power = float(ndtr(abs(truth.value) / real.error - real.reach))
        size = int(results.point.value or results.train_rows)
        points = {results.real: (real, power)}
        for result in results.cells:
            if made := _advised(results, result, term):
                side = np.sign(truth.value)
                share = float(np.mean([side * one.z > one.reach for one in made]))
                value, error = np.mean([(one.value, one.error) for one in made], axis=0).tolist()
                points[result] = made[0].model_copy(update={"value": value, "error": error}), share
        for result, (estimate, share) in points.items():
            sized = Sized(size, estimate.interval(outcome.is_ratio), share)
            curves.setdefault(result.label, (result.cell, []))[1].append(sized)
    return EffectSweep(f"{outcome.effect.capitalize()} of {term.words}", curves)


def _estimate(found: Effects, fit: Fit | None, term: Term) -> Estimate | None:
    """A default analysis is chosen at each size anew, so the term is known by its words."""
    places = [place for place, one in enumerate(found.terms) if one.words == term.words]
    return fit.estimates[places[0]] if fit and places else None


def _advised(results: Results, result: CellResult, term: Term) -> list[Estimate]:
    rows, estimates = results.train_rows, []
    factors = standard_error_factors(result.cell.generator, result.facts, rows, rows)
    for found in result.of(EFFECTS):
        if made := _estimate(found, found.table, term):
            factor = factors.analysis if found.is_named else factors.main_effects
            estimates.append(made.model_copy(update={"error": made.error * factor}))
    return estimates
