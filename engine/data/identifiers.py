"""Which columns identify people or hold free text, and which rows belong to one patient.

Where a column of labels is missed, pooling still hides every label that few patients hold.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import Kind
from engine.data.headers import Hint, hint
from engine.data.numeric import Floats, Integers
from engine.data.reading.spelling import matches
from engine.data.reading.values import Form, Values

SAMPLE = 300
MANY_VALUES = 20
FEWEST_GROUPS = 10
MOST_VISITS = 50
ROWS_TO_COMPARE = 20_000

EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.\w")
CONTACT = re.compile(
    r"^(?=(\D*\d){9,15}\D*$)[+(]*\d[\d ()./-]+(x\d+)?$"  # telephone and insurance numbers
    r"|^[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$|^[A-Z]\d[A-Z] \d[A-Z]\d$|^\d{4} [A-Z]{2}$"  # postcodes
    r"|^https?://|^\d{1,3}(\.\d{1,3}){3}$"
    r"|^\d+\w?,? .*\b(Street|St|Road|Rd|Avenue|Ave|Lane|Drive)\b|(stra(ss|ß)e|str\.|weg) \d"
)
SHARED = re.compile(r"(?i)site|cent|clinic|ward|type|doctor|provider|hospital.?id")
TITLED = re.compile(r"(Dr|Mr|Mrs|Ms|Miss|Prof|Herr|Frau|Mme)\.? [^\W\d]")
GIVEN_NAMES = frozenset(
    """ahmed alan alice ali amy ana andrea andrew ann anna anne anthony barbara ben bob brian carlos
    carol charles chris christopher clara daniel david elena elizabeth emily emma eva fatima george
    giulia grace hannah hans helen ivan jack james jane jean jennifer jessica john jose josé
    joseph juan julia karen kevin laura lena liam linda lisa luca lucas luis marco margaret maria
    marie mark martin mary matthew mia michael mohammed muhammad nancy noah oliver olivia omar
    patricia paul peter pierre priya richard robert sandra sara sarah sofia sophie stefan steven
    susan thomas tom wei william yuki""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Private:
    """Why a column must not be modelled."""

    reason: str
    kind: Kind = Kind.IDENTIFIER
    names_patient: bool = False
    """Whether rows that share a value are one patient's."""


RECORD_NUMBERS = Private("record numbers", names_patient=True)
NAMES = Private("people's names", names_patient=True)
CONTACTS = Private("contact details")
FREE_TEXT = Private("free text", Kind.TEXT)


def find_private(values: Values, table: Sequence[Values]) -> Private | None:
    distinct, given = len(values.distinct), len(values.given)
    named = hint(values.name)
    measured = values.form is Form.DATE or not values.whole
    if not given or (measured and named is not Hint.PATIENT_NUMBER):
        return None
    if found := _by_name(values, named, distinct, given):
        return found
    if values.form is Form.LABEL:
        return _in_labels(values, named, table)
    if named in (Hint.MEASUREMENT, Hint.CATEGORY) or values.distinct[0] < 0:
        return None
    return RECORD_NUMBERS if _are_record_numbers(values, table) else None


def find_patients(identifiers: Sequence[Values], rows: int) -> tuple[Integers, str] | None:
    """A number for each row's patient, and the column that tells, if any patient has two rows."""
    numbers = [values for values in identifiers if hint(values.name) is Hint.PATIENT_NUMBER]
    names = [values for values in identifiers if hint(values.name) is Hint.PATIENT_NAME]
    # A patient number has the last word. Parts of a name tell people apart only together.
    candidates = [[values] for values in numbers or identifiers if values not in names]
    for parts in candidates + ([names] if names and not numbers else []):
        if len(parts[0].distinct) == rows:
            continue
        keys = pd.DataFrame({index: values.numbers for index, values in enumerate(parts)})
        groups = keys.groupby(list(keys), sort=False).ngroup().to_numpy(float)
        patients, _ = pd.factorize(np.where(groups >= 0, groups, -1.0 - np.arange(rows)))
        if (2 if numbers else FEWEST_GROUPS) <= patients.max() + 1 < rows:
            return patients, " and ".join(values.name for values in parts)
    return None


def _by_name(values: Values, named: Hint, distinct: int, given: int) -> Private | None:
    # "patient" or "phone" over a few common values asks a question; it names nobody.
    answers = given >= (5 if distinct <= 3 else 100) * distinct and distinct < FEWEST_GROUPS
    if named is Hint.PATIENT_NUMBER and not answers:
        return RECORD_NUMBERS
    if named is Hint.PATIENT_NAME and values.form is Form.LABEL:
        return NAMES
    if named is Hint.CONTACT and not answers and (values.labels or values.distinct[-1] > 999):
        return CONTACTS
    if named is Hint.NUMBER and (distinct > 30 or distinct > given / 5 or _is_bare_id(values)):
        own = not SHARED.search(values.name) and given <= MOST_VISITS * distinct
        return Private(RECORD_NUMBERS.reason, names_patient=own)
    return None


