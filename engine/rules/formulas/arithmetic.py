"""Sums, differences and means; and, as sums of logarithms, ratios and products such as the BMI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engine.data.columns import NUMBERS, Column, Kind
from engine.data.derived.formula import SINGLE_PRECISION, Formula, half_step
from engine.data.derived.language import spelt_name
from engine.data.numeric import Floats
from engine.rules.formulas.evidence import FEWER_TYPOS, TYPOS, Evidence, is_quantity
from engine.rules.formulas.relations import Relations, trimmed_fit

MOST_TERMS = 60
MOST_FACTORS = 4
NATS_A_NUMBER = 3
MOST_SLACK = 0.25
"""Of the column's standard deviation."""
NEARLY_AS_MANY = 0.995


def find_sums(evidence: Evidence) -> None:
    kinds = NUMBERS | {Kind.ORDINAL}
    columns = [c for c in evidence.columns if c.kind in kinds or len(c.levels) == 2]
    _Search(evidence, columns, is_product=False).run()


def find_products(evidence: Evidence) -> None:
    _Search(evidence, list(filter(is_quantity, evidence.columns)), is_product=True).run()


@dataclass(frozen=True)
class _Term:
    column: Column
    index: int
    rounding: float
    """What its rounding adds to the relation's error."""
    size: float


