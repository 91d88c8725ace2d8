"""Which rows belong to one patient.

A column that is named as the patient's number has the last word. Otherwise patients show as a
many-valued column, or a combination, that repeats and fixes what a person cannot change. A place
or a diagnosis repeats too, and may fix a wider one, but people of either sex and any age share it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import SECONDS_A_DAY, Integers
from engine.errors import Refusal
from engine.ingest.identifiers.headers import Hint, hint, is_only, mentions
from engine.ingest.identifiers.private_columns import (
    FEWEST_GROUPS,
    MANY_VALUES,
    MOST_VISITS,
    Private,
)
from engine.ingest.patients.linking import agreement, by_likeness, by_number, pairs_of
from engine.ingest.patients.repeats import FIXED, Repeat, Repeats, is_derived
from engine.ingest.patients.traits import Trait
from engine.ingest.readers.values import Form, Values
from engine.wording import listed

MOST_CANDIDATES = 12
LARGEST_SHARE = 0.1
"""Of the rows that one patient holds, where nothing proves that the groups are patients."""


@dataclass(frozen=True, eq=False)
class Patients:
    numbers: Integers
    """Each row's patient, counted from 0."""
    columns: tuple[str, ...]
    """Those that tell."""
    is_sure: bool = True
    identifiers: tuple[str, ...] = ()
    """The columns that turn out to number the patients."""

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    @property
    def sameness(self) -> str:
        return f"the same {listed(self.columns)}"


