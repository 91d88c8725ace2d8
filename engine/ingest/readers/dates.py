"""Dates as people write them, as seconds since 1970. A time zone is ignored, not applied."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.numeric import SECONDS_A_DAY, Floats
from engine.ingest.readers.spelling import Flags, matches

MONTHS = (
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz", "apr|avr|abr", "may|mai|mag|mei",
    "jun|juin|giu", "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov",
    "dec|dez|déc|dic",
)  # fmt: skip
DATE = (
    r"(?i)^(?:[a-zà-ü]{2,10}\.?, |(?:mon|tue|wed|thu|fri|sat|sun)[a-zà-ü]* )?"
    r"(?P<a>\d{4}|\d{1,2}|[a-zà-ü]{3,10})(?:st|nd|rd|th)?(?P<mark>[-/.年] ?| |)"
    r"(?P<b>\d{1,2}|[a-zà-ü]{3,10})(?:st|nd|rd|th)?(?P<second>[-/.,月] ?| |)(?P<c>\d{4}|\d{1,2})日?"
    r"(?:(?:[T :]|, )(?P<h>\d{1,2}):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap])?"
    r"(?:\.?m\.?)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?$"
)
EXCEL_DAYS_TO_1970 = 25_569
EARLIEST_YEAR, LATEST_YEAR = 1880, 2200


@dataclass(frozen=True, eq=False)
class Dates:
    values: Floats
    """NaN where the text is no date, or one that the calendar lacks."""
    like_dates: Flags
    order: str | None = None
    """`day-first` or `month-first`, where the values themselves show it."""
    doubt: int | None = None
    """A value such as 01/02/2024 that nothing settled."""
    mixed: bool = False
    """Whether some values can only be day-first and others only month-first."""
    short_years: bool = False


def parse_dates(texts: pa.Array, order: str | None) -> Dates:
    """Read dates. `order` settles a column in which no day is past the 12th."""
    # The short pattern spares most columns the time that compiling the long one takes.
    if any(matches(texts[:200], pattern).mean() < 0.2 for pattern in (r"\d\D+\d", DATE)):
        return Dates(np.full(len(texts), np.nan), np.zeros(len(texts), bool))
    if (plain := _iso(texts)) is not None:
        return Dates(plain, np.ones(len(texts), bool))
    found = pc.extract_regex(texts, DATE)
    part = {field.name: pc.struct_field(found, field.name).fill_null("") for field in found.type}
    a, b, c, hour, minute, second = (_integers(part[name]) for name in "abchms")
    named_a, named_b = _month(part["a"]), _month(part["b"])
    year_first = matches(part["a"], r"^\d{4}$")
    separated = matches(part["mark"], r"\S") & matches(part["second"], r"\S")
    like = (
        (separated & (a + b >= 0))
        | ((named_b > 0) & (a >= 0))
        | ((named_a > 0) & (b >= 0) & matches(part["second"], "."))
    )
    like &= year_first | matches(part["c"], r"\d\d")
    open_order = like & ~year_first & (named_a + named_b == 0)
    fits = {
        "day-first": open_order & (a > 12) & (b <= 12),
        "month-first": open_order & (b > 12) & (a <= 12),
    }
    shown = [name for name, only in fits.items() if only.any()]
    # Nobody writes the month first with dots.
    doubtful = open_order & (a != b) & (np.maximum(a, b) <= 12) & ~matches(part["mark"], r"\.")
    month_first = (named_a > 0) | (open_order & ((shown[0] if shown else order) == "month-first"))
    year = np.where(year_first, a, c)
    month = np.where(named_a + named_b > 0, named_a + named_b, np.where(month_first, a, b))
    day = np.where(year_first, c, np.where(month_first, b, a))
    short = like & ~year_first & ~matches(part["c"], r"\d{4}")
    year = np.where(short, year + np.where(year <= date.today().year % 100, 2000, 1900), year)
    hour = np.where(
        matches(part["half"], "."), hour % 12 + 12 * matches(part["half"], "[pP]"), hour
    )
    clock = np.nan_to_num([hour, minute, second]).T @ [3600, 60, 1]
    values = np.where(like & (clock <= SECONDS_A_DAY), _seconds(year, month, day) + clock, np.nan)
    doubt = int(doubtful.argmax()) if doubtful.any() and not shown and not order else None
    return Dates(
        values, like, shown[0] if shown else None, doubt, len(shown) > 1, bool(short.any())
    )


def dates_in_numbers(numbers: Floats, *, named_as_date: bool) -> Floats | None:
    """Read dates saved as 20240131 or, in a column named as a date, as Excel's day counts."""
    given = numbers[~np.isnan(numbers)]
    if not len(given):
        return None
    if given.min() > 1900_00_00 and given.max() < 2100_00_00 and not (given % 1).any():
        seconds = _seconds(numbers // 10_000, numbers // 100 % 100, numbers % 100)
        return seconds if np.isfinite(seconds).sum() >= 0.98 * len(given) else None
    if named_as_date and given.min() > 0 and given.max() < 60_000 and np.median(given) > 10_000:
        return np.rint((numbers - EXCEL_DAYS_TO_1970) * SECONDS_A_DAY)
    return None


def impossible(seconds: Floats) -> Flags:
    """Flag dates outside any living patient's time, unless the column is from another age."""
    years = 1970 + seconds / (365.25 * SECONDS_A_DAY)
    outside = (years < EARLIEST_YEAR) | (years > LATEST_YEAR)
    if outside.sum() > np.isfinite(years).sum() / 2 and (middle := np.nanmedian(years)) < 9000:
        return np.abs(years - middle) > 200
    return outside


def _iso(texts: pa.Array) -> Floats | None:
    try:
        return np.asarray(texts.cast(pa.timestamp("s")).cast(pa.int64()), float)
    except pa.ArrowInvalid:
        return None


def _seconds(year: Floats, month: Floats, day: Floats) -> Floats:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = ((months + step).astype("datetime64[D]").astype(float) for step in (0, 1))
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(valid, (start + day - 1) * SECONDS_A_DAY, np.nan)


def _integers(texts: pa.Array) -> Floats:
    return np.asarray(pc.if_else(pc.ascii_is_decimal(texts), texts, None).cast(pa.float64()))


def _month(texts: pa.Array) -> Floats:
    """1 to 12 for a month's name, and 0 for anything else."""
    words = texts.dictionary_encode()
    named = [matches(words.dictionary, f"(?i)^({names})") for names in MONTHS]
    return np.select(named, list(range(1, 13)))[np.asarray(words.indices)]
