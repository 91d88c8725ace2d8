"""A series that moves: the patient's level, plus a slope that their traits predict, plus wander.

All three are normal scores within a period. A draw is then tuned until a few figures of its
courses are the real ones, and no real patient's course enters it in any other way.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.data.courses import Courses, log_offset, on_scale
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.data.random_lines import RandomLines, Sums
from engine.generators.patients.periods import Periods, scores_within
from engine.generators.patients.wander import Wander

CLEAR_ERRORS = 3.0
MOST_TERMS = 6
PERSISTENCE_UNIT, SPREAD_UNIT, SLOPE_UNIT = 0.015, 0.03, 0.25
"""Misses that count alike: in a correlation, in a logarithm, and in standard errors."""
ROUNDS, NUDGE, LONGEST_STEP = 5, 0.15, 0.7
CLOSE_ENOUGH, LEAST_GAIN = 0.8, 0.05
STIFFNESS = (0.7, 0.7, 0.7, 1.5, 5.0, 1.0)
"""What it costs to turn each knob: the sizes of the noise, the drifts and the own slope; the slope
that goes with a level; a lift of the distributions along time; then shifts of the slope."""
FEWEST_CHANGES = 30
"""That all go one way, before a series is taken never to turn back."""


@dataclass(frozen=True, eq=False)
class Setting:
    """The patients whose visits are being filled in, real or drawn."""

    courses: Courses
    axis: Floats
    traits: Floats
    """Patients by their baseline values, standardised."""
    arms: Floats
    """The columns of `traits` that the user's exposure has."""
    wander: Wander
    origin: float | None
    """The time from which a mixed model counts; None for each patient's first visit."""

    @property
    def clock(self) -> Floats:
        return self.courses.elapsed / self.wander.span

    @property
    def is_last(self) -> Floats:
        return (np.diff(self.courses.owners, append=-1) != 0).astype(float)

    def sums(self, values: Floats) -> Sums:
        courses = self.courses
        times = courses.elapsed if self.origin is None else courses.times - self.origin
        return Sums.of(values, times / self.wander.span, courses, self.arms)

    def terms(self, levels: Floats) -> tuple[Floats, int]:
        """Give what may predict a patient's slope, and how many of the first always do."""
        # Those who leave early tend to be those who change fast.
        stay = np.log(self.courses.spans / self.wander.span + 0.1)
        kept = np.column_stack([np.ones(len(levels)), stay, levels, self.arms])
        return np.column_stack([kept, stay * levels, self.traits]), kept.shape[1]


@dataclass(frozen=True, eq=False)
class Figures:
    """What is kept of a series' courses: persistence, spreads, and the slope by the exposure."""

    offset: float | None
    real: RandomLines
    spread_unit: float

    @classmethod
    def fit(cls, values: Floats, setting: Setting) -> "Figures":
        offset = log_offset(values)
        # The spreads of a yes or no say little that its share and its persistence do not.
        unit = SPREAD_UNIT if len(np.unique(values[~np.isnan(values)])) > 2 else np.inf
        return cls(offset, RandomLines.fit(setting.sums(on_scale(values, offset))), unit)

    def of(self, values: Floats, setting: Setting) -> Floats:
        """Give each in its unit. Where they equal the real ones, so does a mixed model's fit."""
        found = self.real.step(setting.sums(on_scale(values, self.offset)))
        with np.errstate(divide="ignore", invalid="ignore"):
            figures = np.r_[
                setting.courses.persistence(values) / PERSISTENCE_UNIT,
                np.r_[np.log(found.spreads), found.fanning] / self.spread_unit,
                found.slopes / (SLOPE_UNIT * self.real.errors),
            ]
        return np.where(np.isfinite(figures), figures, np.nan)