@dataclass(frozen=True, eq=False)
class Finder:
    table: Sequence[Values]
    private: Mapping[str, Private]
    traits: Mapping[str, Trait]

    def find(self) -> Patients | None:
        """Find the patients; None where every row is a patient of its own."""
        named = [v for v in self._identifiers if self._is_patient_number(v)]
        found = [p for v in named if 1 < len(v.distinct) < len(v.given) and (p := self._by([v]))]
        # Where a mother's and a child's number both repeat, the child is the patient.
        found.sort(key=lambda patients: self._is_contradicted(patients.numbers))
        patients = found[0] if found else self._from_the_data()
        if patients is None:
            return None
        if not found and any(len(v.distinct) == len(v.numbers) for v in named):
            patients = replace(patients, is_sure=False)
        return self._with_identifiers(patients)

    def chosen(self, columns: Sequence[Values]) -> Patients | None:
        """Link rows by the columns that the user names."""
        patients = self._by(columns)
        if patients and patients.count < FEWEST_PATIENTS:
            raise Refusal(
                f"By {listed(patients.columns)} there would be fewer than {FEWEST_PATIENTS} "
                "patients. Name the column that holds each patient's number, or none."
            )
        return patients and self._with_identifiers(patients)

    @property
    def _identifiers(self) -> list[Values]:
        return [
            v for v in self.table if v.name in self.private and self.private[v.name].names_patient
        ]

    def _is_patient_number(self, values: Values) -> bool:
        return hint(values.name) is Hint.PATIENT_NUMBER

    def _by(self, columns: Sequence[Values]) -> Patients | None:
        if len(columns) > 1:
            numbers = by_likeness([values.numbers for values in columns])
        else:
            numbers = by_number(columns[0].numbers)
            if len(columns[0].given) < len(numbers):
                fixed = [v.numbers for v in self._fixed(numbers) if v is not columns[0]]
                numbers = by_number(columns[0].numbers, fixed)
        patients = Patients(numbers, tuple(values.name for values in columns))
        return patients if patients.count < len(numbers) else None

    def _fixed(self, numbers: Integers) -> list[Values]:
        pairs = pairs_of(numbers)
        return [v for v in self.table if len(v.distinct) > 1 and agreement(v.numbers, pairs) > 0.9]

    def _from_the_data(self) -> Patients | None:
        found = [*self._by_identifiers(), *self._by_repeats()] or list(self._by_spelling())
        found = [patients for patients in found if patients.is_sure] or found
        if not found:
            return None
        # A stay's number fixes as much as a patient's does, so the widest groups are the patients.
        # Among those as wide, the first is best: a combination mistakes a few for each other.
        fewest = min(patients.count for patients in found)
        rows = len(found[0].numbers)
        return next(p for p in found if p.count - fewest <= 0.2 * min(fewest, rows - fewest))

    def _by_identifiers(self) -> Iterator[Patients]:
        names = [v for v in self._identifiers if hint(v.name) is Hint.PATIENT_NAME]
        # Parts of a name tell people apart only together.
        for parts in [[v] for v in self._identifiers if v not in names] + [names] * bool(names):
            patients = self._by(parts) if len(parts[0].distinct) < len(parts[0].given) else None
            if not patients or patients.count < FEWEST_GROUPS:
                continue
            if self._is_contradicted(patients.numbers):
                continue
            is_code = parts is not names and _are_codes(parts[0])
            if any(values.name in self.traits for values in self._fixed(patients.numbers)):
                yield patients
            elif not self._drifts(patients.numbers):
                yield replace(patients, is_sure=is_code and _is_own_number(parts[0].name))
            elif is_code:
                yield replace(patients, is_sure=False)

    def _by_repeats(self) -> Iterator[Patients]:
        search = Repeats(self.table, self.traits)
        repeats = [
            repeat
            for seed in self.table
            if seed.name in self.traits or not _is_category(seed)
            for repeat in search.starting_from(seed)
            if self._is_telling(repeat)
        ]
        repeats.sort(key=lambda r: (-self._traits_in(r), not self._is_numbered(r), len(r.key)))
        seen: set[frozenset[Values]] = set()
        most_traits = 0
        for repeat in repeats[: 5 * MOST_CANDIDATES]:
            columns = frozenset((*repeat.key, *repeat.fixed))
            # Age and sex alone mistake patients for each other whom their height tells apart.
            is_outdone = not repeat.fixed and self._traits_in(repeat) < most_traits
            if (
                is_outdone
                or columns in seen
                or len(seen) >= MOST_CANDIDATES
                or self._is_sum(repeat)
            ):
                continue
            seen.add(columns)
            if patients := self._judge(repeat):
                most_traits = max(most_traits, self._traits_in(repeat))
                yield patients

    def _traits_in(self, repeat: Repeat) -> int:
        return len({self.traits.get(v.name) for v in (*repeat.key, *repeat.fixed)} - {None})

    def _is_numbered(self, repeat: Repeat) -> bool:
        return len(repeat.key) == 1 and self._could_number(repeat.key[0])

    def _is_telling(self, repeat: Repeat) -> bool:
        """Without a trait, most rows must repeat, and fix more than one wider category."""
        if self._traits_in(repeat):
            return True
        fine = any(map(_is_fine, (*repeat.key[1:], *repeat.fixed)))
        is_code = self._is_numbered(repeat) and _are_codes(repeat.key[0])
        return repeat.size >= 1.5 and (fine or len(repeat.fixed) >= (1 if is_code else 3))

    def _is_sum(self, repeat: Repeat) -> bool:
        """Whether the key fixes other columns only because it was computed from them."""
        columns = (*repeat.key, *repeat.fixed)
        return not self._is_numbered(repeat) and any(
            is_derived(values, [other for other in columns if other is not values])
            for values in repeat.key
            if values.name not in self.traits
        )

    def _judge(self, repeat: Repeat) -> Patients | None:
        columns = sorted((*repeat.key, *repeat.fixed), key=lambda values: -len(values.distinct))
        patients = self._by(columns[:8])
        numbered = False
        if patients and self._is_numbered(repeat):
            numbered = self._numbers(repeat.key[0], patients.numbers)
            patients = self._by(repeat.key) if numbered else patients
        if patients is None or self._is_contradicted(patients.numbers):
            return None
        numbers, sizes = patients.numbers, np.bincount(patients.numbers)
        traits = {self.traits.get(values.name) for values in columns} - {None}
        drifts = self._drifts(numbers)
        is_backed = len(traits) + (numbered or sum(map(_is_fine, columns)) > len(traits)) >= 2
        is_sure = Trait.BIRTH in traits or (is_backed and not drifts)
        pairs = pairs_of(numbers)
        modelled = (v for v in self.table if v.name not in self.private)
        are_copies = not any(agreement(values.numbers, pairs) < FIXED for values in modelled)
        repeated = sizes[sizes > 1].sum() / len(numbers)
        if is_sure and not are_copies:
            # Traits that fix nothing else may each be shared by a crowd.
            is_crowd = not repeat.fixed and Trait.BIRTH not in traits and sizes.mean() > MOST_VISITS
            return None if is_crowd else patients
        if drifts and not (numbered and Trait.SEX in traits):
            return None
        if repeated < 0.5 or sizes.max() > LARGEST_SHARE * len(numbers):
            return None
        return replace(patients, is_sure=is_sure)

    def _by_spelling(self) -> Iterator[Patients]:
        """Columns that fix nothing, but repeat as only a birth date or a patient's code would."""
        for values in self.table:
            is_birth = self.traits.get(values.name) is Trait.BIRTH
            if len(values.distinct) < FEWEST_GROUPS or len(values.distinct) > 0.8 * len(
                values.given
            ):
                continue
            if _recur(values) if is_birth else self._could_number(values) and _in_blocks(values):
                patients = self._by([values])
                if not patients or self._is_contradicted(patients.numbers):
                    continue
                if not self._drifts(patients.numbers):
                    yield replace(patients, is_sure=is_birth)

    def _is_contradicted(self, numbers: Integers) -> bool:
        """Whether the sex and the birth date change within the groups, more than by typos."""
        pairs = pairs_of(numbers)
        shuffled = (pairs[0], np.random.default_rng(0).permutation(pairs[1]))
        for trait in (Trait.BIRTH, Trait.SEX):
            errors = [
                (1 - agreement(v.numbers, pairs), 1 - agreement(v.numbers, shuffled))
                for v in self.table
                if self.traits.get(v.name) is trait
            ]
            if errors and all(own > 0.3 * chance for own, chance in errors):
                return True
        return False

    def _drifts(self, numbers: Integers) -> bool:
        """Whether ages differ within the groups nearly as much as between them.

        Children's do over a long study, so this alone does not rule out that they are patients.
        """
        left, right = pairs_of(numbers)
        others = np.random.default_rng(0).permutation(right)
        drifting = [
            pd.Series(v.numbers[left] - v.numbers[right]).abs().mean()
            > 0.6 * pd.Series(v.numbers[left] - v.numbers[others]).abs().mean()
            for v in self.table
            if self.traits.get(v.name) in (Trait.AGE, Trait.HEIGHT)
        ]
        return sum(drifting) > len(drifting) / 2

    def _could_number(self, values: Values) -> bool:
        if values.name in self.private:
            return self.private[values.name].names_patient or _are_codes(values)
        if values.name in self.traits or values.form is Form.DATE or not values.whole:
            return False
        return hint(values.name) is not Hint.MEASUREMENT and not _is_category(values)

    def _numbers(self, values: Values, patients: Integers) -> bool:
        """Whether each patient has a value of their own, which was handed out and not measured."""
        if len(values.distinct) < FEWEST_GROUPS or not self._could_number(values):
            return False
        rows = pd.DataFrame({"value": values.numbers, "patient": patients}).value_counts()
        settled = rows[rows > 1].index.get_level_values("value")
        # A measurement collides now and then. Lone rows do not count, as a typo makes those.
        if settled.duplicated().sum() > 0.01 * len(settled):
            return False
        if len(values.distinct) < 0.7 * rows.index.get_level_values("patient").nunique():
            return False
        low, lower, upper, high = np.quantile(values.distinct, [0, 0.25, 0.75, 1])
        if values.form is Form.LABEL or low < 0:
            return values.form is Form.LABEL
        is_even = upper - lower > 0.4 * (high - low)
        is_dense = len(values.distinct) ** 2 > 20 * (upper - lower)
        return bool(values is self.table[0] or lower >= 10_000 or is_even or is_dense)

    def _with_identifiers(self, patients: Patients) -> Patients:
        numbers = patients.numbers
        fixed = [v for v in self._fixed(numbers) if patients.is_sure or v.name in patients.columns]
        found = (values.name for values in fixed if self._numbers(values, numbers))
        return replace(patients, identifiers=tuple(found))


