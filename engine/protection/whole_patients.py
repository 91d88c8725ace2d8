"""Protection where a patient has several rows: patients leave whole, or not at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.courses import Courses, with_patients
from engine.data.dataset import Dataset, digest
from engine.data.neighbours import Booleans, Space, subsample
from engine.data.numeric import Floats, Integers, from_matrix, to_matrix
from engine.data.profiles import Profiles, in_courses
from engine.errors import Refusal
from engine.keys import derive_seed
from engine.protection.course_smoothing import CourseSmoother
from engine.protection.patient_matches import Matcher
from engine.protection.protect import FEWEST_JUDGED, MOST_DRAWS, MOST_SPARES, Draw, Protected
from engine.protection.quotas import Classes
from engine.protection.request import Changes, ExportRequest, check_rows
from engine.protection.screening import MOST_JUDGED, Fate, Screen
from engine.rules.definition import Rule

LEAST_PASSING = 0.05
MOST_MATCHING = 0.5
"""The share of a patient's visits that may each match some real visit, as chance makes a few do."""


@dataclass(frozen=True, eq=False)
class _Batch:
    """The rows that may leave, and what became of all that were drawn."""

    raw: Floats
    smoothed: Floats
    owners: Integers
    fates: Integers
    lost: Integers
    """For each patient who may not leave, their number of visits."""


def protect_patients(dataset: Dataset, draw: Draw, request: ExportRequest, seed: int) -> Protected:
    """Gather patients of `draw(rows, seed)` who are fit to leave, or refuse and say what to do."""
    columns, trained = dataset.schema.used, len(dataset.train)
    rows = request.rows or trained
    check_rows(rows, len(columns))
    secret = derive_seed(seed, digest(dataset.train))
    screen = _PatientScreen(dataset, request, rows, secret)
    first, judged = draw(rows, seed), min(trained, FEWEST_JUDGED)
    screen.refuse_copier(first if rows >= judged else draw(judged, derive_seed(seed, -1)))
    batches, spares = [screen.run(first)], min(trained, MOST_SPARES)
    for number in range(1, MOST_DRAWS + 1):
        have, total = (sum(len(getattr(b, n)) for b in batches) for n in ("owners", "fates"))
        if have >= rows or (total > FEWEST_JUDGED and have < LEAST_PASSING * total):
            break
        size = min(int(1.2 * (rows - have) * total / (have + 1)) + spares, 4 * total + spares)
        batches.append(screen.run(draw(size, derive_seed(seed, number))))
    fates = np.concatenate([batch.fates for batch in batches])
    owners = np.concatenate([b.owners * len(batches) + n for n, b in enumerate(batches)])
    if len(owners) < rows:
        raise Refusal(_why_short(fates))
    chosen = _in_turn(pd.factorize(owners)[0], batches[0])[:rows]
    raw = np.vstack([batch.raw for batch in batches])[chosen]
    smoothed, owners = np.vstack([batch.smoothed for batch in batches])[chosen], owners[chosen]
    tally = np.bincount(batches[0].fates, minlength=len(Fate)).tolist()
    changes = Changes(
        rows=rows,
        rows_drawn=len(fates),
        rules_kept=len(screen.visits.rules),
        matches_are_common=screen.visits.matcher.common,
        rows_of_rare_classes=tally[Fate.RARE_CLASS],
        rows_breaking_rules=tally[Fate.BREAKS_RULE],
        rows_matching_patients=tally[Fate.MATCHES],
        rows_swapped=0,
        values_smoothed=int(((raw != smoothed) & ~np.isnan(raw)).sum()),
        values_capped=int(screen.visits.smoother.extremes(raw).sum()),
    )
    # Shuffled, so that a patient's number does not tell that they are a replacement.
    owners = np.random.default_rng(secret).permutation(owners.max() + 1)[owners]
    order = np.argsort(owners, kind="stable")
    table = with_patients(from_matrix(smoothed[order], columns), owners[order])
    return Protected(table, first, changes)


def _in_turn(owners: Integers, first: _Batch) -> Integers:
    """Order the rows: the first draw's, then spares with as many visits as those it lost."""
    counts, kept = np.bincount(owners), len(np.unique(first.owners))
    spare = pd.Series(counts[kept:])
    is_needed = (
        spare.groupby(spare).cumcount() < np.bincount(first.lost, minlength=counts.max() + 1)[spare]
    )
    return np.argsort(np.r_[np.zeros(kept), 2 - is_needed][owners], kind="stable")


