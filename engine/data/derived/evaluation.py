"""What a tree of the language comes to in each row.

Everything is a number. A date counts days, a category is its label's number or else its place from
0, true is 1 and false is 0. A gap is NaN, and so is whatever cannot be known because of one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, reduce

import numpy as np
import pandas as pd

from engine.data.columns import Column, Kind, find_name
from engine.data.derived.language import COMPARISONS, Node
from engine.data.numeric import SECONDS_A_DAY, Floats, round_to, to_numbers
from engine.errors import Refusal
from engine.wording import listed

NOISE = 1e-7
"""Of arithmetic in floats. As a share of a day it is under a hundredth of a second."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Some columns of a table, each in the form of `to_numbers`."""

    columns: Mapping[str, Column]
    numbers: dict[str, Floats]

    @classmethod
    def of(cls, table: pd.DataFrame, columns: Sequence[Column]) -> "Cells":
        numbers = {column.name: to_numbers(table[column.name], column) for column in columns}
        return cls({column.name: column for column in columns}, numbers)

    @property
    def rows(self) -> int:
        return len(next(iter(self.numbers.values())))

    def column(self, name: str) -> Column:
        if name in self.columns:
            return self.columns[name]
        if found := find_name(name, list(self.columns)):
            return self.columns[found]
        raise Refusal(
            f"{name} is not a synthesised column: those are {listed(list(self.columns), 30)}. "
            "A label goes in quotes."
        )

    def values(self, name: str) -> Floats:
        column = self.column(name)
        numbers = self.numbers[column.name]
        if column.is_category:
            return _by_code(level_values(column.levels), numbers)
        return numbers / SECONDS_A_DAY if column.has_time else numbers


def as_numbers(values: Floats, column: Column) -> Floats:
    """Undo `Cells.values`, at the column's precision or its nearest level."""
    if not column.is_category:
        return round_to(values * SECONDS_A_DAY if column.has_time else values, column.precision)
    levels = level_values(column.levels)
    order = np.argsort(levels)
    nearest = order[np.searchsorted((levels[order][1:] + levels[order][:-1]) / 2, values)]
    return np.where(np.isnan(values), np.nan, nearest)


@lru_cache(maxsize=4096)
def has_numbers(levels: tuple[str, ...]) -> bool:
    numbers = pd.to_numeric(list(levels), errors="coerce")
    return bool(np.isfinite(numbers).all()) and len(set(numbers)) == len(levels)


def level_values(levels: tuple[str, ...]) -> Floats:
    return np.array(levels if has_numbers(levels) else range(len(levels)), dtype=float)


def evaluate(tree: Node, cells: Cells, like: Column | None = None) -> Floats:
    """Compute a tree for each row. Labels and dates in quotes are read as values of `like`."""
    with np.errstate(all="ignore"):
        values = _value(tree, cells, like)
    return np.where(np.isfinite(values), values, np.nan)


def holds(tree: Node, cells: Cells) -> Floats:
    """Judge a rule in each row: 1, 0, or NaN where a gap or its `if` leaves that open."""
    _check_statement(tree)
    return evaluate(tree, cells)


def _check_statement(tree: Node) -> None:
    if tree.kind in ("if", "and", "or", "not"):
        for part in tree.parts:
            _check_statement(part)
    elif tree.kind not in (*COMPARISONS, "missing"):
        raise Refusal("It must say something that is true or false, such as age >= 18.")


def _value(tree: Node, cells: Cells, like: Column | None = None) -> Floats:
    if tree.kind == "name":
        return _column_values(cells, cells.column(tree.text), like)
    if tree.kind in ("number", "text"):
        return np.full(cells.rows, _literal(tree, like))
    if tree.kind == "if":
        condition = _value(tree.parts[0], cells)
        then, *otherwise = (_value(part, cells, like) for part in tree.parts[1:])
        chosen = np.where(condition == 0, otherwise[0] if otherwise else np.nan, then)
        return np.where(np.isnan(condition), np.nan, chosen)
    if tree.kind in COMPARISONS:
        return _compared(tree, cells)
    if tree.kind != "call":
        return _OPERATORS[tree.kind](*(_value(part, cells) for part in tree.parts))
    if tree.text not in FUNCTIONS:
        raise Refusal(f"There is no function {tree.text}. There are {listed(list(FUNCTIONS))}.")
    function, counts = FUNCTIONS[tree.text]
    if counts and len(tree.parts) not in counts:
        raise Refusal(f"{tree.text} takes {' or '.join(map(str, counts))} in its brackets.")
    return function(*(_value(part, cells) for part in tree.parts))


