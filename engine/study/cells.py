"""A cell, and the two kinds of item that it needs: its tables and their scores."""

from enum import StrEnum

from pydantic import BaseModel

from engine.data.analysis import Analysis
from engine.data.dataset import Dataset
from engine.data.outsider import Outsider
from engine.generators.protocol import Value
from engine.generators.registry import GENERATORS
from engine.protection.request import ExportRequest

REAL = "real"
SUPPLIED = "supplied"


class Supplied(BaseModel, frozen=True):
    """A synthetic table that another tool made."""

    name: str = ""
    digest: str
    saw_test: bool
    """Whether its maker saw the dataset's test rows, which then cannot judge it."""


class Part(StrEnum):
    """Of an export from a table that was split."""

    REHEARSAL = "rehearsal"
    """Fitted on the training rows, so that the test rows can judge it."""
    WHOLE = "whole"
    """Fitted on all the patients."""


class Cell(BaseModel, frozen=True):
    """One generator with its settings. The training rows and supplied tables are cells too."""

    generator: str
    """A name from the registry, `REAL` or `SUPPLIED`."""
    epochs: int | None = None
    settings: dict[str, Value] = {}
    rows: int | None = None
    """None draws as many rows as there are training rows."""
    export: ExportRequest | None = None
    """Set in an export's cells: a protected table, and the draw that it started from."""
    protected: bool = False
    supplied: Supplied | None = None
    part: Part | None = None

    @property
    def is_generated(self) -> bool:
        return self.generator not in (REAL, SUPPLIED)

    @property
    def label(self) -> str:
        """Name it: `cart`, `ctgan, 300 epochs`, `tabula, compact`, or a supplied file's name."""
        if self.supplied:
            return self.supplied.name
        parts = [self.generator, *([f"{self.epochs:,} epochs"] if self.epochs else [])]
        for setting in GENERATORS[self.generator].settings if self.is_generated else ():
            value = self.settings.get(setting.name, setting.default)
            if setting.choices:
                parts.append(str(value))
            elif setting.minimum is not None and value != setting.default:
                is_epochs = setting.name == "epochs"
                parts.append(f"{value:,} epochs" if is_epochs else f"{setting.name} {value}")
        return ", ".join(parts)

    def bare(self) -> "Cell":
        """Keep only what its tables depend on: no file's name, and no outsider."""
        supplied = self.supplied and self.supplied.model_copy(update={"name": ""})
        export = self.export and self.export.model_copy(update={"outsider": None})
        return self.model_copy(update={"supplied": supplied, "export": export})

    @property
    def is_file(self) -> bool:
        """Tell whether its table is one that may be downloaded."""
        return self.protected and self.part is not Part.REHEARSAL

    @property
    def tested(self) -> "Cell":
        """Give the cell that the test rows judge: a file's rehearsal, or else this one."""
        return self.model_copy(update={"part": Part.REHEARSAL}) if self.part else self

    @property
    def untouched(self) -> "Cell":
        """Give the cell of the draw that the tested table started from."""
        return self.tested.model_copy(update={"protected": False})

    def exported(self, request: ExportRequest, *, is_split: bool) -> list["Cell"]:
        """List the cells of an export from this one, the file's first."""
        part = Part.WHOLE if is_split else None
        file = self.model_copy(update={"export": request, "protected": True, "part": part})
        return [file, file.tested, file.untouched, ALL_PATIENTS] if part else [file, file.untouched]

    def seen(self, dataset: Dataset) -> Dataset:
        """Give the dataset that its tables are fitted on and scored against."""
        return dataset.joined() if self.part is Part.WHOLE else dataset


ALL_PATIENTS = Cell(generator=REAL, export=ExportRequest(), part=Part.WHOLE)
"""The reference for every file that was fitted on them."""


class Item(BaseModel, frozen=True):
    """One table of a cell or, where `family` is set, that table's scores of one family."""

    cell: Cell
    """Bare."""
    replicate: int
    """From 1."""
    seed: int
    """The study's; every seed that is used derives from it by name."""
    family: str | None = None
    outsider: Outsider = Outsider()
    """For a family that reads one."""
    analysis: Analysis | None = None
    """The user's, for a generator or a family that reads it."""
    is_split: bool = False
    """For a family that reads the analysis: whether the test rows are part of the user's table."""


class Point(BaseModel, frozen=True):
    """Where one of a run's datasets comes from."""

    source: int = 0
    """Its place among the study's datasets."""
    value: float | None = None
    """In a sweep that varies the dataset."""
    is_source: bool = True
    """Whether it is that source's table, unchanged."""
