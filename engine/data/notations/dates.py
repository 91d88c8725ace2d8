"""Dates as people write them, whole or in part. A time zone is ignored, not applied."""

import re
from collections import Counter
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa

from engine.data.notations.calendar import (
    are_months,
    by_pattern,
    month_names,
    month_numbers,
    seconds_of,
    with_century,
)
from engine.data.notations.protocol import (
    SAMPLE,
    Clues,
    Flags,
    Notation,
    Parsed,
    Reals,
    groups,
    integers,
    matches,
)

WHOLE = (
    r"(?i)^(?:(?P<weekday>[a-zà-ü]{2,10})\.?, |(?P<wd>(?:mon|tue|wed|thu|fri|sat|sun)[a-zà-ü]*) )?"
    r"(?P<a>\d{4}|\d{1,2}|[a-zà-ü]{3,10})(?P<ath>st|nd|rd|th)?(?P<mark>[-/.年] ?| de | |)"
    r"(?P<b>\d{1,2}|[a-zà-ü]{3,10})(?P<bth>st|nd|rd|th)?(?P<second>\.?-|[/.,月] ?| de | |)"
    r"(?P<c>\d{4}|\d{1,2})日?"
    r"(?:(?:[T :]|, )(?P<h>\d{1,2}):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<fraction>\d+))?)? ?"
    r"(?P<half>[ap](?:\.?m\.?)?)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?$"
)
_UNKNOWN = r"(?:unk?|uk|nk|xxx?|00|99|\?\?|--)"
PARTIAL = (
    rf"(?i)^(?P<year>(?:19|20)\d\d)(?:[-/](?:{_UNKNOWN}|(?P<month>\d\d))(?:[-/]{_UNKNOWN})?)?$",
    rf"(?i)^(?:{_UNKNOWN}[-/. ]?)?(?:{_UNKNOWN}[-/. ]?|(?P<month>\d\d?)[-/]|(?P<dotted>\d\d)\."
    r"|(?P<name>[a-zà-ü]{3,10})\.?[-/ ]?)(?P<year>(?:19|20)\d\d)$",
)
MIXED = (
    "has some dates with the day first and some with the month first. "
    "Save them one way, best as 2024-01-31, or leave the column out."
)
SHORT_YEARS = "two-digit years were put in the century that keeps them closest together"
SWAPPED = "a spreadsheet had converted only some dates, and their day and month were swapped back"


