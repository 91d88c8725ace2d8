"""Numbers that measure the time between two dates, such as a stay or an age, or a date's year."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from engine.data.columns import Column, Kind
from engine.data.derived.formula import Formula
from engine.data.derived.language import spelt_name
from engine.rules.formulas.evidence import Evidence, correlations, is_quantity, standardised

MOST_PAIRS = 2000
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
    intervals = days[:, ends] - days[:, starts]
    likeness = correlations(standardised(values), standardised(np.hstack([intervals, days])))
    for column, own, row in zip(numbers, values.T, likeness, strict=True):
        proposals: list[Formula] = []
        for index in np.argsort(-np.abs(row), kind="stable")[:5]:
            if abs(row[index]) < LEAST_CORRELATION:
                break
            if index >= len(pairs):
                name = dates[index - len(pairs)].name
                year = f"year({spelt_name(name)})"
                proposals.append(Formula(column=column.name, sources=(name,), expression=year))
                continue
            start, end = (dates[i] for i in pairs[index][:: 1 if row[index] > 0 else -1])
            unit = np.nanstd(intervals[:, index]) / np.nanstd(own)
            proposals += _proposals(column, start, end, unit)
        # The first of equals, so the plainest.
        best = max(proposals, key=evidence.hits, default=None)
        if best and evidence.supports(best):
            evidence.accept(best)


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
        # Typos can make a spread many times too wide.
        if 1 / 30 < days / rough_unit < 30:
            yield Formula(
                column=column.name, sources=(start.name, end.name), expression=way, days=days
            )
