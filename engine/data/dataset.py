"""A real table, split and described, ready for generators and scores."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel

from engine.data.analysis import Analysis
from engine.data.columns import Column, Kind
from engine.data.courses import PATIENT, with_patients
from engine.data.derived.formula import Check, Formula
from engine.data.numeric import Integers
from engine.data.outcome import Outcome, outcome_in
from engine.data.outsider import Outsider
from engine.data.spellings import Origin, Spelling
from engine.errors import Refusal
from engine.keys import derive_key


class Schema(BaseModel, frozen=True):
    """Everything about a dataset except its rows."""

    name: str
    columns: tuple[Column, ...]
    """Every column in the user's order, those set aside included."""
    target: str | None = None
    """The name of the outcome's column."""
    positive: str | None = None
    """The positive class of a binary target, or the event of a time to one."""
    time: str | None = None
    """The name of the follow-up time, where the outcome is the time to an event."""
    analysis: Analysis | None = None
    """The user's own, where they have named one."""
    formulas: tuple[Formula, ...] = ()
    """How columns follow from others, in the order of computing."""
    checks: tuple[Check, ...] = ()
    """The user's other rules."""
    tested_apart: bool = False
    """Whether the test rows came in a file of their own."""
    true_predictors: tuple[str, ...] = ()
    """The columns that made the target, known for simulated data alone."""
    linked_by: tuple[str, ...] = ()
    """The columns that told which rows are one patient's."""
    patient: str | None = None
    """Where generators make whole patients, the column that gets their new numbers."""
    visit: str | None = None
    """The name of the time that orders such a patient's rows, if they have an order."""
    outsider: Outsider = Outsider()
    """Whom the privacy checks stand in for."""
    notes: tuple[str, ...] = ()
    """What preparing the table changed or set aside, in sentences for the user."""
    origin: Origin | None = None

    @property
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.used)

    @property
    def correlated(self) -> tuple[Column, ...]:
        """List the used columns, whose `variables` are then those of a correlation matrix."""
        return tuple(
            c.model_copy(update={"commonest": c.correlated}) if c.correlated else c
            for c in self.used
        )

    @property
    def written(self) -> tuple[Column, ...]:
        """List an export's columns: the used ones, the patient's, and constant and empty ones."""
        back = (Kind.CONSTANT, Kind.EMPTY)
        kept = (
            c
            for c in self.columns
            if c.used or c.name == self.patient or (c.kind in back and not c.left_out)
        )
        return tuple(column for column in kept if not column.spelling.is_second)

    def fitting(self, table: pd.DataFrame) -> "Schema":
        """Leave the patient's column out for a table whose rows are not linked."""
        return self if PATIENT in table else self.model_copy(update={"patient": None})

    @property
    def predictors(self) -> tuple[Column, ...]:
        return tuple(c for c in self.used if c.predictor and c.name not in (self.target, self.time))

    @property
    def studied(self) -> list[str]:
        """Name the columns of the outcome and of the user's analysis, and the visit time."""
        parts = (self.outcome, self.analysis)
        names = [name for part in parts if part for name in part.names]
        return [*names, self.visit] if self.visit else names

    @property
    def is_split(self) -> bool:
        """Tell whether the test rows were split off the user's table."""
        return not (self.true_predictors or self.tested_apart)

    @property
    def outcome(self) -> Outcome | None:
        time = self.column(self.time) if self.time else None
        return outcome_in(self.column(self.target), self.positive, time) if self.target else None

    def needed_outcome(self) -> Outcome:
        if self.outcome is None:
            raise Refusal("This needs a target. Choose the column that holds the outcome.")
        return self.outcome

    def bare(self) -> "Schema":
        """Keep only what tasks compute from. The rest describes the user's file."""
        unread = {"header": None, "missing_codes": (), "spelling": Spelling()}
        columns = tuple(column.model_copy(update=unread) for column in self.used)
        return Schema(
            name="",
            columns=columns,
            target=self.target,
            positive=self.positive,
            time=self.time,
            formulas=self.formulas,
            checks=self.checks,
            patient=self.patient and PATIENT,
            visit=self.visit,
        )

    def without(self, names: Collection[str]) -> "Schema":
        """Drop some columns, and the formulas and rules that speak of them."""
        left = {
            "columns": tuple(column for column in self.columns if column.name not in names),
            "formulas": tuple(f for f in self.formulas if set(f.columns).isdisjoint(names)),
            "checks": tuple(c for c in self.checks if set(c.columns).isdisjoint(names)),
        }
        return self.model_copy(update=left)

    def column(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Generators see `train` alone. `test` has the same columns, and may have no rows."""

    schema: Schema
    train: pd.DataFrame
    test: pd.DataFrame
    patients: Integers | None = None
    """Where patients have several rows, a number for each training row that they share.

    The numbers count from 0 in order of appearance, so they say nothing of the identifiers.
    """
    test_patients: Integers | None = None
    """The same for the test rows, counted from 0 anew: no patient is on both sides."""

    @property
    def is_linked(self) -> bool:
        return self.patients is not None or self.test_patients is not None

    @cached_property
    def train_owners(self) -> Integers:
        """Give each training row's patient, also where every row is a patient."""
        return np.arange(len(self.train)) if self.patients is None else self.patients

    @cached_property
    def test_owners(self) -> Integers:
        return np.arange(len(self.test)) if self.test_patients is None else self.test_patients

    @property
    def numbered(self) -> pd.DataFrame:
        """Give the training rows as a synthetic table holds its own: with their patients."""
        return with_patients(self.train, self.train_owners) if self.schema.patient else self.train

    def described_as(self, schema: Schema) -> "Dataset":
        """Put a run's own names and notes on a stored dataset, which keeps its key."""
        described = replace(self, schema=schema)
        vars(described)["key"] = self.key
        return described

    def with_analysis(self, analysis: Analysis | None) -> "Dataset":
        if analysis == self.schema.analysis:
            return self
        return self.described_as(self.schema.model_copy(update={"analysis": analysis}))

    def joined(self) -> "Dataset":
        """Make training rows of the test rows too."""
        return self._joined

    @cached_property
    def _joined(self) -> "Dataset":
        """Kept, so that what one task has found out about it serves the next."""
        if self.test.empty:
            return self.without_test_rows()
        owners = np.r_[self.train_owners, self.test_owners + self.train_owners.max() + 1]
        rows = pd.concat([self.train, self.test], ignore_index=True)
        is_linked = owners.max() + 1 < len(owners)
        return Dataset(self.schema, rows, rows.iloc[:0], owners if is_linked else None)

    def whole(self) -> "Dataset":
        """Give the user's whole table as training rows. It needs the run's own schema."""
        return self.joined() if self.schema.is_split else self.without_test_rows()

    def without_test_rows(self) -> "Dataset":
        return Dataset(self.schema, self.train, self.test.iloc[:0], self.patients)

    @cached_property
    def key(self) -> str:
        """Hash what tasks compute from, so that a new name or note recomputes nothing."""
        schema = self.schema.bare().model_dump(exclude_defaults=True)
        patients = np.r_[self.train_owners, self.test_owners].tolist() if self.is_linked else None
        return derive_key(schema, digest(self.train), digest(self.test), patients)


def digest(table: pd.DataFrame) -> str:
    """Fingerprint a table's values, in order."""
    hashes = pd.util.hash_pandas_object(table, index=False)
    return hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest()
