"""One table's regressions of its outcome, as aims for the rows of another.

A table has the aimed coefficients when its likelihood's gradient there is that of the first. The
gradient is a sum over rows, so it can be closed by choosing among rows (`swapping.py`). Tables
here are matrices with codes for categories and NaN for gaps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans, count_patients
from engine.data.numeric import Floats, Integers
from engine.data.regressions import likelihoods
from engine.data.regressions.likelihoods import Slope

# Coefficients for each patient. Every one that is kept leans a little toward those patients.
MOST_NAMED, MOST_MAIN_EFFECTS, MOST_DETAIL = 0.25, 0.12, 0.08
MOST_TERMS = 150
# Main effects take a fit for each column, which is too slow in a larger table.
MOST_CELLS = 2_000_000
MOST_RANKS = 10
FEW_GAPS = 0.01
# Shares of the well-recorded columns, the weakest first.
STEPS = (0.4, 0.6, 0.8, 1)
# On standardised terms. It gives a level without events a finite coefficient.
RIDGE = 0.1
NEWTON_STEPS = 25
LONGEST_STEP = 4
SETTLED = 1e-4
# Of a binary outcome's variance. With less left over, the main effects have no stable estimate.
LEAST_UNEXPLAINED = 0.2
LEAST_RESIDUAL_VARIANCE = 1e-4
MAIN_EFFECTS_WEIGHT = 2.0

Likelihood = Callable[[Floats, Floats, Floats, Booleans], Slope]


class Scale(Enum):
    NUMBER = auto()
    RANKS = auto()
    LEVELS = auto()


@dataclass(frozen=True)
class Roles:
    """What the columns of a matrix stand for."""

    scales: tuple[Scale, ...]
    target: int
    positive: int | None
    time: int | None
    named: tuple[int, ...]
    """The exposure, then the columns to adjust for."""

    @property
    def lacks_event(self) -> bool:
        """Tell whether the target has classes, and none that counts as the event."""
        return self.positive is None and self.scales[self.target] is not Scale.NUMBER

    @property
    def likelihood(self) -> Likelihood:
        if self.scales[self.target] is Scale.NUMBER:
            return likelihoods.linear
        return likelihoods.logistic if self.time is None else likelihoods.cox

    def outcome(self, table: Floats) -> Floats:
        """Give the number or the event, and then any time."""
        values = table[:, self.target]
        if self.scales[self.target] is not Scale.NUMBER:
            values = np.where(np.isnan(values), np.nan, values == self.positive)
        return np.column_stack([values] if self.time is None else [values, table[:, self.time]])


@dataclass(frozen=True)
class Term:
    """A column as it stands, or one level of it. The level NaN marks its gaps."""

    column: int
    level: float | None = None

    def of(self, table: Floats) -> Floats:
        values = table[:, self.column]
        if self.level is None:
            return values
        return (np.isnan(values) if np.isnan(self.level) else values == self.level) * 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """The standardised terms of a regression, and the rows that it uses."""

    roles: Roles
    terms: list[Term]
    needed: tuple[int, ...]
    """The columns in which a gap drops the row. Any other gap counts as the mean."""
    means: Floats
    spreads: Floats
    unit: float
    """Of a numeric outcome."""

    def of(self, table: Floats) -> tuple[Booleans, Floats, Floats]:
        """Mark the rows that count, and give their terms and their outcome."""
        used = _complete(table, self.roles, self.needed)
        values = np.array([term.of(table)[used] for term in self.terms]).T
        terms = (values - self.means) / self.spreads
        terms[np.isnan(terms)] = 0
        return used, terms, self.roles.outcome(table)[used] / self.unit


@dataclass(frozen=True, eq=False)
class Effects:
    """A regression's gradient at some coefficients, as one table has it."""

    design: Design
    coefficients: Floats
    gradient: Floats
    """For each row that counts; next to zero at the table's own estimate."""
    whitening: Floats
    """Makes the pulls independent, with variance 1 for a row of the table."""
    evidence: float
    """Wald's statistic."""
    unexplained: float
    """The share of the residuals' variance that the terms leave."""
    weight: float = 1
    """Of a term's squared error, beside a named analysis's."""

    def pulls(self, pool: Floats, chosen: Integers) -> Floats:
        """Give each row's pull away from the aim.

        The sum over `chosen`, divided by the root of their number, is their miss in standard
        errors, and no coefficient misses by more than its length.
        """
        used, terms, outcome = self.design.of(pool)
        members = np.bincount(chosen, minlength=len(pool))[used] > 0
        pulls = np.zeros((len(pool), len(self.coefficients)))
        if members.any():
            risks = terms @ self.coefficients
            slope = self.design.roles.likelihood(terms, risks, outcome, members)
            pulls[used] = (slope.pulls - self.gradient) @ self.whitening
        return pulls


def named_effects(table: Floats, roles: Roles, owners: Integers) -> list[Effects]:
    """Aim at the named analysis and at the exposure's crude effect, where the rows bear them.

    An analyst may enter a ranked column by steps or by levels, so both forms are kept.
    """
    if not roles.named:
        return []
    if roles.lacks_event:
        codes = table[:, roles.target]
        roles = replace(roles, positive=int(np.bincount(codes[codes >= 0].astype(int)).argmax()))
    designs: list[Design] = []
    for columns in (roles.named, roles.named[:1]):
        for by_level in (False, True):
            design = _design(table, roles, owners, columns, by_level=by_level, complete=True)
            if design is None and not designs:
                return []
            if design and all(design.terms != other.terms for other in designs):
                designs.append(design)
    return [_effects(design, table) for design in designs]


