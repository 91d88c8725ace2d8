"""What the registry says about a generator."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.data.encoder import Encoded
from engine.errors import Refusal
from engine.generators.protocol import Model, Training, Value

WHOLE_PATIENTS = "engine.generators.patients.model:fit_patients"


@dataclass(frozen=True)
class Setting:
    """A whole number where `minimum` is given, one of `choices` where they are, else free text."""

    name: str
    default: Value
    help: str
    minimum: int | None = None
    choices: tuple[str, ...] = ()

    def parse(self, value: Value, generator: str) -> Value:
        if value == self.default:
            return value
        if self.minimum is not None:
            if str(value).isdecimal() and int(str(value)) >= self.minimum:
                return int(str(value))
            allowed = f"a whole number of at least {self.minimum}"
        elif self.choices and value not in self.choices:
            allowed = " or ".join(self.choices)
        else:
            # Workers stand in another directory, so a folder is named in full.
            is_folder = not self.choices and Path(str(value)).expanduser().is_dir()
            return str(Path(str(value)).expanduser().resolve() if is_folder else value)
        raise Refusal(f"{generator}.{self.name} must be {allowed}, not {value!r}.")


@dataclass(frozen=True)
class Size:
    """How much work a generator is asked for."""

    rows: int
    columns: int
    settings: Mapping[str, Value]
    epochs: int = 0
    """The highest rung, for a generator that takes rungs."""
    replicates: int = 10
    made: int | None = None
    """The rows of each replicate, if not as many as it learns from."""
    levels: int = 0
    """Of the nominal columns, in all."""
    outcome: int = 0
    """The outcome's columns: none, a target, or a target and a time."""

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def drawn_rows(self) -> int:
        return self.replicates * (self.made or self.rows)

    @property
    def drawn_cells(self) -> int:
        return self.drawn_rows * self.columns


@dataclass(frozen=True)
class Generator:
    name: str
    summary: str
    """What it is, in a sentence for a clinician."""
    function: str
    """Its `fit`, as `module:name`, imported only in a worker."""
    colour: str
    seconds: Callable[[Size], float]
    """A rough cost on one core. Finished cells scale it to the user's machine."""
    version: int = 1
    """Part of every table's key: raise it whenever the same seed would give another table."""
    settings: tuple[Setting, ...] = ()
    takes_rungs: bool = False
    """Whether `--epochs` applies, with one training serving every count."""
    trains: bool = False
    """Whether it always runs on the trainings' workers, away from quick tasks."""
    reads_analysis: bool = False
    """Whether its table says which fields the user's analysis has."""
    makes_patients: bool = False
    """Whether, of a table of visits, it draws a row for each patient, which is then filled in."""
    reads_names: bool = False
    """Whether it gets the real column names and labels."""
    remedy: Callable[[], str | None] = lambda: None
    """How to make it run here, or None if it can. Quick, and imports nothing heavy."""

    def resolve(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """Give every setting, with `given` checked and laid over the defaults."""
        known = {setting.name: setting for setting in self.settings}
        for name in sorted(given.keys() - known.keys()):
            offered = f"It has {', '.join(known)}." if known else "It has none."
            raise Refusal(f"{self.name} has no setting {name!r}. {offered}")
        return {
            name: setting.parse(given.get(name, setting.default), self.name)
            for name, setting in known.items()
        }

    def fit(self, table: Encoded, training: Training) -> Model:
        fit = pkgutil.resolve_name(self.function)
        if table.has_courses and self.makes_patients:
            return pkgutil.resolve_name(WHOLE_PATIENTS)(fit, table, training)
        return fit(table, training)
