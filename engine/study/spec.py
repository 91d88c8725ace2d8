"""What a user asks for: a study, which is a grid of cells. It reads from and saves to TOML."""

import tomllib
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import (
    BaseModel,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from engine.data.dataset import Dataset
from engine.data.designs import design_named
from engine.data.simulation import Simulation, simulate, simulation_named
from engine.errors import Refusal
from engine.generators.protocol import Value
from engine.generators.registry import GENERATORS, generator_named
from engine.ingest.catalogue import CATALOGUE
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.scores.prediction import CLASSIFIERS, FOREST
from engine.study.cells import Cell, Point
from engine.study.sweep import Recipe, Sweep, Vary

DEFAULT_GENERATORS = ("matched", "cart", "copula", "independent")
MOST_REPLICATES = 100


class Source(BaseModel, frozen=True, extra="forbid"):
    """Where a dataset comes from. In a study file, a bare string is its `data`."""

    data: str | Simulation
    columns: Choices = Choices()

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"data": value} if isinstance(value, str) else value

    @property
    def simulation(self) -> Simulation | None:
        return self.data if isinstance(self.data, Simulation) else simulation_named(self.data)

    @property
    def recipe(self) -> Recipe:
        return self.simulation or design_named(str(self.data))

    @property
    def is_built_in(self) -> bool:
        """Tell whether it is simulated or public, and can so be loaded again at any time."""
        return bool(self.recipe or self.data in CATALOGUE)

    def load(self, seed: int) -> Dataset:
        if isinstance(self.data, Simulation):
            return simulate(self.data, seed)
        return load_dataset(self.data, self.columns, seed)


class Study(BaseModel, frozen=True, extra="forbid"):
    name: str | None = None
    datasets: tuple[Source, ...] = Field(min_length=1)
    generators: tuple[str, ...] = DEFAULT_GENERATORS
    epochs: tuple[PositiveInt, ...] = Field(default=(300,), min_length=1)
    classifiers: tuple[str, ...] = (FOREST.name,)
    replicates: int = Field(default=10, ge=1, le=MOST_REPLICATES)
    seed: int = 0
    settings: dict[str, dict[str, Value]] = {}
    """By generator, then by setting."""
    sweep: Sweep | None = None
    """Turns each dataset into a series of datasets."""

    @field_validator("generators", "epochs", "classifiers")
    @classmethod
    def _once_each(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(values))

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for name in (*self.generators, *self.settings):
            generator_named(name).resolve(self.settings.get(name, {}))
        for name in self.classifiers:
            if name not in CLASSIFIERS:
                offered = ", ".join(CLASSIFIERS)
                raise Refusal(f"There is no classifier {name!r}. Choose from {offered}.")
        return self

    def cells(self) -> list[Cell]:
        """List what is generated for each dataset."""
        rungs = sorted(self.epochs)
        if self.sweep and self.sweep.vary is Vary.EPOCHS:
            rungs = [int(value) for value in self.sweep.values]

        return [
            Cell(
                generator=name,
                epochs=epochs,
                settings=GENERATORS[name].resolve(self.settings.get(name, {})),
            )
            for name in self.generators
            for epochs in (rungs if GENERATORS[name].takes_rungs else [None])
        ]

    def variants(self, source: int, dataset: Dataset) -> dict[Point, Dataset]:
        """List what is run for one of the study's datasets: itself, or its sweep."""
        if self.sweep is None:
            return {Point(source=source): dataset}
        return self.sweep.datasets(source, dataset, self.datasets[source].recipe, self.seed)

    def to_toml(self) -> str:
        """Write out every choice of the study itself, so that new defaults cannot alter it."""
        document = self.model_dump(mode="json", exclude_none=True)
        document["datasets"] = [
            source.model_dump(mode="json", exclude_defaults=True) for source in self.datasets
        ]
        settings = {
            cell.generator: {k: value for k, value in cell.settings.items() if value is not None}
            for cell in self.cells()
        }
        document["settings"] = {name: values for name, values in settings.items() if values}
        return tomli_w.dumps(document)


def parse_study(fields: dict[str, Any]) -> Study:
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[-1]
        place = ".".join(map(str, problem["loc"]))
        raise Refusal(f"{place}: {problem['msg']}.") from error


def read_study(path: Path) -> Study:
    """Read a study file. A table that it names is looked for beside it first."""
    try:
        study = parse_study(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Refusal(f"{path} is not a TOML file: {error}.") from error
    sources = tuple(
        source.model_copy(update={"data": str(path.parent / source.data)})
        if isinstance(source.data, str) and (path.parent / source.data).is_file()
        else source
        for source in study.datasets
    )
    return study.model_copy(update={"datasets": sources, "name": study.name or path.stem})
