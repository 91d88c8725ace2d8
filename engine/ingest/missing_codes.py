"""Numbers that stand for a gap, and numbers that do not seem to belong with their column."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Floats
from engine.ingest.readers.raw_table import Remark
from engine.ingest.readers.spelling import spell
from engine.ingest.readers.values import Form, Values

SURVEY_CODES = ((7, 8, 9), (77, 88, 99), (97, 98, 99))
HIGH_CODE = re.compile(r"9+\.?9*[6-9]|7{2,}|8{2,}")
LOW_CODE = re.compile(r"-([1-9]|9+\.?9*[6-9]|6{2,}|7{2,}|8{2,})")
MOST_CODES = 4
UNITS_APART = 8
"""Sorted values that jump by this factor, between two crowds, are hardly of one unit."""


def find_codes(table: Sequence[Values]) -> dict[str, tuple[tuple[str, ...], str]]:
    """Find each column's codes for a gap, and say what they were taken for."""
    far = {values.name: codes for values in table if (codes := _far_codes(values))}
    return {
        name: (codes, what)
        for found, what in (
            (far, "numbers that look like missing codes"),
            (survey_codes(table), "a questionnaire's codes for no answer"),
        )
        for name, codes in found.items()
    }


def survey_codes(table: Sequence[Values]) -> dict[str, tuple[str, ...]]:
    """Find the codes for "refused" and "don't know" in a questionnaire's items.

    One column of 0 to 3 with a few 9s may be a count. Three or more columns with the same short
    scale, a hole above it, and then nothing but a few such codes are a questionnaire.
    """
    items: dict[tuple[float, float, int], dict[str, tuple[str, ...]]] = defaultdict(dict)
    for values in table:
        distinct = values.distinct
        if values.form is not Form.NUMBER or not 3 <= len(distinct) <= 14 or not values.whole:
            continue
        steps = int((distinct == distinct[0] + np.arange(len(distinct))).sum())
        scale, codes = distinct[:steps], distinct[steps:]
        if steps < 2 or scale[0] not in (0, 1) or not len(codes):
            continue
        rare = (values.given > scale[-1]).sum() < (values.given == scale[-1]).sum() / 2
        for family, known in enumerate(SURVEY_CODES):
            if rare and np.isin(codes, known).all() and known[-1] in codes:
                items[scale[0], scale[-1], family][values.name] = tuple(map(spell, codes))
    return {
        name: codes for alike in items.values() if len(alike) >= 3 for name, codes in alike.items()
    }


def suspicions(values: Values, *, has_codes: bool) -> list[Remark]:
    """Tell of numbers that may be missing codes or in another unit, but were read as they are."""
    name, distinct = values.name, values.distinct
    if not _are_plain_numbers(values) or len(distinct) < 4:
        return []
    remarks = []
    counts = np.unique(values.given, return_counts=True)[1]
    usual_step = np.median(np.diff(distinct))
    for end, inner, shape in ((0, 1, LOW_CODE), (-1, -2, HIGH_CODE)):
        code = spell(distinct[end])
        is_apart = abs(distinct[end] - distinct[inner]) > 2 * usual_step
        is_apart |= code == "-1" and distinct[1] >= 0 and len(distinct) > 10
        is_code = shape.fullmatch(code) or code == "9"
        if not has_codes and is_code and is_apart and counts[end] >= 3:
            note = f"In {name}, a number may be a missing code, but was read as it is."
            remarks.append(Remark(note, f"If {code} is one, choose it as missing.", name))
    positive = distinct[distinct > 0]
    crowds = positive[FEWEST_PATIENTS - 1 : 1 - FEWEST_PATIENTS]
    if (jumps := crowds[1:] > UNITS_APART * crowds[:-1]).any():
        low, high = map(spell, crowds[jumps.argmax() :][:2])
        note = f"In {name}, the numbers fall into two groups far apart, as if in different units."
        remarks.append(Remark(note, f"None lies between {low} and {high}.", name))
    return remarks


def _far_codes(values: Values) -> tuple[str, ...]:
    """Repeated numbers such as -7 or 999, where the other values could not reach them."""
    distinct = values.distinct
    if not _are_plain_numbers(values):
        return ()
    low, high = _run(distinct, LOW_CODE), _run(distinct[::-1], HIGH_CODE)
    rest = distinct[len(low) : len(distinct) - len(high)]
    if len(rest) < 2:
        return ()
    span, step = np.ptp(rest), np.median(np.diff(rest))
    # A small negative number is far enough where it leaves a hole below values that never are.
    is_apart = len(low) and rest[0] >= 0 and low[-1] < -1 and rest[0] - low[-1] > 3 * step
    low = low if is_apart else low[low < rest[0] - span]
    codes = np.r_[low, high[high > rest[-1] + span][::-1]]
    return tuple(map(spell, codes)) if np.isin(values.given, codes).sum() > 1 else ()


def _run(numbers: Floats, shape: re.Pattern[str]) -> Floats:
    """Those at the start that have this shape."""
    fits = [bool(shape.fullmatch(spell(number))) for number in numbers[:MOST_CODES]]
    return numbers[: [*fits, False].index(False)]


def _are_plain_numbers(values: Values) -> bool:
    return values.form is Form.NUMBER and not (values.notation and values.notation.is_compound)
