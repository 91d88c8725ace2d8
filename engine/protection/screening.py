"""Smooth a batch of rows, and decide which of them may leave."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from engine.data.dataset import Dataset
from engine.data.neighbours import Space, subsample
from engine.data.numeric import Floats, Integers, from_matrix, to_matrix
from engine.protection.patient_matches import Matcher
from engine.protection.quotas import Classes
from engine.protection.smoothing import Smoother
from engine.rules.discovery import broken, find_rules

MOST_JUDGED = 10_000


class Fate(IntEnum):
    SAFE = 0
    RARE_CLASS = 1
    BREAKS_RULE = 2
    MATCHES = 3


@dataclass(frozen=True, eq=False)
class Screened:
    """Rows of `to_matrix` before and after smoothing, each with its class and its fate."""

    raw: Floats
    smoothed: Floats
    classes: Integers
    fates: Integers

    @property
    def changed(self) -> int:
        return int(((self.raw != self.smoothed) & ~np.isnan(self.raw)).sum())

    def take(self, rows: Integers) -> "Screened":
        return Screened(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, batches: Sequence["Screened"]) -> "Screened":
        return cls(*(np.concatenate([getattr(b, f.name) for b in batches]) for f in fields(cls)))


class Screen:
    def __init__(
        self, dataset: Dataset, classes: Classes, waived_rules: Sequence[str], rows: int, seed: int
    ) -> None:
        self._schema = dataset.schema
        self._rng = np.random.default_rng([seed, 1])
        real = to_matrix(dataset.train, self._schema.used)
        self.classes = classes
        self.rules = [rule for rule in find_rules(dataset) if rule.key not in waived_rules]
        self.space = Space(self._schema.used, real)
        self.smoother = Smoother(self._schema, real, dataset.train_owners, self._rng)
        self.matcher = Matcher(dataset, real, self.space, rows)

    def run(self, raw: Floats) -> Screened:
        smoothed = self.smoother.smooth(raw, self._rng)
        drawn = self.classes.of(raw)
        # A class that follows from a number may change when that is blurred.
        classes = np.where(self.classes.allowed[drawn], self.classes.of(smoothed), drawn)
        fates = np.full(len(raw), Fate.SAFE.value)
        table = from_matrix(smoothed, self._schema.used)
        # Rounded as the file will hold them, which can make a row equal a patient's.
        smoothed = to_matrix(table, self._schema.used)
        fates[broken(self.rules, table, self._schema).any(axis=1)] = Fate.BREAKS_RULE
        fates[~self.classes.allowed[classes]] = Fate.RARE_CLASS
        if not self.matcher.common:
            rest = np.flatnonzero(fates == Fate.SAFE)
            # Before smoothing, which would disguise a copy as a row that merely resembles one.
            near = self.matcher.near(raw[rest])
            fates[rest[near | self.matcher.equal(smoothed[rest])]] = Fate.MATCHES
        return Screened(raw, smoothed, classes, fates)

    def refuse_copier(self, batch: Screened) -> None:
        # Where matches stay in the file, it is the file's own rows that count.
        rows = batch.smoothed[batch.fates == Fate.SAFE] if self.matcher.common else batch.raw
        self.matcher.refuse_copier(rows[subsample(len(rows), MOST_JUDGED, self._rng)])