class _PatientScreen:
    def __init__(self, dataset: Dataset, request: ExportRequest, rows: int, seed: int) -> None:
        self._schema, self._rng = dataset.schema, np.random.default_rng([seed, 2])
        self.visits = Screen(dataset, Classes(dataset), request.waived_rules, rows, seed)
        self._smoother = CourseSmoother(dataset, self.visits.smoother)
        self._profiles = Profiles.of(dataset)
        profiles = self._profiles.dataset()
        columns, each = profiles.schema.used, len(dataset.train) / len(profiles.train)
        real = to_matrix(profiles.train, columns)
        self._matcher = Matcher(profiles, real, Space(columns, real), round(rows / each))
        if (most := self._matcher.most_rows) is not None and round(rows / each) > most:
            raise Refusal(
                "Patients of this table can match a real one by chance, and a larger file would "
                f"show which are real. Ask for at most {int(most * each):,} rows, not {rows:,}."
            )

    def refuse_copier(self, table: pd.DataFrame) -> None:
        profiles = self._profiles.matrix(*in_courses(self._schema, table))
        self._matcher.refuse_copier(profiles[subsample(len(profiles), MOST_JUDGED, self._rng)])

    def run(self, table: pd.DataFrame) -> _Batch:
        raw, drawn = in_courses(self._schema, table)
        rows = self._smoother.smooth(raw, drawn, self._rng)
        # Before smoothing, which would disguise a copy as a patient who merely resembles one.
        matches = self._matches(raw, drawn)
        kept = np.flatnonzero(~self._smoother.too_far(rows, drawn))
        rows, courses = rows[kept], Courses(drawn.owners[kept], drawn.times[kept])
        self._smoother.keep_bounds(rows, courses)
        for rule in self.visits.rules:
            self._mend(rule, rows, courses)
        fates = np.full(len(courses.counts), Fate.SAFE.value)
        table = from_matrix(self.visits.smoother.recomputed(rows), self._schema.used)
        rows = to_matrix(table, self._schema.used)
        for rule in self.visits.rules:
            fates[courses.owners[rule.broken_by(table, self._schema)]] = Fate.BREAKS_RULE
        classes = self.visits.classes
        fates[courses.owners[~classes.allowed[classes.of(rows)]]] = Fate.RARE_CLASS
        if not self._matcher.common:
            fates[matches | self._matcher.equal(self._profiles.matrix(rows, courses))] = (
                Fate.MATCHES
            )
        safe = fates[courses.owners] == Fate.SAFE
        return _Batch(
            raw[kept][safe],
            rows[safe],
            courses.owners[safe],
            fates[drawn.owners],
            drawn.counts[fates != Fate.SAFE],
        )

    def _matches(self, rows: Floats, courses: Courses) -> Booleans:
        """Mark the patients who are a real one in profile, or made mostly of real visits."""
        near = self._matcher.near(self._profiles.matrix(rows, courses))
        if not self.visits.matcher.common:
            near |= courses.mean(self.visits.matcher.near(rows).astype(float)) > MOST_MATCHING
        return near

    def _mend(self, rule: Rule, rows: Floats, courses: Courses) -> None:
        """Give a visit that breaks a rule those values of the patient's nearest sound visit.

        Replacing the patient for one visit would weed out those who have many.
        """
        used = self._schema.used
        places = [used.index(self._schema.column(name)) for name in rule.columns]
        table = from_matrix(rows[:, places], [used[at] for at in places])
        breaks = rule.broken_by(table, self._schema)
        if not breaks.any() or set(places) & set(self._smoother.settled):
            return
        sound = pd.Series(np.arange(len(rows))).mask(breaks).groupby(courses.owners)
        donors = sound.ffill().fillna(sound.bfill()).dropna()
        rows[np.ix_(donors.index, places)] = rows[np.ix_(donors.to_numpy(int), places)]


def _why_short(fates: Integers) -> str:
    start = f"After {len(fates):,} rows, this generator had not made enough patients who may leave:"
    if (fates == Fate.BREAKS_RULE).sum() >= (fates == Fate.MATCHES).sum():
        return (
            f"{start} most break a rule that every real row obeys. Choose another generator, or "
            "untick the rules that need not hold."
        )
    return f"{start} most match a real patient. Choose another generator."