@dataclass(frozen=True, eq=False)
class Measure:
    periods: Periods
    coefficients: Floats
    """Of the slope, on `Setting.terms`."""
    climb: float
    """Of the scores along the time within a period."""
    parting: float
    """By how much the scores stand out at a patient's last visit."""
    sizes: Floats
    """Of the parts of the wander."""
    direction: int
    """1 if it never falls within a patient, -1 if it never rises, else 0."""
    figures: Figures
    aims: Floats

    @classmethod
    def fit(
        cls, values: Floats, periods: Periods, setting: Setting
    ) -> tuple["Measure", Floats, Floats]:
        """Give the model, each patient's level (NaN without a value), and the rows' residuals."""
        courses, known = setting.courses, ~np.isnan(values)
        members = periods.members(setting.axis, known)
        scores, within = scores_within(values, members), _within(setting, members)
        climb = float(np.nansum(scores * within) / (np.nansum(within**2) or 1))
        scores = scores - climb * within
        levels = courses.mean(scores)
        parting = _parting(scores, setting)
        scores = scores - parting * courses.centred(np.where(known, setting.is_last, np.nan))
        lines = courses.lines(scores)
        terms, kept = setting.terms(np.nan_to_num(levels))
        slopes = lines.slopes * setting.wander.span
        coefficients = _sparse_fit(terms, kept, slopes, lines.weights())
        residuals = scores - (terms @ coefficients)[courses.owners] * setting.clock
        figures = Figures.fit(values, setting)
        sizes, aims = setting.wander.sizes(residuals, courses), figures.of(values, setting)
        direction = _direction(values, courses)
        model = cls(periods, coefficients, climb, parting, sizes, direction, figures, aims)
        return model, levels, residuals

    def maker(
        self, levels: Floats, parts: list[Floats], known: Booleans, setting: Setting
    ) -> Callable[[Floats], Floats]:
        """Give the values as a function of the knobs, which `STIFFNESS` lists."""
        courses, members = setting.courses, self.periods.members(setting.axis, known)

        def centred(values: Floats) -> Floats:
            return courses.centred(np.where(known, values, np.nan))

        clock, slopes = centred(setting.clock), setting.terms(levels)[0] @ self.coefficients
        base = levels[courses.owners] + self.climb * _within(setting, members)
        base += self.parting * centred(setting.is_last)
        # A least size breaks ties, and leaves each knob something to turn.
        sizes = np.maximum(self.sizes, 0.05 * self.sizes.max() + 1e-6)
        noise, *drifts, own = (size * centred(p) for size, p in zip(sizes, parts, strict=True))
        wander, along = (
            np.column_stack([noise, sum(drifts), own]),
            setting.clock - setting.clock.mean(),
        )
        shifts = np.column_stack([np.ones(len(levels)), setting.arms])

        def make(knobs: Floats) -> Floats:
            trend = (slopes + knobs[3] * levels + shifts @ knobs[5:])[courses.owners] * clock
            scores = base + trend + wander @ np.exp(knobs[:3])
            values = self.periods.values(scores, members, knobs[4] * along)
            if self.direction:
                rows = np.flatnonzero(known)
                order = np.lexsort((self.direction * values[rows], courses.owners[rows]))
                values[rows] = values[rows[order]]
            return values

        return make

    @property
    def untuned(self) -> Floats:
        return np.zeros(len(self.aims))

    def tune(self, make: Callable[[Floats], Floats], setting: Setting) -> Floats:
        """Find the knobs by damped Gauss-Newton steps. Ranks make the figures move in jumps."""
        knobs = self.untuned
        if np.isnan(make(knobs)).all():
            return knobs
        stiffness = np.pad(STIFFNESS, (0, len(knobs) - len(STIFFNESS)), "edge")

        def misses(knobs: Floats) -> Floats:
            found = np.nan_to_num(self.figures.of(make(knobs), setting) - self.aims)
            return np.r_[found, stiffness * knobs]

        missed, nudges = misses(knobs), NUDGE * np.eye(len(knobs))
        for turn in range(ROUNDS):
            if np.abs(missed[: len(self.aims)]).max() < CLOSE_ENOUGH:
                break
            sign = (-1) ** turn
            gains = [(misses(knobs + sign * nudge) - missed) / (sign * NUDGE) for nudge in nudges]
            step = -np.linalg.lstsq(np.transpose(gains), missed)[0]
            step /= max(np.abs(step).max() / LONGEST_STEP, 1)
            before = np.linalg.norm(missed)
            for tried in (knobs + step, knobs + step / 3):
                if np.linalg.norm(left := misses(tried)) < before:
                    knobs, missed = tried, left
                    break
            if turn and np.linalg.norm(missed) > (1 - LEAST_GAIN) * before:
                break
        return knobs


def _within(setting: Setting, members: list[Integers]) -> Floats:
    """Each row's time, standardised among its period's; NaN if it is in none."""
    within = np.full(len(setting.axis), np.nan)
    for rows in filter(len, members):
        times = setting.axis[rows]
        within[rows] = (times - times.mean()) / times.std() if np.ptp(times) else 0
    return within


def _parting(scores: Floats, setting: Setting) -> float:
    """Set the last step beside the one before it, which takes out the patient's own slope."""
    last = setting.courses.lasts[setting.courses.counts > 2]
    bends = scores[last] - 2 * scores[last - 1] + scores[last - 2]
    bends = bends[~np.isnan(bends)]
    is_clear = abs(bends.sum()) > CLEAR_ERRORS * np.linalg.norm(bends)
    return float(bends.mean()) if is_clear else 0.0


def _direction(values: Floats, courses: Courses) -> int:
    known = np.flatnonzero(~np.isnan(values))
    signs = np.sign(np.diff(values[known]))[np.diff(courses.owners[known]) == 0]
    total = signs.sum()
    return int(np.sign(total)) if FEWEST_CHANGES <= abs(total) == np.abs(signs).sum() else 0


def _weighted_fit(design: Floats, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and the residuals times the roots of their weights."""
    roots = np.sqrt(weights)
    coefficients = np.linalg.lstsq(design * roots[:, None], values * roots, rcond=1e-6)[0]
    return coefficients.astype(float), (values - design @ coefficients) * roots


def _sparse_fit(terms: Floats, kept: int, slopes: Floats, weights: Floats) -> Floats:
    """Add to the first `kept` terms those that stand clear of chance, the clearest first."""
    chosen, weighted = list(range(kept)), terms * np.sqrt(weights)[:, None]
    for _ in range(MOST_TERMS):
        residuals = _weighted_fit(terms[:, chosen], slopes, weights)[1]
        new = weighted - weighted[:, chosen] @ np.linalg.lstsq(weighted[:, chosen], weighted)[0]
        # With a sandwich error, one odd patient cannot bring a term in.
        errors = np.sqrt(np.square(residuals) @ np.square(new))
        evidence = np.abs(residuals @ new) / (errors + 1e-9)
        if evidence.max() < CLEAR_ERRORS:
            break
        chosen.append(int(evidence.argmax()))
    coefficients = np.zeros(terms.shape[1])
    coefficients[chosen] = _weighted_fit(terms[:, chosen], slopes, weights)[0]
    return coefficients
