"""From a date's parts to seconds since 1970, and from those to text by a pattern."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.protocol import DAY, Flags, Reals, digits, glued, matches

MONTH_STARTS = (
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|mag|mei",
    "jun|juin|giu", "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov",
    "dec|dez|déc|dic",
)  # fmt: skip
MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "jan feb mrz apr mai jun jul aug sep okt nov dez",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "janv févr mars avr mai juin juil août sept oct nov déc",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "jan feb mrt apr mei jun jul aug sep okt nov dec",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
FIELD = re.compile(r"(%-?[A-Za-z])")
PARTS = {
    "Y": "year", "y": "year", "m": "month", "d": "day",
    "H": "hour", "I": "hour", "M": "minute", "S": "second",
}  # fmt: skip
EARLIEST_YEAR, LATEST_YEAR = 1880, 2200
YEARS_AHEAD = 10
"""How far from today a two-digit year may lie in the future, as a due date does."""
YEARS_PAST_A_CENTURY = 12


def seconds_of(year: Reals, month: Reals, day: Reals | float, *clock: Reals) -> Reals:
    """Count the seconds since 1970; NaN for what the calendar lacks. `clock` is h, m and s."""
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = ((months + step).astype("datetime64[D]").astype(float) for step in (0, 1))
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    time = np.zeros(len(year))
    for part, size in zip(map(np.nan_to_num, clock), (3600, 60, 1), strict=False):
        time += part * size
        valid &= (part <= 60) & (time <= DAY)
    return np.where(valid, (start + day - 1) * DAY + time, np.nan)


def with_century(years: Reals, *, are_births: bool) -> Reals:
    """Put two-digit years in the hundred years that keep them closest together."""
    today, distinct = date.today().year, np.unique(years[~np.isnan(years)])
    if not len(distinct):
        return years
    ends = range(today + (0 if are_births else YEARS_AHEAD), today - YEARS_PAST_A_CENTURY, -1)
    # A year or two that nobody has is no reason to move later ones back by a century.
    end = min(ends, key=lambda end: np.ptp((end - distinct) % 100) - end / 2)
    return end - (end - years) % 100


def impossible(seconds: Reals) -> Flags:
    """Flag dates outside any living patient's time, unless the column is from another age."""
    years = 1970 + seconds / (365.25 * DAY)
    outside = (years < EARLIEST_YEAR) | (years > LATEST_YEAR)
    if outside.sum() > np.isfinite(years).sum() / 2 and (middle := np.nanmedian(years)) < 9000:
        return np.abs(years - middle) > 200
    return outside


def are_months(texts: pa.Array) -> Flags:
    """Flag the months' own names and their short forms: `Mar`, but not `Marker`."""
    known = {name[:end] for names in MONTH_NAMES for name in names.split() for end in (3, 4, None)}
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(known))))


def month_numbers(texts: pa.Array) -> Reals:
    """Give 1 to 12 for a word that starts as a month does, and 0 for anything else."""
    words = texts.dictionary_encode()
    named = [matches(words.dictionary, f"(?i)^({starts})") for starts in MONTH_STARTS]
    return np.select(named, list(range(1, 13)))[np.asarray(words.indices)]


def month_names(words: set[str]) -> tuple[str, ...]:
    """Find the twelve names, in the language, length and case that most of these words have."""
    styles = (
        tuple(case(name[:length]) for name in names.split())
        for names in MONTH_NAMES
        for length in (3, None)
        for case in (str.title, str.upper, str.lower)
    )
    return max((s for s in styles if len(set(s)) == 12), key=lambda s: len(words.intersection(s)))


def by_pattern(seconds: Reals, pattern: str, months: tuple[str, ...] = ()) -> pa.Array:
    """Write dates as strftime would in any locale. %o is a day's `st`, and %B one of `months`."""
    when = pd.DatetimeIndex(seconds.astype(np.int64).astype("datetime64[s]"))
    parts = FIELD.split(pattern)
    return glued(*(_field(when, part, months) if FIELD.match(part) else part for part in parts))


def _field(when: pd.DatetimeIndex, code: str, months: tuple[str, ...]) -> pa.Array:
    def named(names: Sequence[str], places: pd.Index) -> pa.Array:
        return pa.array(names).take(np.asarray(places))

    match letter := code[-1]:
        case "a" | "A":
            return pa.array(when.day_name().str[: 3 if letter == "a" else None], pa.string())
        case "B":
            return named(months, when.month - 1)
        case "p" | "P":
            return named(("AM", "PM") if letter == "p" else ("am", "pm"), when.hour // 12)
        case "o":
            return named(
                ("th", "st", "nd", "rd", *["th"] * 6), when.day % 10 * (when.day // 10 != 1)
            )
    numbers = np.asarray(getattr(when, PARTS[letter]))
    numbers = {"y": numbers % 100, "I": (numbers + 11) % 12 + 1}.get(letter, numbers)
    return digits(numbers, 1 if "-" in code else 4 if letter == "Y" else 2)
