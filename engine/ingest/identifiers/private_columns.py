"""Which columns identify people or hold free text, each by its own name and values.

Where a column of labels is missed, pooling still hides every label that few patients hold. A number
that shows only by how it repeats is left to `patients`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.data.columns import Kind
from engine.ingest.identifiers import names
from engine.ingest.identifiers.coordinates import is_coordinate
from engine.ingest.identifiers.headers import Hint, hint, is_called_number, mentions
from engine.ingest.identifiers.names import share
from engine.ingest.identifiers.words import plain
from engine.ingest.readers.values import Form, Values

SAMPLED_LABELS = 300
MANY_VALUES = 20
FEWEST_GROUPS = 10
MOST_VISITS = 50

EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.\w")
CONTACT = re.compile(
    r"^(?=(\D*\d){9,15}\D*$)[+(]*\d[\d ()./-]+(x\d+)?$"  # telephone and insurance numbers
    r"|^[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}$|^[A-Z]\d[A-Z] ?\d[A-Z]\d$|^\d{4} ?[A-Z]{2}$"  # postcodes
    r"|^\d{4,5}-\d{3}$|^[A-Z]{1,2}-\d{4,5} [^\W\d]|^\d{5} [A-ZÀ-Þ][^\W\d]+$"
    r"|^https?://|^\d{1,3}(\.\d{1,3}){3}$"
    r"|^\d+\w?,? .*\b(Street|St|Road|Rd|Avenue|Ave|Lane|Drive|[Rr]ue|avenue|boulevard)\b"
    r"|(stra(ss|ß)e|str\.|weg|straat|laan) \d|^(Calle|Avenida|Rua|Via|Viale|Piazza) \D+\d"
)
POSITION = re.compile(
    r"^(?!\(.*\]$|\[.*\)$).*?"  # a band of a number is open at one end: (0.333, 0.665]
    r"(-?\d{1,3}\.\d{3,}°? ?[NS]?[,; ] ?-?\d{1,3}\.\d{3,}|\d° ?\d+['′].*[NSEW])"
)
NATIONAL_NUMBER = re.compile(
    r"[XYZ\d]\d{7}-?[A-Z]|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|[A-Z]\d{9}"
    r"|[A-Z]{2}( ?\d\d){3} ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d|\d{3}-\d\d-\d{4}|\d{3} \d{3} \d{4}"
)
POSTCODE = re.compile(r"\d{4,5}|\d{7,8}|\d{2}\.?\d{2,3}-\d{3}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}")


@dataclass(frozen=True)
class Private:
    """Why a column must not be modelled."""

    reason: str
    kind: Kind = Kind.IDENTIFIER
    names_patient: bool = False
    """Whether rows that share a value may be one patient's."""


RECORD_NUMBERS = Private("record numbers", names_patient=True)
NAMES = Private("people's names")
CONTACTS = Private("contact details")
COORDINATES = Private("coordinates")
FREE_TEXT = Private("free text", Kind.TEXT)


def find_private(values: Values, table: Sequence[Values]) -> Private | None:
    if not len(values.given):
        return None
    if values.form is not Form.DATE and is_coordinate(values, table):
        return COORDINATES
    named = hint(values.name)
    if (values.form is Form.DATE or not values.whole) and named is not Hint.PATIENT_NUMBER:
        return None
    some = _some(values)
    if found := _by_name(values, named, some) or _by_abbreviation(values, named, some):
        return found
    if values.form is Form.LABEL:
        return _in_labels(values, named, some)
    if named in (Hint.MEASUREMENT, Hint.CATEGORY) or values.distinct[0] < 0:
        return None
    if _are_record_numbers(values, table):
        return RECORD_NUMBERS
    # It may be a clinic's or an insurer's number, so it links no rows by its name alone.
    return Private(RECORD_NUMBERS.reason) if _is_issued(values, some) else None


def find_echoes(table: Sequence[Values], private: Sequence[Private | None]) -> dict[str, Private]:
    """Find other columns that repeat the names, or the one value, of a column set aside."""
    known = {
        key: Private(why.reason)
        for values, why in zip(table, private, strict=True)
        if why and (why.reason == NAMES.reason or len(values.distinct) == 1)
        for label in _some(values)
        if (key := _telling(label))
    }
    echoes = {}
    for values, why in zip(table, private, strict=True):
        if known and not why and (values.form is Form.LABEL or len(values.distinct) == 1):
            keys = list(map(_telling, _some(values)))
            if keys and share(keys, known.get) >= 0.5:
                echoes[values.name] = next(known[key] for key in keys if key in known)
    return echoes


