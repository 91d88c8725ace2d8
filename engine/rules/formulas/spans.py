"""Numbers that measure the time between two dates, such as a stay or an age, or a date's year."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from engine.data.columns import Column, Kind
from engine.data.derived.formula import Formula, half_step
from engine.data.derived.language import spelt_name
from engine.data.numeric import Floats
from engine.rules.formulas.evidence import (
    FEWEST_WITNESSES,
    Evidence,
    correlations,
    is_quantity,
    standardised,
)
from engine.rules.formulas.relations import FITTED_ROWS, trimmed_fit

MOST_PAIRS = 2000
MOST_OTHER_ENDS = 30
LEAST_CORRELATION = 0.7
UNITS = {
    **{"{}": 1.0, "({}) * 24": 1 / 24, "({}) * 1440": 1 / 1440, "({}) * 86400": 1 / 86400},
    **{f"({{}}) / {days:g}": days for days in (7, 365.25, 365, 365.2425, 30.4375, 30.44, 30.4, 30)},
    "({}) * 12 / 365": 365 / 12,
}
"""How days become a unit, and the days in it."""
CALENDAR = {
    "years({0}, {1})": 365.25,
    "months({0}, {1})": 30.4375,
    "year({1}) - year({0})": 365.25,
}


def find_spans(evidence: Evidence) -> None:
    dates = [column for column in evidence.columns if column.kind is Kind.DATE]
    numbers = [column for column in evidence.columns if is_quantity(column)]
    if not (dates and numbers):
        return
    days, values = evidence.matrix(dates), evidence.matrix(numbers)
    pairs = sorted(combinations(range(len(dates)), 2), key=lambda p: p[1] - p[0])[:MOST_PAIRS]
    starts, ends = np.array(pairs, dtype=int).reshape(-1, 2).T
    intervals = np.hstack([days[:, ends] - days[:, starts], days])
    likeness = correlations(standardised(values), standardised(intervals))
    for column, own, row in zip(numbers, values.T, likeness, strict=True):
        proposals: list[Formula] = []
        for index in np.argsort(-np.abs(row), kind="stable")[:5]:
            if abs(row[index]) < LEAST_CORRELATION:
                break
            if not (unit := _unit(intervals[:, index], own, column)):
                continue
            if index >= len(pairs):
                name = dates[index - len(pairs)].name
                year = f"year({spelt_name(name)})"
                proposals.append(Formula(column=column.name, sources=(name,), expression=year))
                continue
            start, end = (dates[i] for i in pairs[index][:: 1 if row[index] > 0 else -1])
            proposals += _proposals(column, start, end, unit)
        if (best := _best(evidence, proposals)) and evidence.accept(best):
            rest = _best(evidence, _without_end(evidence, best, dates))
            if rest:
                evidence.accept(rest, is_second=True)


def _best(evidence: Evidence, proposals: Iterable[Formula]) -> Formula | None:
    """The first of equals, so the plainest."""
    best = max(proposals, key=evidence.merit, default=None)
    return best if best and evidence.supports(best) else None


def _without_end(evidence: Evidence, span: Formula, dates: list[Column]) -> Iterator[Formula]:
    """For the rows without its end, a span to another: to death, or else to the last contact."""
    cells = evidence.searched
    unreached = np.isnan(span.compute(cells)) & ~np.isnan(cells.values(span.column))
    if not span.days or unreached.sum() < FEWEST_WITNESSES:
        return
    column, start, end = map(cells.column, span.columns)
    for other in [date for date in dates if date not in (start, end)][:MOST_OTHER_ENDS]:
        for one in _proposals(column, start, other, span.days):
            if one.days == span.days:
                update = {
                    "expression": f"if {spelt_name(end.name)} is missing then {one.expression}",
                    "sources": (*one.sources, end.name),
                    "words": f"Without {end.name}, {one.sentence}",
                }
                yield one.model_copy(update=update)


def _unit(days: Floats, values: Floats, column: Column) -> float | None:
    """Roughly the days in one of the column's units, if it is a line in them but for rounding."""
    rows = np.flatnonzero(~np.isnan(days + values))[:FITTED_ROWS]
    (slope,), misses = trimmed_fit(days[rows, None], values[rows])
    is_line = np.quantile(np.abs(misses), 0.8) <= 2 * half_step(column) + abs(slope)
    return 1 / abs(slope) if is_line and slope else None


def _proposals(column: Column, start: Column, end: Column, rough_unit: float) -> Iterator[Formula]:
    first, last = spelt_name(start.name), spelt_name(end.name)
    differences = [f"{last} - {first}"]
    if start.has_time or end.has_time:
        differences.append(f"floor({last}) - floor({first})")
    ways = {way.format(first, last): days for way, days in CALENDAR.items()}
    for rounding in ("{}", "floor({})", "ceiling({})"):
        for difference in (*differences, f"{differences[-1]} + 1"):
            ways |= {rounding.format(unit.format(difference)): UNITS[unit] for unit in UNITS}
    for way, days in ways.items():
        if 1 / 3 < days / rough_unit < 3:
            yield Formula(
                column=column.name, sources=(start.name, end.name), expression=way, days=days
            )
