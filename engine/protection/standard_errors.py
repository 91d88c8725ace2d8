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

# Variances that synthesis adds, measured as docs/performance.md describes. These two are in units
# of the real rows' own, since more synthetic rows do not lessen them.
TREES_MISS = 0.6
MAIN_EFFECTS_MISS = 0.15
# This one is in units of the synthetic table's own.
LEFT_OVER = 0.01
TREES = ("cart", "synthpop")
# A smaller file has too few rows to choose from for a regression to be kept.
FEWEST_ROWS, ROWS_A_TERM = 100, 10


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
    """Work out the factors for a protected export, from the fitted model's `facts`."""
    ratio = rows / real_rows
    drawn = sqrt(1 + ratio)
    if generator in TREES:
        weakened = sqrt(1 + ratio * (1 + TREES_MISS))
        return Factors(weakened, weakened, drawn, weakened)
    if generator != "matched":
        return Factors(drawn, drawn, drawn, drawn)

    def held(miss: float, terms: object, otherwise: float) -> float:
        is_held = isinstance(terms, int) and rows >= max(FEWEST_ROWS, ROWS_A_TERM * terms)
        return sqrt(ratio * (1 + miss) + LEFT_OVER) if is_held else otherwise

    noise = float(facts.get("margin_noise") or 0) ** 2
    main_effects = held(MAIN_EFFECTS_MISS, facts.get("main_effect_terms"), drawn)
    return Factors(
        analysis=held(0, facts.get("analysis_terms"), main_effects),
        main_effects=main_effects,
        margins=held(noise, 0, sqrt(1 + ratio * (1 + noise))),
        rest=drawn,
    )


def standard_error_advice(
    generator: str, facts: Facts, analysis: Analysis | None, rows: int, real_rows: int
) -> list[str]:
    """Tell the recipient, in sentences, which factor holds for which estimate.

    `facts` are the fitted model's. The sentences cover its `margin_noise` too.
    """
    factors = standard_error_factors(generator, facts, rows, real_rows)
    cases: list[tuple[str, float]] = []
    if analysis and factors.analysis != factors.main_effects:
        adjusted = f", adjusted for {', '.join(analysis.adjust)}" if analysis.adjust else ""
        named = f"the regression of the outcome on {analysis.exposure}{adjusted}"
        cases.append((f"{named}, which this table was made to keep", factors.analysis))
    if factors.main_effects != factors.rest:
        which = "another" if cases else "a"
        plain = "regression of the outcome on all rows, without interactions"
        cases.append((f"{which} {plain}", factors.main_effects))
    if factors.margins != factors.rest:
        cases.append(("a share or an average of all rows", factors.margins))
    cases.append(("any other estimate" if cases else "every estimate", factors.rest))
    return [
        *(f"For {what}, {_action(factor)}." for what, factor in cases),
        *_cautions(generator, facts),
        "More synthetic rows add no evidence.",
    ]


def _action(factor: float) -> str:
    if round(factor, 2) == 1:
        return "use the standard errors as they are"
    return f"multiply the standard errors by {factor:.2f}"


def _cautions(generator: str, facts: Facts) -> list[str]:
    if generator in TREES:
        return [
            "This generator weakens effects. The factor allows for as much of that as simulated "
            "trials of 600 patients showed, and can be too small for a very clear effect."
        ]
    if generator != "matched":
        return ["That allows for chance alone: this generator may also weaken or distort effects."]
    if noise := facts.get("margin_noise"):
        return [
            "The real table has few patients for its columns. To hide them, shares and averages "
            f"were moved at random, by about {float(noise):.1f} times their sampling error. Their "
            "factor allows for that."
        ]
    return []