def _some(values: Values) -> list[str]:
    return values.spelled(values.distinct[:: len(values.distinct) // SAMPLED_LABELS + 1])


def _telling(label: str) -> str:
    """A label's longest word, by which `Dr Ames` and `AMES, T` are one; nothing for an answer."""
    longest = max(plain(label), key=len, default="")
    is_telling = len(longest) > 3 if longest.isdecimal() else not names.is_answer(label)
    return longest if is_telling else ""


def _by_name(values: Values, named: Hint, some: list[str]) -> Private | None:
    distinct, given = len(values.distinct), len(values.given)
    are_labels = values.form is Form.LABEL
    are_codes = share(some, re.compile(r"\d{3}").search) > 0.5
    # "patient", "phone" or "surgeon" over yes and no asks a question; it names nobody.
    answers = distinct < MANY_VALUES and not are_codes and share(some, names.is_answer) >= 0.5
    few = given >= (5 if distinct <= 3 else 100) * distinct and distinct < FEWEST_GROUPS
    # "No. child" from 0 up is a count.
    few = few or (not are_labels and distinct < MANY_VALUES and values.distinct[0] == 0)
    if named is Hint.PATIENT_NUMBER and (are_codes or not few):
        return RECORD_NUMBERS
    if named in (Hint.PATIENT_NAME, Hint.PATIENT_NUMBER) and are_labels and not answers:
        is_name = named is Hint.PATIENT_NAME or distinct == 1
        return replace(NAMES, names_patient=True) if is_name else None
    if named is Hint.OTHER_NAME and not answers and (are_labels or values.distinct[0] > 999):
        return NAMES
    if named is Hint.CONTACT and not answers and (are_labels or are_codes):
        return CONTACTS
    lone = distinct == 1 and are_codes
    if named is Hint.NUMBER and (distinct > min(30, given / 5) or lone or _is_bare_id(values)):
        shared = mentions(values.name, "staff", "category") and not mentions(values.name, "thing")
        own = not shared and given <= MOST_VISITS * distinct
        return Private(RECORD_NUMBERS.reason, names_patient=own)
    if are_labels and distinct >= FEWEST_GROUPS and mentions(values.name, "relative"):
        return NAMES if len(plain(values.name)) == 1 and not answers else None
    return None


def _by_abbreviation(values: Values, named: Hint, some: list[str]) -> Private | None:
    """CP, CAP, DNI and NIR are also clinical findings, so the values must fit too."""
    if named is Hint.MEASUREMENT:
        return None
    if mentions(values.name, "short_postcode") and share(some, POSTCODE.fullmatch) >= 0.9:
        return CONTACTS
    if mentions(values.name, "long_number"):
        are_long = share(some, lambda label: sum(map(str.isdecimal, label)) >= 5) >= 0.8
        return RECORD_NUMBERS if are_long else None
    return None


def _is_issued(values: Values, some: list[str]) -> bool:
    """Whether a column called a number, of whatever, holds long ones of one length.

    A count such as `numero piastrine` is rounded or varies in length, and a list of codes is short.
    """
    lengths = {len(label) for label in some}
    return (
        is_called_number(values.name)
        and not 1 < len(values.distinct) <= MANY_VALUES
        and len(lengths) == 1
        and min(lengths) >= 6
        and bool((values.distinct % 100).any())
    )


def _is_bare_id(values: Values) -> bool:
    return values.name.lower() == "id" and len(values.distinct) > 3


def _in_labels(values: Values, named: Hint, some: list[str]) -> Private | None:
    distinct, given = len(values.distinct), len(values.given)
    words = sum(len(label.split()) for label in some) / len(some)
    alone = (np.bincount(values.given.astype(int)) == 1).sum() / given
    own = MANY_VALUES < distinct >= given / MOST_VISITS
    if _is_prose(named, words, distinct, alone):
        return FREE_TEXT
    if share(some, EMAIL.search) > 0.3:
        return replace(CONTACTS, names_patient=own)
    if share(some, NATIONAL_NUMBER.fullmatch) > 0.5 and named is not Hint.CATEGORY:
        return RECORD_NUMBERS
    if distinct > 8 and share(some, CONTACT.search) > 0.5:
        return CONTACTS
    if share(some, POSITION.search) > 0.5:
        return COORDINATES
    if names.are_signed(some):
        return replace(NAMES, names_patient=own)
    if named is Hint.CATEGORY and alone < 0.95:
        return None
    many = distinct > MANY_VALUES and given <= 10 * distinct
    if names.are_common_names(some) or (many and names.are_capitalised(some)):
        return replace(NAMES, names_patient=own and words >= 1.5)
    if alone > 0.8 and given >= 5:
        kind = Kind.TEXT if words >= 3 else Kind.IDENTIFIER
        return Private("a different value in nearly every row", kind)
    padded = all(re.fullmatch(r"\d{5,}", label) for label in some)
    return Private("long codes") if padded and distinct > MANY_VALUES else None


def _is_prose(named: Hint, words: float, distinct: int, alone: float) -> bool:
    """`alone` is the share of rows whose value no other row has: answers from a list repeat."""
    if named is Hint.NOTES:
        return words >= 2.5 or distinct > FEWEST_GROUPS or alone > 0.2
    if named is Hint.CATEGORY:
        return words >= 4 and alone > 0.5
    return (words >= 4 and alone > 0.1) or (words >= 8 and distinct > MANY_VALUES)


def _are_record_numbers(values: Values, table: Sequence[Values]) -> bool:
    """Numbers that were handed out, and not measured.

    Measurements that lie close together collide by chance, and they thin out toward their ends.
    """
    given, distinct = values.given, values.distinct
    if len(distinct) < 5:
        return False
    low, lower, middle, upper, high = np.quantile(distinct, [0, 0.25, 0.5, 0.75, 1])
    same_length = len(f"{low:.0f}") == len(f"{high:.0f}")
    if low >= 1e8 and (same_length or low >= 1e14):
        return True
    if len(distinct) < 0.9 * len(given):
        return False
    if len(given) < min(MANY_VALUES, 0.9 * len(values.numbers)):
        return False
    unique = len(distinct) == len(given)
    rising = bool((np.diff(given) > 0).all())
    even = upper - lower > 0.4 * (high - low)
    collisions = len(given) ** 2 / (4 * (upper - lower))
    first, nameless = values is table[0], values.name == "column1"
    counter = unique and (high - low == len(given) - 1 or (even and collisions > 10))
    drawn = even and same_length and low >= 1e5 and (low >= 1e6 or high > 8 * low)
    leading = first and middle >= 1e5 and (same_length or nameless)
    return counter or drawn or leading or (rising and (first or even))