def _column_values(cells: Cells, column: Column, like: Column | None) -> Floats:
    if like and _has_labels(like) and _has_labels(column) and column.levels != like.levels:
        places = pd.Index(like.levels).get_indexer(column.levels)
        return _by_code(places.astype(float), cells.numbers[column.name])
    values = cells.values(column.name)
    is_beside_a_day = like and like.kind is Kind.DATE and not like.has_time
    return np.floor(values) if column.has_time and is_beside_a_day else values


def _has_labels(column: Column) -> bool:
    return column.is_category and not has_numbers(column.levels)


def _literal(tree: Node, like: Column | None) -> float:
    if like and (_has_labels(like) or (like.is_category and tree.kind == "text")):
        if (level := find_name(tree.text, like.levels)) is None:
            raise Refusal(f"{like.name} has the levels {listed(like.levels, 12)}, not {tree.text}.")
        return level_values(like.levels)[like.levels.index(level)]
    if tree.kind == "number":
        return float(tree.text)
    try:
        moment = datetime.fromisoformat(tree.text).replace(tzinfo=None)
    except ValueError:
        raise Refusal(
            f"{tree.text} is neither a label beside its column nor a date such as 2024-12-31."
        ) from None
    return (moment - datetime(1970, 1, 1)).total_seconds() / SECONDS_A_DAY


def _compared(tree: Node, cells: Cells) -> Floats:
    columns = [cells.column(part.text) if part.kind == "name" else None for part in tree.parts]
    # Two columns of labels are both read on the first one's scale.
    are_labels = all(column and _has_labels(column) for column in columns)
    left = _value(tree.parts[0], cells, None if are_labels else columns[1])
    difference = left - _value(tree.parts[1], cells, columns[0])
    sign = np.where(np.abs(difference) <= NOISE, 0, np.sign(difference))
    wanted = {"=": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}
    return np.where(np.isnan(difference), np.nan, np.isin(sign, wanted[tree.kind]))


def _by_code(values: Floats, codes: Floats) -> Floats:
    return np.append(values, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def _not(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, values == 0)


def _all(*parts: Floats) -> Floats:
    """One false part settles it, whatever gaps the others have."""
    stacked = np.array(parts)
    return np.select([(stacked == 0).any(axis=0), np.isnan(stacked).any(axis=0)], [0, np.nan], 1)


def _floor(values: Floats) -> Floats:
    return np.floor(values + NOISE)


def _round(values: Floats, decimals: Floats | float = 0.0) -> Floats:
    """Halves go away from zero, as in a spreadsheet."""
    return np.sign(values) * _floor(np.abs(values) * 10**decimals + 0.5) / 10**decimals


def _calendar(days: Floats) -> tuple[Floats, Floats]:
    """Months since the year 0, and the days since the month began."""
    day = np.nan_to_num(_floor(days)).clip(-1e7, 1e7).astype(np.int64).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    months = np.where(np.isnan(days), np.nan, month.astype(np.int64) + 1970 * 12)
    return months, (day - month).astype(float)


def _months(start: Floats, end: Floats) -> Floats:
    (first, first_day), (last, last_day) = _calendar(start), _calendar(end)
    return last - first - (last_day < first_day)


_OPERATORS: dict[str, Callable[..., Floats]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "*": lambda *parts: reduce(np.multiply, parts),
    "/": np.divide,
    "^": lambda base, power: np.where(np.isnan(base + power), np.nan, base**power),
    "minus": np.negative,
    "not": _not,
    "and": _all,
    "or": lambda *parts: _not(_all(*map(_not, parts))),
    "missing": lambda values: 1.0 - np.isfinite(values),
}
FUNCTIONS: dict[str, tuple[Callable[..., Floats], tuple[int, ...]]] = {
    "abs": (np.abs, (1,)),
    "sqrt": (np.sqrt, (1,)),
    "log": (np.log, (1,)),
    "exp": (np.exp, (1,)),
    "floor": (_floor, (1,)),
    "ceiling": (lambda values: -_floor(-values), (1,)),
    "round": (_round, (1, 2)),
    "min": (lambda *parts: reduce(np.fmin, parts), ()),
    "max": (lambda *parts: reduce(np.fmax, parts), ()),
    "sum": (lambda *parts: np.nansum(parts, axis=0), ()),
    "mean": (lambda *parts: np.nansum(parts, axis=0) / np.isfinite(parts).sum(axis=0), ()),
    "year": (lambda days: _calendar(days)[0] // 12, (1,)),
    "month": (lambda days: _calendar(days)[0] % 12 + 1, (1,)),
    "months": (_months, (2,)),
    "years": (lambda start, end: _months(start, end) // 12, (2,)),
}
"""Each with the numbers of arguments that it takes; none listed means any."""
