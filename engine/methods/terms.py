"""How a column enters a regression, and which effects are read from its coefficients."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from pydantic import BaseModel

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.neighbours import count_patients
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers, to_numbers
from engine.errors import Refusal

MOST_PAIRED_LEVELS = 4
CONTROL = re.compile(
    r"[\W\d_]*(placebo|control|ctrl|kontrolle|obs|observation|sham|(standard|usual)( of)?( care)?)",
    re.IGNORECASE,
)
PLAIN_SPREADS = (0.1, 100)
"""A number whose standard deviation lies between these counts per unit."""


class Term(BaseModel, frozen=True):
    """One effect: of a step in a number, or of one level against another."""

    column: str
    label: str
    comparison: str
    """Such as "against female", or "per unit"."""
    is_extra: bool = False
    """Whether it sets two levels against each other of which neither is the reference."""
    stretch: float = 1.0
    """So many steps are about a standard deviation. Plots draw that, to share one axis."""
    drawn: str = ""
    """The comparison that plots draw."""

    @property
    def words(self) -> str:
        return f"{self.label} {self.comparison}"


@dataclass(frozen=True, eq=False)
class Coding:
    """A column's part of the design. Each row of `contrasts` gives one term from its columns."""

    column: Column
    terms: list[Term]
    contrasts: Floats
    levels: Integers | None = None
    """The codes that are kept, the reference first. None for a number."""

    def design(self, table: pd.DataFrame) -> Floats:
        """Give its columns, with NaN in a gap and in a level that too few patients hold."""
        values = numbers_of(table, self.column)[:, None]
        if self.levels is None:
            return values
        return np.where(np.isin(values, self.levels), values == self.levels[1:], np.nan)


def coding(column: Column, rows: pd.DataFrame, patients: Integers) -> Coding:
    """Code a column by the real rows that a regression can use."""
    values = numbers_of(rows, column)
    if column.kind not in (Kind.NOMINAL, Kind.BINARY):
        return _number(column, values)
    holders = count_patients(values.astype(int), patients, len(column.levels))
    kept = np.flatnonzero(holders >= FEWEST_PATIENTS).tolist()
    if len(kept) < 2:
        raise Refusal(
            f"{column.name} has no two levels of {FEWEST_PATIENTS} patients each among the rows "
            "that have all these columns. Leave it out, or those with many gaps."
        )
    kept.sort(key=lambda level: not CONTROL.fullmatch(column.levels[level]))
    pairs = [(0, other) for other in range(1, len(kept))]
    # Whichever level is the reference, two arms that changed places must show at full size.
    if len(kept) <= MOST_PAIRED_LEVELS:
        pairs = list(combinations(range(len(kept)), 2))
    names, each = [column.levels[level] for level in kept], np.eye(len(kept))[:, 1:]
    terms = [
        Term(
            column=column.name,
            label=f"{column.name} = {names[other]}",
            comparison=f"against {names[base]}",
            drawn=f"against {names[base]}",
            is_extra=base > 0,
        )
        for base, other in pairs
    ]
    return Coding(column, terms, np.array([each[b] - each[a] for a, b in pairs]), np.array(kept))


def numbers_of(table: pd.DataFrame, column: Column) -> Floats:
    """Give `to_numbers`, but dates in days, and a scale of numbers as those numbers."""
    values = to_numbers(table[column.name], column)
    if (scale := _scale(column)) is not None:
        return np.append(scale, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
    return values / SECONDS_A_DAY if column.has_time else values


def _scale(column: Column) -> Floats | None:
    if column.kind is not Kind.ORDINAL:
        return None
    scale = pd.to_numeric(pd.Series(column.levels), errors="coerce").to_numpy(float)
    return scale if np.isfinite(scale).all() else None


def _number(column: Column, values: Floats) -> Coding:
    spread = float(np.nan_to_num(pd.Series(values).std())) or 1.0
    rounded = 10.0 ** round(float(np.log10(spread)))
    unit = 1.0 if PLAIN_SPREADS[0] <= spread < PLAIN_SPREADS[1] else rounded
    word = "day" if column.kind is Kind.DATE else "unit"
    said, drawn = (
        f"per {word}" if n == 1 else f"per {np.format_float_positional(n, 12, trim='-')} {word}s"
        for n in (unit, rounded)
    )
    if column.kind is Kind.ORDINAL and _scale(column) is None:
        unit = rounded = 1.0
        said = drawn = "per step up its scale"
    term = Term(
        column=column.name,
        label=column.name,
        comparison=said,
        stretch=rounded / unit,
        drawn=drawn,
    )
    return Coding(column, [term], np.array([[unit]]))
