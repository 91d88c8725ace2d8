"""How SPSS, Stata and SAS count time. A column's display format says which count it holds."""

import re
from dataclasses import dataclass

import numpy as np

from engine.data.notations.calendar import seconds_of
from engine.data.notations.protocol import DAY, Reals

SINCE_1960 = -3653 * DAY
SINCE_1582 = -141_428 * DAY


@dataclass(frozen=True)
class Ticks:
    """Steps of one length."""

    seconds: float
    epoch: int = 0
    """In seconds since 1970. A duration has none."""

    def parse(self, counts: Reals) -> Reals:
        return np.rint(counts * self.seconds + self.epoch)

    def count(self, seconds: Reals) -> Reals:
        return np.round((seconds - self.epoch) / self.seconds, 6)


@dataclass(frozen=True)
class Periods:
    """Stata's weeks, months, quarters and half-years since 1960. A year has just 52 weeks."""

    a_year: int

    def parse(self, counts: Reals) -> Reals:
        years, part = np.divmod(np.floor(counts), self.a_year)
        if self.a_year == 52:
            return seconds_of(1960 + years, np.ones(len(counts)), 1) + part * 7 * DAY
        return seconds_of(1960 + years, part * 12 / self.a_year + 1, 1)

    def count(self, seconds: Reals) -> Reals:
        when = np.nan_to_num(seconds).astype(np.int64).astype("datetime64[s]")
        years, months = np.divmod(when.astype("datetime64[M]").astype(float) + 120, 12)
        weeks = (when - when.astype("datetime64[Y]")).astype(float) // (7 * DAY)
        part = np.minimum(weeks, 51) if self.a_year == 52 else months * self.a_year // 12
        return np.where(np.isnan(seconds), np.nan, years * self.a_year + part)


TimeScale = Ticks | Periods

_SPSS = {
    r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)": Ticks(1, SINCE_1582),
    "[DM]?TIME": Ticks(1),
}
_SAS = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|[A-Z]{3}DFDT|(E|B|IS)8601(D[TNXZ]|LX)": Ticks(
        1, SINCE_1960
    ),
    r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]*|(E|B|IS)8601(T[MXZ]|LZ)": Ticks(1),
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH"
    r"|MONYY|QTRR?|(YY)?WEEK[UVW]|WEEKDA(TE|TX|Y)|WORDDAT[EX]|YEAR|YYMON|(E|B|IS)8601DA|MINGUO"
    r"|NENGO|H(EB)?DATE|PDJUL[GI]|NLDATE[A-Z]*|[A-Z]{3}DF[A-Z]{2,3}": Ticks(DAY, SINCE_1960),
}
_STATA = {
    # A clock that shows no date is a time of day.
    r"%-?t[cC]([Hh]{1,2}|MM|SS|mm|ss|[ap]\.?m|[AP]\.?M|[:._!s])+": Ticks(0.001),
    r"%-?t[cC].*": Ticks(0.001, SINCE_1960),
    r"%-?t?d.*": Ticks(DAY, SINCE_1960),
    **{f"%-?t{unit}.*": Periods(count) for unit, count in zip("wmqh", (52, 12, 4, 2), strict=True)},
}
SCALES: dict[str, dict] = {"sav": _SPSS, "por": _SPSS, "dta": _STATA, "xpt": _SAS, "sas7bdat": _SAS}


def time_scale(format: str, display: str) -> TimeScale | None:
    """Find what a column with this display format counts, in a file of this format."""
    name = display if format == "dta" else re.sub(r"[\d.]*$", "", display.upper())
    return next((s for shape, s in SCALES[format].items() if re.fullmatch(shape, name)), None)


def is_duration(scale: TimeScale | None) -> bool:
    return isinstance(scale, Ticks) and not scale.epoch
