"""Dates that look like numbers: 20240131, 20240131140509, and a spreadsheet's day counts."""

from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.calendar import FIELD, by_pattern, seconds_of, with_century
from engine.data.notations.numbers import Number
from engine.data.notations.protocol import (
    DAY,
    FEW_VALUES,
    SAMPLE,
    Clues,
    Notation,
    Parsed,
    Reals,
    commonest,
    groups,
    integers,
    matches,
)

AS_DATES = "numbers were read as dates"
STAMP = (
    r"^(?P<date>\d{5,8})(?:(?P<mark>[T _]?)(?P<H>\d\d)(?P<M>\d\d)"
    r"(?:(?P<S>\d\d)(?P<fraction>\.\d+|\d{3}|\d{6})?)?(?P<zone>Z|[-+]\d{4})?)?(?:\.0)?$"
)
LAYOUTS = {
    "%Y%m%d": None, "%d%m%Y": "day-first", "%m%d%Y": "month-first",
    "%Y%m": None, "%y%m%d": None, "%d%m%y": "day-first", "%m%d%y": "month-first",
}  # fmt: skip
"""Each with the order that it stands for. Those of six digits need a column named as a date."""
EXCEL_DAYS_TO_1970 = 25_569


class DigitDate(Notation):
    holds_dates: ClassVar[bool] = True

    type: Literal["digits"] = "digits"
    pattern: str

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        if matches(texts[:SAMPLE], STAMP).mean() < 0.5:
            return None
        part = groups(texts, STAMP)
        looks = matches(part["date"], ".")
        width = pc.max(pc.utf8_length(part["date"])).as_py()
        # Saved as a number, 01022024 has lost its zero.
        dates = pc.utf8_lpad(part["date"], width, "0")
        clock = [integers(part[name]) for name in "HMS"]
        fitting = {}
        sure = 3 if len(texts) > FEW_VALUES else 1
        for layout in LAYOUTS if clues.is_date else list(LAYOUTS)[:sure]:
            if len(layout) + 2 * ("Y" in layout) == width:
                values = np.where(looks, _parse(dates, layout, clock, clues), np.nan)
                # Codes such as 99999999 are few, however many rows have them.
                if (np.isnan(values) & looks).sum() <= 0.02 * looks.sum() + (looks.sum() > 10):
                    fitting[layout] = values
        if not fitting:
            return None
        layout = min(fitting, key=lambda one: LAYOUTS[one] not in (None, clues.date_order))
        orders = {LAYOUTS[one] for one in fitting} - {None}
        is_open = LAYOUTS[layout] and len(orders) > 1 and not clues.date_order
        usual = {name: commonest(cells.filter(looks)) for name, cells in part.items()}
        time = usual["mark"] + "".join(f"%{name}" for name in "HMS" if usual[name])
        fraction = "".join("0" if sign.isdecimal() else sign for sign in usual["fraction"])
        notation = cls(pattern=layout + time + fraction + usual["zone"])
        doubt = int(looks.argmax()) if is_open else None
        return Parsed(notation, fitting[layout], looks, doubt=doubt, notes={AS_DATES: True})

    def spell(self, numbers: Reals) -> pa.Array:
        return by_pattern(numbers, self.pattern)


class DayCount(Notation):
    """Days since the end of 1899, as a spreadsheet shows a date that has lost its format."""

    holds_dates: ClassVar[bool] = True

    type: Literal["days"] = "days"
    number: Number = Number()

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        found = Number.read(texts, clues) if clues.is_date else None
        if found is None or not isinstance(found.notation, Number) or not found.fits.any():
            return None
        given = found.values[found.fits]
        if not (given.min() > 0 and given.max() < 60_000 and np.median(given) > 10_000):
            return None
        seconds = np.rint((found.values - EXCEL_DAYS_TO_1970) * DAY)
        return Parsed(cls(number=found.notation), seconds, notes={AS_DATES: True})

    def spell(self, numbers: Reals) -> pa.Array:
        return self.number.spell(np.round(numbers / DAY + EXCEL_DAYS_TO_1970, 6))


def _parse(dates: pa.Array, layout: str, clock: list[Reals], clues: Clues) -> Reals:
    sizes = (rf"(?P<{code[1]}>\d{{{4 if code == '%Y' else 2}}})" for code in FIELD.findall(layout))
    part = {name: integers(cells) for name, cells in groups(dates, "".join(sizes)).items()}
    year = part["Y"] if "Y" in part else with_century(part["y"], are_births=clues.is_birth)
    year = np.where((year >= 1900) & (year < 2100), year, np.nan)
    return seconds_of(year, part["m"], part.get("d", 1), *clock)