def main_effects(table: Floats, roles: Roles, owners: Integers) -> list[Effects]:
    """Aim at the outcome's regression on all columns, and on each alone, where patients are many.

    An analysis of a few columns lies between the two. With more patients still, some steps between
    are kept: the well-recorded columns without the strongest, which tend to be scores and sequels
    that nobody adjusts for.
    """
    if roles.lacks_event or table.size > MOST_CELLS:
        return []
    table = np.asfortranarray(table)

    def fitted(columns: Sequence[int]) -> Effects | None:
        design = _design(table, roles, owners, columns, by_level=False, complete=len(columns) == 1)
        return _effects(design, table) if design else None

    columns = [i for i in range(len(roles.scales)) if i not in (roles.target, roles.time)]
    whole = _design(table, roles, owners, columns, by_level=False, complete=False)
    patients = _count(owners)
    if whole is None or len(whole.terms) > MOST_MAIN_EFFECTS * patients:
        return []
    first = _effects(whole, table)
    if roles.likelihood is likelihoods.logistic and first.unexplained < LEAST_UNEXPLAINED:
        return []
    alone = {i: aim for i in columns if (aim := fitted([i]))}
    filled = [i for i in alone if np.isnan(table[:, i]).mean() <= FEW_GAPS]
    filled.sort(key=lambda i: alone[i].evidence)
    sizes = sorted({int(len(filled) * step) for step in STEPS} - {0, 1, len(alone)})
    aims = [first, *alone.values()]
    between = [aim for size in sizes if (aim := fitted(filled[:size]))]
    if sum(len(aim.coefficients) for aim in [*aims, *between]) <= MOST_DETAIL * patients:
        aims += between
    return [replace(aim, weight=MAIN_EFFECTS_WEIGHT / len(whole.terms)) for aim in aims]


def _count(owners: Integers) -> int:
    return int(np.count_nonzero(np.bincount(owners)))


def _complete(table: Floats, roles: Roles, needed: Sequence[int]) -> Booleans:
    return ~np.isnan(np.vstack([roles.outcome(table).T, table.T[list(needed)]]).sum(axis=0))


def _design(
    table: Floats,
    roles: Roles,
    owners: Integers,
    columns: Sequence[int],
    *,
    by_level: bool,
    complete: bool,
) -> Design | None:
    """None where too few patients stand behind the coefficients."""
    needed = tuple(columns) if complete else ()
    used = _complete(table, roles, needed)
    rows, owners = (table, owners) if used.all() else (table.T.compress(used, 1).T, owners[used])
    outcome, is_number = roles.outcome(rows)[:, 0], roles.likelihood is likelihoods.linear
    # Everyone may have the event of a Cox model, since the times still tell them apart.
    has_events = _count(owners[outcome == 1]) >= FEWEST_PATIENTS
    if not (_sets_apart(outcome, owners) if roles.time is None else has_events):
        return None
    terms = [
        term
        for column in columns
        for term in _terms(rows, column, roles.scales[column], by_level)
        if _sets_apart(term.of(rows), owners)
    ]
    if not 0 < len(terms) <= min(MOST_NAMED * _count(owners), MOST_TERMS):
        return None
    values = np.array([term.of(rows) for term in terms])
    means, spreads = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
    return Design(roles, terms, needed, means, spreads, float(outcome.std()) if is_number else 1)


def _terms(rows: Floats, column: int, scale: Scale, by_level: bool) -> list[Term]:
    values = rows[:, column]
    gaps = [Term(column, np.nan)] if np.isnan(values).any() else []
    if scale is Scale.NUMBER:
        return [Term(column), *gaps]
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    has_few_ranks = scale is Scale.RANKS and 2 < len(levels) <= MOST_RANKS
    if scale is Scale.LEVELS or (by_level and has_few_ranks):
        others = levels[np.argsort(-counts, kind="stable")[1:]]
        return [*(Term(column, level) for level in others.tolist()), *gaps]
    return [Term(column), *gaps]


def _sets_apart(values: Floats, owners: Integers) -> bool:
    """Tell whether enough patients differ from the rest. A coefficient would describe fewer."""
    filled = ~np.isnan(values)
    if not filled.any():
        return False
    differs = values[filled] != np.quantile(values[filled], 0.5, method="lower")
    return bool(count_patients(differs.astype(np.intp), owners[filled], 2)[1] >= FEWEST_PATIENTS)


def _effects(design: Design, table: Floats) -> Effects:
    """Fit by Newton's method. Stopping short does no harm: the gradient left is part of the aim."""
    _, terms, outcome = design.of(table)
    likelihood, everyone = design.roles.likelihood, np.ones(len(terms), dtype=bool)
    estimate, ridge = np.zeros(terms.shape[1]), RIDGE * np.eye(terms.shape[1])
    slope = start = likelihood(terms, terms @ estimate, outcome, everyone)
    for _ in range(NEWTON_STEPS):
        gradient = slope.pulls.sum(axis=0) - RIDGE * estimate
        step = np.linalg.solve(slope.information() + ridge, gradient)
        if step @ gradient < SETTLED:
            break
        # A full step overshoots where a few rows carry a term.
        estimate += step / max(np.abs(terms @ step).max() / LONGEST_STEP, 1)
        slope = likelihood(terms, terms @ estimate, outcome, everyone)
    information = slope.information() + ridge
    unexplained = float(slope.residuals.var() / (start.residuals.var() or 1))
    if likelihood is likelihoods.linear:
        information *= max(unexplained, LEAST_RESIDUAL_VARIANCE)
    sizes, axes = np.linalg.eigh(information / len(table))
    evidence = float(estimate @ information @ estimate)
    gradient = slope.pulls.mean(axis=0)
    return Effects(design, estimate, gradient, axes / np.sqrt(sizes), evidence, unexplained)
