"""What an export's recipient must do to standard errors. See docs/matched.md for the checks.

An estimate from a synthetic table errs as the real rows' does, and by what synthesis adds. With k
synthetic rows from n real ones, the real rows' variance is k/n times the one that the table shows.
A generator that draws at random adds the table's own (Raab, Nowok and Dibben 2016). One that holds
an estimate in place adds next to nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

from engine.data.analysis import Analysis

Facts = Mapping[str, int | float | str | None]


@dataclass(frozen=True)
class Factors:
    """By which to multiply the standard errors that the synthetic table shows."""

    analysis: float
    """For the coefficients of the named analysis."""
    main_effects: float
    """For other regressions of the outcome on the columns as they stand."""
    margins: float
    """For a share or an average."""
    rest: float


def standard_error_factors(generator: str, facts: Facts, rows: int, real_rows: int) -> Factors:
    ratio = rows / real_rows
    drawn = sqrt(1 + ratio)
    if generator != "matched":
        return Factors(drawn, drawn, drawn, drawn)
    noise = float(facts.get("margin_noise") or 0)
    return Factors(sqrt(ratio), drawn, sqrt(ratio * (1 + noise**2)), drawn)


def standard_error_advice(
    generator: str, facts: Facts, analysis: Analysis | None, rows: int, real_rows: int
) -> list[str]:
    """Tell the recipient, in sentences, which factor holds for which estimate.

    `facts` are the fitted model's. The sentences cover its `margin_noise` too.
    """
    factors = standard_error_factors(generator, facts, rows, real_rows)
    return [
        f"Multiply standard errors computed from it by {factors.rest:.2f}.",
        "More synthetic rows add no evidence.",
    ]
