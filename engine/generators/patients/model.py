"""Whole patients: any generator draws a row for each, and their visits are filled in from it.

A patient's row holds their baseline values, how many visits they have over what time, and their
level in each series that moves. So the generator decides who the patients are, and never sees a
course.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.data.courses import Bound, Courses, find_bounds
from engine.data.encoder import Encoded, Field
from engine.data.numeric import Floats, Integers
from engine.generators.matched.caution import Exposure
from engine.generators.matched.margins import Blur
from engine.generators.patients.measure import Measure, Setting
from engine.generators.patients.periods import Periods, is_steady, scores_within
from engine.generators.patients.roles import Settled, Time, find_role
from engine.generators.patients.schedule import Schedule
from engine.generators.patients.series import Series, join, split
from engine.generators.patients.summary import Summary, Traits
from engine.generators.patients.wander import Wander, root_of, shared_changes
from engine.generators.protocol import Model, Training, Value
from engine.keys import derive_seed

# Visits are drawn in blocks, which keeps memory flat and time linear.
LARGEST_BLOCK = 20_000
# Ranks mean little among fewer patients, so a smaller sample is cut from this many.
FEWEST_IN_A_BLOCK = 100
FEWEST_KNOTS = 12
SPARE = 1.02
"""Patients drawn for each that is needed, as some lose visits to their end of follow-up."""
TRIALS = 2
MOST_BOOST = 3.0

Fit = Callable[[Encoded, Training], Model]
Knobs = dict[int, Floats]


@dataclass(frozen=True, eq=False)
class WholePatients:
    """A model whose samples have one more column, the last: each row's patient, from 0."""

    generator: Model
    series: list[Series]
    roles: Mapping[int, Settled]
    measures: Mapping[int, Measure]
    summary: Summary
    traits: Traits
    schedule: Schedule
    bounds: list[Bound]
    wander: Wander
    origin: float | None
    root: Floats
    real_counts: Integers

    @property
    def facts(self) -> Mapping[str, Value]:
        return self.generator.facts

    def sample(self, rows: int, seed: int) -> Floats:
        """Draw exactly `rows` visits, in order. The last patient's may be cut short."""
        smallest = min(self.real_counts[:FEWEST_IN_A_BLOCK].sum(), LARGEST_BLOCK)
        largest = max(LARGEST_BLOCK, FEWEST_IN_A_BLOCK * self.real_counts.mean())
        sample = np.empty((max(rows, smallest), self.series[-1].source + 2), order="F")
        knobs: Knobs = {}
        patients = 0
        for number, block in enumerate(np.array_split(sample, -(-len(sample) // largest))):
            columns, setting = self.draw(len(block), derive_seed(seed, number), knobs)
            block[:, :-1] = join(self.series, columns)
            block[:, -1] = setting.courses.owners + patients
            patients += len(setting.courses.counts)
        return sample[:rows]

    def draw(self, rows: int, seed: int, knobs: Knobs) -> tuple[list[Floats], Setting]:
        """Draw each series' values. A series without `knobs` is tuned, and they are kept there."""
        rng = np.random.default_rng(seed)
        own, courses = self._patients(rows, rng)
        for bound in self.bounds:
            own[bound.column] = bound.kept(own[bound.column], courses)
        traits = self.traits.of(own, len(courses.counts))
        setting = Setting(courses, self.schedule.axis(courses), *traits, self.wander, self.origin)
        parts = list(self.wander.parts(courses, self.root, rng))
        places = {index: place for place, index in enumerate(self.measures)}
        columns: list[Floats] = []
        for index, one in enumerate(self.series):
            absent = one.absent(columns, rows)
            if measure := self.measures.get(index):
                wander = [part[:, places[index]] for part in parts]
                make = measure.maker(own[index], wander, ~absent, setting)
                if index not in knobs:
                    knobs[index] = measure.tune(make, setting)
                values = make(knobs[index])
            else:
                values = self.roles[index].values(own.get(index, np.empty(0)), courses, columns)
            columns.append(np.where(absent, np.nan, values))
        return columns, setting

    def _patients(self, rows: int, rng: np.random.Generator) -> tuple[dict[int, Floats], Courses]:
        """Patients with `rows` visits in all: their values by series, and their courses."""
        wanted = int(np.ceil(SPARE * rows / self.real_counts.mean()))
        while True:
            drawn = self.generator.sample(wanted, int(rng.integers(2**31)))
            own, (counts, first, spans) = self.summary.read(drawn[rng.permutation(wanted)])
            first, ends = self._limits(own, first)
            courses = self.schedule.draw(self._as_real(counts, spans), first, spans, ends, rng)
            if len(courses.owners) >= rows:
                break
            wanted = int(SPARE * wanted * rows / len(courses.owners)) + 1
        courses = Courses(courses.owners[:rows], courses.times[:rows])
        return {index: values[: len(courses.counts)] for index, values in own.items()}, courses

    def _as_real(self, counts: Floats, spans: Floats) -> Integers:
        """Deal out the real numbers of visits by rank, since a generator may blur their shares."""
        shares = (np.lexsort((spans, counts)).argsort() + 0.5) / len(counts)
        return np.sort(self.real_counts)[(shares * len(self.real_counts)).astype(int)]

    def _limits(self, own: dict[int, Floats], first: Floats) -> tuple[Floats, Floats]:
        """Each patient's first visit, and the latest time for their last."""
        ends = np.full(len(first), np.inf)
        for bound in sorted(self.bounds, key=lambda one: one.is_end):
            unless = self.series[bound.column].unless
            is_gap = own[unless] > 0.5 if unless in own and unless in self.roles else False
            values = np.where(is_gap, np.nan, own[bound.column])
            if not bound.is_end:
                first = np.fmax(first, values)
            elif not bound.is_met:
                ends = np.fmin(ends, values + first * bound.from_start)
        return first, ends


def fit_patients(fit: Fit, table: Encoded, training: Training) -> WholePatients:
    """Fit a generator on a row for each patient, and a model of the visits on top of it."""
    visit = table.visit
    owners = np.arange(len(table.values)) if table.patients is None else table.patients
    order, courses = Courses.sorting(owners, _times(table, visit))
    series, columns = split(table.values[order], table.fields, courses)
    roles = _roles(series, columns, courses, visit)
    own = {i: role.own(columns[i], courses) for i, role in roles.items() if role.field}
    fields = {index: role.field for index, role in roles.items() if role.field}
    numbers = [i for i in own if type(roles[i]) is Settled and not fields[i].is_category]
    bounds = [] if visit is None else find_bounds(courses, {i: own[i] for i in numbers})

    time = Field("") if visit is None else Field("", decimals=table.fields[visit].decimals)
    schedule = Schedule.fit(courses, time.decimals)
    wander = Wander(
        float(np.median(courses.spans[courses.spans > 0])) if courses.spans.any() else 1
    )
    traits = Traits.fit(own, fields, [i for i in own if series[i].source == table.exposure])
    origin = None if table.is_dated else float(courses.times[courses.firsts].mean())
    real_traits = traits.of(own, len(courses.counts))
    setting = Setting(courses, schedule.axis(courses), *real_traits, wander, origin)

    rng, knots = np.random.default_rng(training.seed), Exposure.of(table).blur.knots
    blur, measures, residuals = Blur(knots and max(knots, FEWEST_KNOTS)), {}, []
    for index in (index for index in range(len(series)) if index not in roles):
        values, field = columns[index], series[index].field
        is_whole = schedule.slots is None and is_steady(values, courses)
        periods = Periods.fit(
            values, setting.axis * (not is_whole), courses.owners, field, blur, rng
        )
        measures[index], own[index], rest = Measure.fit(values, periods, setting)
        fields[index] = Field("", decimals=None)
        residuals.append(rest)

    summary, rows = Summary.fit(table, series, own, fields, courses, time)
    model = WholePatients(
        *(fit(rows, training), series, roles, measures, summary, traits, schedule, bounds, wander),
        origin=origin,
        root=np.eye(len(measures)),
        real_counts=courses.counts,
    )
    if len(measures) < 2:
        return model
    start = shared_changes(np.column_stack(residuals), courses)
    return _moving_together(model, start, _changes(model, columns, setting), training.seed)


def _times(table: Encoded, visit: int | None) -> Floats | None:
    if visit is None:
        return None
    field, times = table.fields[visit], table.values[:, visit]
    gaps = times == field.gap_code if field.gap_flag is None else table.values[:, field.gap_flag]
    return np.where(gaps, np.nan, times)


def _roles(
    series: list[Series], columns: list[Floats], courses: Courses, visit: int | None
) -> dict[int, Settled]:
    roles: dict[int, Settled] = {}
    labelled: list[int] = []
    for index, (one, values) in enumerate(zip(series, columns, strict=True)):
        if one.source == visit and one.means is None:
            roles[index] = Time(None)
        elif role := find_role(values, one.field, courses, columns, labelled):
            roles[index] = role
        elif one.field.is_category:
            labelled.append(index)
    return roles


def _changes(model: WholePatients, columns: list[Floats], setting: Setting) -> Floats:
    scores = [
        scores_within(columns[i], measure.periods.members(setting.axis, ~np.isnan(columns[i])))
        for i, measure in model.measures.items()
    ]
    return shared_changes(np.column_stack(scores), setting.courses)


def _moving_together(model: WholePatients, start: Floats, aim: Floats, seed: int) -> WholePatients:
    """Cutting scores into levels weakens their correlations, so trial draws set them higher."""
    rows = int(np.clip(3 * model.real_counts.sum(), 1, LARGEST_BLOCK))
    untuned = {index: one.untuned for index, one in model.measures.items()}
    for trial in range(TRIALS):
        model = replace(model, root=root_of(start))
        found = _changes(model, *model.draw(rows, derive_seed(seed, "trial", trial), untuned))
        boost = np.divide(aim, found, out=np.ones_like(aim), where=aim * found > 0)
        start = (start * boost.clip(1 / MOST_BOOST, MOST_BOOST)).clip(-1, 1)
    return replace(model, root=root_of(start))