class Date(Notation):
    holds_dates: ClassVar[bool] = True

    type: Literal["date"] = "date"
    pattern: str = "%Y-%m-%d"
    months: tuple[str, ...] = ()

    @property
    def has_days(self) -> bool:
        return "d" in self.pattern

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        # The short pattern spares most columns the time that compiling the long ones takes.
        if matches(texts[:SAMPLE], r"\d\D+\d|[^\d.,]{3}\d{4}$").mean() < 0.2:
            return None
        if sum(matches(texts[:SAMPLE], pattern).mean() for pattern in (WHOLE, *PARTIAL)) < 0.2:
            return None
        if (plain := _iso(texts)) is not None:
            return Parsed(cls._of(texts, WHOLE, month_first=False), plain)
        found = cls._with_partial(texts, cls._read_whole(texts, clues))
        return found if found.fault or np.isfinite(found.values).mean() >= 0.5 else None

    def spell(self, numbers: Reals) -> pa.Array:
        return by_pattern(numbers, self.pattern, self.months)

    @classmethod
    def _read_whole(cls, texts: pa.Array, clues: Clues) -> Parsed:
        part = groups(texts, WHOLE)
        a, b, c, hour, minute, second = (integers(part[name]) for name in "abchms")
        named_a, named_b = month_numbers(part["a"]), month_numbers(part["b"])
        year_first = matches(part["a"], r"^\d{4}$")
        looks = (
            (matches(part["mark"], r"\S") & matches(part["second"], r"\S") & (a + b >= 0))
            | ((named_b > 0) & (a >= 0))
            | ((named_a > 0) & (b >= 0) & matches(part["second"], "."))
        ) & (year_first | matches(part["c"], r"\d\d"))
        is_open = looks & ~year_first & (named_a + named_b == 0) & (a + b < 99) & (a * b > 0)
        proofs = {"day-first": (a > 12) & (b <= 12), "month-first": (b > 12) & (a <= 12)}
        shown = [name for name, only in proofs.items() if (only & is_open).any()]
        order = shown[0] if shown else clues.date_order
        month_first = (named_a > 0) | (is_open & (order == "month-first"))
        month = np.where(named_a + named_b > 0, named_a + named_b, np.where(month_first, a, b))
        day = np.where(year_first, c, np.where(month_first, b, a))
        swapped = _half_converted(looks & year_first, is_open, day)
        month, day = np.where(swapped, day, month), np.where(swapped, month, day)
        year = np.where(year_first, a, c)
        short = looks & ~year_first & ~matches(part["c"], r"\d{4}")
        year[short] = with_century(year[short], are_births=clues.is_birth)
        half = part["half"]
        hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "^[pP]"), hour)
        values = np.where(looks, seconds_of(year, month, day, hour, minute, second), np.nan)
        # Nobody writes the month first with dots.
        doubtful = is_open & (a != b) & (np.maximum(a, b) <= 12) & ~matches(part["mark"], r"\.")
        typical = texts.filter(np.isfinite(values) & ~swapped)
        return Parsed(
            cls._of(typical, WHOLE, month_first=order == "month-first"),
            values,
            looks,
            shown[0] if shown else None,
            int(doubtful.argmax()) if doubtful.any() and not order else None,
            {SHORT_YEARS: bool(short.any()), SWAPPED: swapped},
            MIXED if len(shown) > 1 else "",
        )

    @classmethod
    def _with_partial(cls, texts: pa.Array, whole: Parsed) -> Parsed:
        """Among whole dates, a month or a year stands for its middle; alone, for its start."""
        values, notation = whole.values.copy(), whole.notation
        has_whole = np.isfinite(values).any()
        if np.isfinite(values).all():
            return whole
        for pattern in PARTIAL:
            part = groups(texts, pattern)
            year = integers(part.pop("year"))
            month = np.fmax.reduce([integers(p) for p in part.values()])
            if "name" in part:
                named = month_numbers(part["name"]) * are_months(part["name"])
                month = np.where(matches(part["name"], "."), named, month)
            day = np.where(np.isnan(month), 1, 15) if has_whole else 1
            found = seconds_of(year, np.nan_to_num(month, nan=7), day)
            if not has_whole and np.isfinite(found + month).sum() > np.isfinite(values).sum():
                notation = cls._of(texts.filter(np.isfinite(found + month)), pattern, False)
            values = np.where(np.isnan(values), found, values)
        if notation is whole.notation and not has_whole:
            return whole
        partial = np.isfinite(values) & np.isnan(whole.values)
        note = "a date without its day or month was read as the middle of that month or year"
        notes = {**whole.notes, note: partial & has_whole}
        looks = whole.fits | partial
        return replace(whole, notation=notation, values=values, looks=looks, notes=notes)

    @classmethod
    def _of(cls, texts: pa.Array, shape: str, month_first: bool) -> "Date":
        """The commonest pattern among these texts, with zeros in front where most have them."""
        some = texts[:: len(texts) // SAMPLE + 1].to_pylist()
        found = [(m, _fields(m, month_first)) for text in some if (m := re.match(shape, text))]
        if not found:
            return cls()
        pattern = Counter(_pattern(*one) for one in found).most_common(1)[0][0]
        seen = [(code, m[name]) for m, fields in found for name, code in fields.items()]
        for code in ("%d", "%m", "%H", "%I"):
            numerals = [text for own, text in seen if own == code]
            if sum(len(n) == 1 for n in numerals) > sum(n[0] == "0" for n in numerals if n[1:]):
                pattern = pattern.replace(code, f"%-{code[1]}")
        words = {text for code, text in seen if code == "%B"}
        return cls(pattern=pattern, months=month_names(words) if "%B" in pattern else ())


def _fields(found: re.Match[str], month_first: bool) -> dict[str, str]:
    """For each part that a date has, what stands for it in a pattern."""
    part = {name: text for name, text in found.groupdict().items() if text}
    codes = {"year": "%Y", "month": "%m", "dotted": "%m", "name": "%B", "m": "%M", "s": "%S"}
    codes |= {"ath": "%o", "bth": "%o", "h": "%I" if "half" in part else "%H"}
    codes["half"] = "%P" if part.get("half", "").islower() else "%p"
    codes["fraction"] = "0" * len(part.get("fraction", ""))
    codes |= {name: "%A" if part.get(name, "")[3:] else "%a" for name in ("weekday", "wd")}
    if "a" in part:
        a, b, c = (part[name] for name in "abc")
        month, year = "%m" if (a + b).isdecimal() else "%B", "%Y" if c[2:] else "%y"
        if a.isdecimal() and a[2:]:
            codes |= {"a": "%Y", "b": month, "c": "%d"}
        elif not a.isdecimal() or (month_first and b.isdecimal()):
            codes |= {"a": month, "b": "%d", "c": year}
        else:
            codes |= {"a": "%d", "b": month, "c": year}
    return {name: codes[name] for name in part if name in codes}


def _pattern(found: re.Match[str], fields: dict[str, str]) -> str:
    text = found.string
    for name in sorted(fields, key=found.start, reverse=True):
        text = text[: found.start(name)] + fields[name] + text[found.end(name) :]
    return text


def _half_converted(converted: Flags, left: Flags, day: Reals) -> Flags:
    """A spreadsheet that expects the other order converts, wrongly, just the days up to 12."""
    is_split = left.any() and (day[converted] <= 12).all() and (day[left] > 12).all()
    by_chance = 0.4 ** converted.sum() * 0.6 ** left.sum()
    return converted & bool(is_split and by_chance < 1e-3)


def _iso(texts: pa.Array) -> Reals | None:
    try:
        return np.asarray(texts.cast(pa.timestamp("s")).cast(pa.int64()), float)
    except pa.ArrowInvalid:
        return None