def _is_bare_id(values: Values) -> bool:
    return values.name.lower() == "id" and len(values.distinct) > 3


def _in_labels(values: Values, named: Hint, table: Sequence[Values]) -> Private | None:
    distinct, given = len(values.distinct), len(values.given)
    some = values.spelled(values.distinct[:: distinct // SAMPLE + 1])
    words = sum(len(label.split()) for label in some) / len(some)
    counts = np.bincount(values.given.astype(int))
    alone = (counts == 1).sum() / given
    if _is_prose(named, words, distinct, alone):
        return FREE_TEXT
    if np.mean([bool(EMAIL.search(label)) for label in some]) > 0.3:
        return Private(CONTACTS.reason, names_patient=given <= MOST_VISITS * distinct)
    if distinct > 8 and np.mean([bool(CONTACT.search(label)) for label in some]) > 0.5:
        return CONTACTS
    if np.mean([bool(TITLED.match(label)) for label in some]) > 0.5:
        return Private(NAMES.reason, names_patient=distinct > MANY_VALUES)
    if named is Hint.CATEGORY and alone < 0.95:
        return None
    if _are_names(some, many=distinct > MANY_VALUES and given <= 10 * distinct):
        return Private(NAMES.reason, names_patient=words >= 1.5 and given <= MOST_VISITS * distinct)
    if alone > 0.8 and given >= 5:
        kind = Kind.TEXT if words >= 3 else Kind.IDENTIFIER
        return Private("a different value in nearly every row", kind)
    padded = all(re.fullmatch(r"\d{5,}", label) for label in some)
    if distinct > MANY_VALUES and _marks_patients(values, table):
        return RECORD_NUMBERS
    return Private("long codes") if padded and distinct > MANY_VALUES else None


def _is_prose(named: Hint, words: float, distinct: int, alone: float) -> bool:
    """`alone` is the share of rows whose value no other row has: answers from a list repeat."""
    if named is Hint.NOTES:
        return words >= 2.5 or distinct > FEWEST_GROUPS or alone > 0.2
    if named is Hint.CATEGORY:
        return words >= 4 and alone > 0.5
    return (words >= 4 and alone > 0.1) or (words >= 8 and distinct > MANY_VALUES)


def _are_names(labels: list[str], *, many: bool) -> bool:
    split = [re.findall(r"[^\s,]+", label) for label in labels if not re.search(r"\d", label)]
    # A single word in capitals, such as ANA or AMY, is more likely a laboratory test.
    namelike = (words for words in split if 2 <= len(words) <= 4 or "".join(words).istitle())
    known = sum(not GIVEN_NAMES.isdisjoint(map(str.lower, words)) for words in namelike)
    capitalised = sum(2 <= len(words) <= 3 and " ".join(words).istitle() for words in split)
    return known >= max(2, 0.25 * len(labels)) or (many and capitalised >= 0.8 * len(labels))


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
        in_blocks = _runs(given) == len(distinct)
        numbered = in_blocks and high - low < 1.2 * len(distinct) and low % 100 <= 1
        suspect = len(distinct) > MANY_VALUES and (numbered or (same_length and low >= 1e4))
        return suspect and _marks_patients(values, table)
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


def _marks_patients(values: Values, table: Sequence[Values]) -> bool:
    """Whether rows that share a value agree, as visits do, in a column such as sex."""
    if len(values.given) > MOST_VISITS * len(values.distinct):
        return False
    order = np.argsort(values.numbers, kind="stable")[:ROWS_TO_COMPARE]
    same = np.flatnonzero(np.diff(values.numbers[order]) == 0)
    if len(same) < MANY_VALUES:
        return False
    coded = values.labels is not None and matches(values.labels, r"\d").all()
    if coded and _runs(values.given) == len(values.distinct):
        return True
    groups = len(np.unique(values.numbers[order]))
    return any(_agrees(other.numbers[order], same, groups) for other in table)


def _agrees(numbers: Floats, same: Integers, groups: int) -> bool:
    """Whether a column, in the order of the groups, changes only between them, up and down.

    One that only rises or falls is derived from the groups' values, as an age band is from age.
    """
    steps = np.diff(numbers)
    within, changes = (steps[same] != 0).sum(), min((steps > 0).sum(), (steps < 0).sum())
    return changes > groups / 8 and within <= 0.02 * min(len(same), 4 * changes)


def _runs(numbers: Floats) -> int:
    return int(np.count_nonzero(np.diff(numbers))) + 1
