"""The table of one row a patient that a generator learns from."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.courses import Courses
from engine.data.encoder import Encoded, Field
from engine.data.filling import fill_gaps
from engine.data.numeric import Floats, round_to
from engine.generators.patients.series import Series

MOST_INDICATORS = 12
COUNT, FIRST, SPAN = -3, -2, -1
"""Stand beside the series' indexes, for a patient's visits, first time and length of follow-up."""


@dataclass(frozen=True, eq=False)
class Summary:
    drawn: list[int]
    """The series that the generator's fields stand for."""
    constants: dict[int, float]
    """Those in which all patients agree."""
    twins: dict[int, int]
    """The numbers that equal an earlier one, as a first visit's date can equal enrolment."""
    levels: dict[int, Floats]
    """Of each category, the levels that patients have. The generator counts them from 0."""
    lowest: Floats
    highest: Floats

    @classmethod
    def fit(
        cls,
        table: Encoded,
        series: list[Series],
        own: dict[int, Floats],
        fields: dict[int, Field],
        courses: Courses,
        time: Field,
    ) -> tuple["Summary", Encoded]:
        """Give the summary and the generator's table, from each patient's values by series."""
        whole = {
            one.source: index
            for index, one in enumerate(series)
            if index in own and one.means is None and fields[index] == one.field
        }
        baseline = [index for index in own if fields[index].name or fields[index].is_category]
        order = [*baseline, FIRST, SPAN, COUNT, *(i for i in own if i not in baseline)]
        spans = round_to(courses.spans, time.decimals)
        own = own | {
            COUNT: courses.counts.astype(float),
            FIRST: courses.times[courses.firsts],
            SPAN: spans,
        }
        fields = fields | {COUNT: Field(""), FIRST: time, SPAN: time}
        values = fill_gaps(np.column_stack([own[index] for index in order]), [False] * len(order))
        varies = np.ptp(values, axis=0) > 0
        constants = {order[at]: values[0, at] for at in np.flatnonzero(~varies)}
        numbers = [at for at, index in enumerate(order) if index >= 0 and not fields[index].labels]
        twins = {}
        for earlier, at in combinations(numbers, 2):
            if varies[earlier] and np.allclose(values[:, earlier], values[:, at], rtol=0):
                twins[order[at]], varies[at] = order[earlier], False
        # A generator needs a field, even where all patients are alike.
        varies[0] |= not varies.any()
        drawn, values = [order[at] for at in np.flatnonzero(varies)], values[:, varies]
        levels = {}
        for at, index in enumerate(drawn):
            if fields[index].is_category:
                levels[index], values[:, at] = np.unique(values[:, at], return_inverse=True)
                fields[index] = _narrowed(fields[index], levels[index].astype(int).tolist())
        values.flags.writeable = False
        places = {source: drawn.index(index) for source, index in whole.items() if index in drawn}
        named = tuple(replace(fields[index], name=f"c{at}") for at, index in enumerate(drawn))
        summary = cls(drawn, constants, twins, levels, values.min(axis=0), values.max(axis=0))
        found = (
            levels.get(whole[table.target], np.empty(0)) if table.target in whole else np.empty(0)
        )
        seen = found.tolist()
        rows = Encoded(
            values, named, positive=seen.index(table.positive) if table.positive in seen else None
        )
        return summary, _with_roles(rows, table, places)

    def read(self, rows: Floats) -> tuple[dict[int, Floats], list[Floats]]:
        """Give a sample's values by series, then its counts, first times and spans."""
        own = dict(zip(self.drawn, rows.clip(self.lowest, self.highest).T, strict=True))
        own |= {index: seen[np.rint(own[index]).astype(int)] for index, seen in self.levels.items()}
        own |= {index: np.full(len(rows), value) for index, value in self.constants.items()}
        own |= {index: own[earlier] for index, earlier in self.twins.items()}
        return own, [own.pop(index) for index in (COUNT, FIRST, SPAN)]


def _narrowed(field: Field, seen: list[int]) -> Field:
    gap_code = seen.index(field.gap_code) if field.gap_code in seen else None
    return replace(field, labels=tuple(field.labels[code] for code in seen), gap_code=gap_code)


def _with_roles(rows: Encoded, table: Encoded, places: dict[int, int]) -> Encoded:
    """Keep the outcome and the analysis, as far as they are baseline values."""
    at: dict[int | None, int] = dict(places.items())
    if table.target not in at:
        return rows
    return replace(
        rows,
        target=at[table.target],
        time=None if rows.positive is None else at.get(table.time),
        exposure=at.get(table.exposure),
        adjust=tuple(at[index] for index in table.adjust if index in at),
    )


@dataclass(frozen=True, eq=False)
class Traits:
    """Patients' baseline values as predictors of their slopes."""

    terms: list[tuple[int, float | None]]
    """A series, and for a nominal one the level that is marked."""
    centre: Floats
    spread: Floats
    exposed: list[int]

    @classmethod
    def fit(cls, own: dict[int, Floats], fields: dict[int, Field], exposure: list[int]) -> "Traits":
        terms: list[tuple[int, float | None]] = []
        for index, values in own.items():
            if fields[index].is_category and not fields[index].ordered:
                levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
                order = np.argsort(-counts, kind="stable")[1:MOST_INDICATORS]
                terms += [(index, levels[at]) for at in order if counts[at] >= FEWEST_PATIENTS]
            elif len(np.unique(values[~np.isnan(values)])) > 1:
                terms.append((index, None))
        matrix = _stacked(own, terms, 1)
        exposed = [at for at, (index, _) in enumerate(terms) if index in exposure]
        return cls(terms, np.nanmean(matrix, axis=0), np.nanstd(matrix, axis=0), exposed)

    def of(self, own: dict[int, Floats], patients: int) -> tuple[Floats, Floats]:
        """Give all the traits in standard units, and those of the exposure."""
        traits = np.nan_to_num((_stacked(own, self.terms, patients) - self.centre) / self.spread)
        return traits, traits[:, self.exposed]


def _stacked(own: dict[int, Floats], terms: list[tuple[int, float | None]], rows: int) -> Floats:
    columns = [own[index] if level is None else own[index] == level for index, level in terms]
    return np.array(columns, float).T if columns else np.empty((rows, 0))
