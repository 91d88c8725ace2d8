"""The columns that describe a person, and not a visit: birth date, sex, age and height."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd

from engine.data.numeric import SECONDS_A_DAY
from engine.ingest.identifiers.headers import is_only, mentions
from engine.ingest.identifiers.words import plain, words
from engine.ingest.readers.values import Form, Values

YEAR = 365.25 * SECONDS_A_DAY
ROWS_TO_COMPARE = 5_000


class Trait(Enum):
    BIRTH = auto()
    SEX = auto()
    AGE = auto()
    """Also a year of birth."""
    HEIGHT = auto()


def find_traits(table: Sequence[Values]) -> dict[str, Trait]:
    """Find traits by the columns' names, and a sex or a date of birth also by its values."""
    traits = {values.name: trait for values in table if (trait := _trait(values))}
    dates = [v for v in table if v.form is Form.DATE and len(v.distinct) > 2]
    if dates and Trait.BIRTH not in traits.values():
        earliest = min(dates, key=lambda values: np.median(values.given))
        if _are_births(earliest, [v for v in table if traits.get(v.name) is Trait.AGE]):
            traits[earliest.name] = Trait.BIRTH
    return traits


def _trait(values: Values) -> Trait | None:
    name, distinct = values.name, values.distinct
    if not len(distinct):
        return None
    if values.form is Form.DATE:
        return Trait.BIRTH if mentions(name, "birth") else None
    if mentions(name, "staff", "relative"):
        return None
    if 2 <= len(distinct) <= 4:
        sexes = {" ".join(plain(label)) for label in values.spelled(distinct)} & words("sexes")
        # H and M are also high and medium, so there a third label tells against a sex.
        is_spelled = len(sexes) >= 2 and (len(distinct) == 2 or sexes != {"h", "m"})
        is_bare = is_only(name, "sex", "person", "birth", "number", "filler")
        is_named = is_bare and mentions(name, "sex")
        return Trait.SEX if is_spelled or is_named else None
    if values.form is not Form.NUMBER:
        return None
    if mentions(name, "age") or (
        mentions(name, "birth") and 1880 < distinct[0] < distinct[-1] < 2200
    ):
        return Trait.AGE
    return Trait.HEIGHT if mentions(name, "height") else None


def _are_births(dates: Values, ages: Sequence[Values]) -> bool:
    """Whether the dates fall as an age rises, or are spread over a lifetime long ago."""
    step = len(dates.numbers) // ROWS_TO_COMPARE + 1
    days = pd.Series(dates.numbers[::step])
    if any(days.corr(pd.Series(age.numbers[::step])) < -0.9 for age in ages):
        return True
    early, late = 1970 + np.quantile(dates.given, [0.1, 0.9]) / YEAR
    return bool(early < 1985 and late - early > 15) and not mentions(dates.name, "event")