def _is_category(values: Values) -> bool:
    """Whether the name says so. A hospital number is no hospital."""
    is_number = hint(values.name) is Hint.NUMBER and mentions(values.name, "thing")
    is_shared = hint(values.name) in (Hint.CONTACT, Hint.OTHER_NAME)
    return is_shared or (mentions(values.name, "category") and not is_number)


def _is_own_number(name: str) -> bool:
    """Whether the name is like `ID` or `study number`, and not like `family_id` or `site_id`."""
    if hint(name) is not Hint.NUMBER:
        return True
    return is_only(name, "number", "thing", "person") and not mentions(name, "category")


def _is_fine(values: Values) -> bool:
    return values.form is not Form.LABEL and len(values.distinct) > MANY_VALUES


def _are_codes(values: Values) -> bool:
    return all(re.search(r"\d", label) for label in values.spelled(values.distinct[:MANY_VALUES]))


def _in_blocks(values: Values) -> bool:
    """Whether codes such as P001 each fill one short run of rows."""
    runs = int(np.count_nonzero(np.diff(values.given))) + 1
    is_coded = values.form is Form.LABEL and _are_codes(values)
    return (
        is_coded and MANY_VALUES < runs == len(values.distinct) >= len(values.given) / MOST_VISITS
    )


def _recur(births: Values) -> bool:
    """Whether rows share a birthday far more often than they have birthdays a few days apart."""
    days, counts = np.unique(births.given // SECONDS_A_DAY, return_counts=True)
    # Dates that were cut to a month or a year all fall on a few days of the month.
    if pd.to_datetime(days[counts > 1], unit="D").day.nunique() < 8:
        return False
    near = sum(np.isin(days + step, days) @ (counts > 0).astype(int) for step in range(1, 8)) / 7
    return bool((counts > 1).sum() > 5 * (near + 1))