class _Search:
    def __init__(self, evidence: Evidence, columns: Sequence[Column], *, is_product: bool) -> None:
        self._evidence, self._columns, self._is_product = evidence, columns, is_product
        values = evidence.matrix(columns)
        self._is_signed = ((values < 0).mean(axis=0) > 0.01).tolist()
        # A change in per cent is a ratio, less 100.
        self._is_change = [is_product and is_signed for is_signed in self._is_signed]
        self._values = values = values + 100 * np.array(self._is_change)
        self._halves = np.array([half_step(column) for column in columns])
        sizes = np.nansum(np.abs(values), axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
        self._roundings = self._halves + SINGLE_PRECISION * sizes
        if is_product:
            self._values = np.log(np.where(values > 0, values, np.nan))
            self._roundings = self._roundings / np.maximum(sizes, 1e-300)

    def run(self) -> None:
        relations = Relations(self._values, MOST_FACTORS if self._is_product else MOST_TERMS)
        for index, column in enumerate(self._columns):
            if not self._evidence.is_open(column.name):
                relations.leave_last(index)
        tried = set()
        # From the right, where computed columns usually are.
        for index in reversed(range(len(self._columns))):
            if not is_quantity(self._columns[index]):
                continue
            weights = relations.around(index, self._roundings)
            if weights and frozenset(weights) not in tried:
                tried.add(frozenset(weights))
                if (solved := self._solve(weights)) is not None:
                    relations.leave_out(solved)

    def _solve(self, weights: dict[int, float]) -> int | None:
        """Give one column of a relation its formula, and say which.

        Solving for the most finely rounded column keeps the relation true whichever way it is read.
        Among equals, a column with negative values is a change, and else the widest is the total.
        """
        terms = [
            _Term(
                self._columns[i],
                i,
                abs(weight) * self._roundings[i],
                0 if self._is_product else abs(weight) * np.nanstd(self._values[:, i]),
            )
            for i, weight in weights.items()
            if is_quantity(self._columns[i]) and self._evidence.is_open(self._columns[i].name)
        ]
        natural = sorted(terms, key=lambda t: (not self._is_signed[t.index], -t.size, -t.index))
        finest = min((term.rounding for term in terms), default=0)
        by_fineness = sorted(natural, key=lambda t: round(np.log(t.rounding / finest) * 2))
        for order, is_loose in ((by_fineness, False), (natural[:1], True)):
            for term in order:
                sources = sorted(set(weights) - {term.index})
                if any(self._is_change[source] for source in sources):
                    continue
                formula = self._simplest(term.index, sources, is_loose=is_loose)
                fitted = NATS_A_NUMBER * len(weights)
                # One measurement taken twice may differ in a few patients, and rightly so.
                typos = TYPOS if len(sources) > 1 else FEWER_TYPOS
                is_shown = formula and self._evidence.supports(formula, typos, fitted)
                if formula and is_shown and self._evidence.accept(formula):
                    return term.index
        return None

    def _simplest(self, index: int, sources: list[int], *, is_loose: bool) -> Formula | None:
        """The formula with the roundest numbers that nearly as many rows obey as any."""
        rows = np.isfinite(self._values[:, [index, *sources]]).all(axis=1)
        x, y = self._values[rows][:, sources], self._values[rows, index]
        fitted = trimmed_fit(x, y)[0]
        slack = self._slack(index, sources, fitted, rows) if is_loose else 0
        if is_loose and not slack:
            return None
        column, names = self._columns[index], [self._columns[i].name for i in sources]
        spelt = list(map(spelt_name, names))
        expressions: list[str] = []
        for weights in self._weights(fitted):
            rest = np.sort(y - x @ np.array(weights, dtype=float))
            level = float(rest[len(rest) // 4 : len(rest) - len(rest) // 4].mean())
            if self._is_product:
                change = " - 100" * self._is_change[index]
                expressions += [
                    _product(spelt, weights, factor) + change
                    for factor in _roundings(np.exp(level))
                ]
            else:
                expressions += [_sum(spelt, weights, 0), f"floor({_sum(spelt, weights, 0)})"]
                expressions += [_sum(spelt, weights, constant) for constant in _roundings(level)]
        if not self._is_product and len(spelt) > 1:
            # These skip gaps, as a spreadsheet does.
            expressions += [f"{function}({', '.join(spelt)})" for function in ("sum", "mean")]
        formulas = [
            Formula(column=column.name, sources=tuple(names), expression=one, slack=slack)
            for one in dict.fromkeys(expressions)
        ]
        merits = list(map(self._evidence.merit, formulas))
        least = NEARLY_AS_MANY * max(merits, default=0)
        enough = (f for f, merit in zip(formulas, merits, strict=True) if merit >= least)
        return next(enough, None)

    def _weights(self, fitted: Floats) -> Iterator[Sequence[Fraction | float]]:
        """Simple fractions first. Only a change of units may have any other factor."""
        for most in (1, 2) if self._is_product else (1, 2, 3, 5, 10, max(len(fitted), 12), 100):
            weights = [Fraction(weight).limit_denominator(most) for weight in fitted]
            if all(weights):
                yield weights
        if not self._is_product and len(fitted) == 1:
            yield from ([weight] for weight in _roundings(fitted[0]))

    def _slack(self, index: int, sources: list[int], weights: Floats, rows: np.ndarray) -> float:
        """What the sources' rounding explains; 0 if that is nothing, or too much to tell by."""
        values = self._values[rows]
        if self._is_product:
            values = np.exp(values)
            errors = values[:, index] * (
                self._halves[sources] / values[:, sources] @ np.abs(weights)
            )
            slack = float(np.quantile(errors, 0.95))
        else:
            # Whole numbers are counts, and were never rounded.
            are_rounded = [self._columns[i].kind is Kind.CONTINUOUS for i in sources]
            slack = float(self._halves[sources] * are_rounded @ np.abs(weights))
        return float(f"{slack:.2g}") if slack <= MOST_SLACK * values[:, index].std() else 0


def _roundings(number: float) -> list[Fraction | float]:
    """A number and its inverse to ever more figures."""
    if abs(number) < 1e-12:
        return []
    rounded: list[Fraction | float] = []
    for figures in range(1, 7):
        rounded.append(float(f"{number:.{figures}g}"))
        if abs(number) < 0.5 and (inverse := float(f"{1 / number:.{figures}g}")).is_integer():
            rounded.append(Fraction(1, int(inverse)))
    return rounded


def _scaled(term: str, factor: Fraction | float) -> str:
    above, below = factor.as_integer_ratio() if isinstance(factor, Fraction) else (factor, 1)
    return ("" if above == 1 else f"{above:g} * ") + term + ("" if below == 1 else f" / {below}")


def _sum(names: list[str], weights: Sequence[Fraction | float], constant: Fraction | float) -> str:
    if len(names) > 1 and len(set(weights)) == 1 and 0 < weights[0] != 1:
        names, weights = [f"({' + '.join(names)})"], weights[:1]
    terms = [
        (w < 0, _scaled(name, -w if w < 0 else w)) for name, w in zip(names, weights, strict=True)
    ]
    if constant:
        terms.append((constant < 0, f"{abs(float(constant)):g}"))
    terms.sort(key=lambda term: term[0])
    return " ".join(f"{'-' if minus else '+'} {term}" for minus, term in terms).removeprefix("+ ")


def _product(names: list[str], powers: Sequence[Fraction | float], factor: Fraction | float) -> str:
    raised = [
        (power > 0, name if abs(power) == 1 else f"{name}^{abs(float(power)):g}")
        for name, power in zip(names, powers, strict=True)
    ]
    above = " * ".join(term for is_above, term in raised if is_above) or "1"
    return _scaled(
        " / ".join([above, *(term for is_above, term in raised if not is_above)]), factor
    )
