"""How a table is read, step by step, for its owner to check and correct. None of it is stored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.ingest.catalogue import with_set_up
from engine.ingest.choices import Choices, ColumnChoice, choices_from_toml, choices_to_toml
from engine.ingest.description import Described, Description, describe
from engine.ingest.overview import Overview, levels_of, overview, patients_of
from engine.ingest.preparation import Prepared, prepare
from engine.ingest.readers.all_columns import ANSWERS, column_names
from engine.ingest.readers.decoding import ENCODINGS
from engine.ingest.readers.raw_table import RawTable, Upload
from engine.ingest.sources import read_source
from engine.study.spec import Source

__all__ = [
    "ANSWERS",
    "ENCODINGS",
    "Described",
    "Description",
    "Overview",
    "Review",
    "Reviewed",
    "Upload",
    "levels_of",
    "patients_of",
]

T = TypeVar("T")


@dataclass(eq=False)
class Reviewed:
    """As far as reading got. The step that was refused, and those after it, are None."""

    choices: Choices
    """The user's, over those of a built-in table with these columns."""
    table: RawTable | None = None
    description: Description | None = None
    prepared: Prepared | None = None
    columns: list[Overview] = field(default_factory=list)
    refusal: Refusal | None = None

    @property
    def names(self) -> list[str]:
        if self.description:
            return [described.column.name for described in self.description.columns]
        return column_names(self.table) if self.table else []

    @property
    def schema(self) -> Schema | None:
        return self.prepared.dataset.schema if self.prepared else None

    @property
    def remarks(self) -> list[str]:
        told = self.prepared or self.description
        return list(map(str, told.remarks)) if told else []


@dataclass
class Review:
    """One table, and what its owner has chosen so far."""

    data: str | Upload
    choices: Choices = field(default_factory=Choices)
    _steps: dict[str, tuple[object, Any]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.data if isinstance(self.data, str) else self.data.name

    @property
    def source(self) -> Source:
        """Describe it for a study, as saved choices would: with no value of an identifier."""
        return Source(
            data=self.name, columns=choices_from_toml(choices_to_toml(self.choices).encode())
        )

    def read(self, seed: int = 0) -> Reviewed:
        """Read, describe and prepare the table, repeating only the steps whose choices changed."""
        found, own = Reviewed(self.choices), self.choices
        reading = (own.sheet, own.header, own.encoding)
        try:
            found.table = table = self._once(
                "read", reading, lambda: read_source(self.data, own, seed)
            )
            found.choices = choices = with_set_up(table, own)
            inputs = (
                reading,
                choices.decimal,
                choices.date_order,
                choices.patient,
                choices.columns,
            )
            found.description = described = self._once(
                "describe", inputs, lambda: describe(table, choices)
            )
            found.prepared = self._once(
                "prepare", (choices, seed), lambda: prepare(described, choices, seed)
            )
        except Refusal as refusal:
            found.refusal = refusal
        if found.description:
            shown = found.description, found.prepared
            found.columns = self._once("overview", shown, lambda: overview(*shown))
        return found

    def choose(self, **changes: object) -> None:
        self.choices = self.choices.model_copy(update=changes)

    def choose_outcome(self, **changes: str | None) -> None:
        """Choose the `target` or the `time`, and drop the choices that no longer fit them."""
        if "target" in changes:
            self.choose(threshold=None, time=None)
        self.choose(**changes, positive=None)
        own, taken = self.choices, set(changes.values())
        if own.target is None or own.exposure in taken:
            self.choose(exposure=None, adjust=())
        self.choose(adjust=tuple(name for name in self.choices.adjust if name not in taken))

    def column(self, name: str) -> ColumnChoice:
        return self.choices.columns.get(name, ColumnChoice())

    def choose_for(self, name: str, **changes: object) -> None:
        changed = self.column(name).model_copy(update=changes)
        self.choose(columns=self.choices.columns | {name: changed})

    def _once(self, step: str, inputs: object, work: Callable[[], T]) -> T:
        if step not in self._steps or self._steps[step][0] != inputs:
            try:
                self._steps[step] = inputs, work()
            except Refusal as refusal:
                self._steps[step] = inputs, refusal
        result = self._steps[step][1]
        if isinstance(result, Refusal):
            raise result.with_traceback(None)
        return result
