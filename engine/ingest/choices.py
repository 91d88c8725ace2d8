"""What a user decides about a table, and the TOML file that keeps it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from engine.data.columns import PRIVATE, Kind
from engine.data.outsider import Outsider
from engine.errors import Refusal

_STRICT = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


NO_PATIENT = "none"
"""As the choice `patient`: every row is a patient of its own."""
NO_VISIT = "none"
"""As the choice `visit`: a patient's rows have no order in time."""


class ColumnChoice(BaseModel):
    """What is not given here is worked out from the values."""

    model_config = _STRICT

    kind: Kind | None = None
    levels: tuple[str, ...] = ()
    """An ordinal column's levels, lowest first."""
    missing: tuple[str, ...] | None = None
    """Values that stand for a gap. An empty list also turns off the codes found in a survey."""
    na_is_level: bool = False
    """Whether `NA`, `N/A` and the like are labels, so that only an empty cell is a gap."""
    left_out: bool = False
    predictor: bool | None = None
    """Whether classifiers see it; by default they do unless it gives the target away."""


class FileChoices(BaseModel):
    """What a file may leave in doubt."""

    model_config = _STRICT

    sheet: str | None = None
    header: bool | None = None
    """Whether the table's first row holds the columns' names."""
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    """Settles numbers such as 1,234."""
    date_order: Literal["day-first", "month-first"] | None = None
    """Settles dates such as 01/02/2024."""


class Choices(FileChoices):
    target: str | None = None
    positive: str | None = None
    threshold: FiniteFloat | None = None
    """Cuts a numeric target into the values below it and the rest."""
    time: str | None = None
    """The follow-up time. With it, the outcome is the time until the target's positive class."""
    exposure: str | None = None
    adjust: tuple[str, ...] = ()
    """With the exposure, the predictors of the analysis that the user means to publish."""
    patient: str | None = None
    """The column that tells patients apart, several with commas between them, or `none`."""
    visit: str | None = None
    """The time that orders a patient's rows, or `none`."""
    known: tuple[str, ...] = ()
    """The columns that an outsider could know of a patient."""
    sensitive: tuple[str, ...] = ()
    """The columns that they must not learn."""
    rules: tuple[str, ...] = ()
    """The user's own rules and formulas, in the language of docs/rules.md."""
    not_computed: tuple[str, ...] = ()
    """The columns that get no formula, even if one is found."""
    supplied: FileChoices = FileChoices()
    """How a synthetic table from elsewhere is read. No answer about the real file applies to it."""
    unseen: FileChoices = FileChoices()
    """The same for a file of test rows."""
    columns: dict[str, ColumnChoice] = {}

    @property
    def outsider(self) -> Outsider:
        return Outsider(known=self.known, sensitive=self.sensitive)


class Question(Refusal):
    """A file can be read in two ways. One of `answers`, as the choice `setting`, settles it."""

    def __init__(self, question: str, setting: str, answers: Mapping[str, str]) -> None:
        lines = " or ".join(f'{setting} = "{answer}"' for answer in answers)
        super().__init__(f"{question} Put {lines} in a file, and give that as --columns FILE.")
        self.question, self.setting, self.answers = question, setting, answers

    def about(self, name: str, section: str) -> "Question":
        """Ask it of another file, whose choices are under `section`."""
        return Question(f"{name}: {self.question}", f"{section}.{self.setting}", self.answers)


def read_choices(path: Path) -> Choices:
    try:
        return choices_from_toml(path.read_bytes())
    except OSError as error:
        raise Refusal(f"Cannot open the choices file {path}: {error.strerror}.") from None


def choices_from_toml(content: bytes) -> Choices:
    try:
        return parse_choices(
            tomllib.loads(content.decode("utf-8-sig")), "The choices file has a fault."
        )
    except ValueError as error:
        raise Refusal(f"The choices file is not TOML in UTF-8: {error}.") from None


def parse_choices(fields: Mapping[str, object], fault: str) -> Choices:
    try:
        return Choices.model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise Refusal(f"{fault} {'; '.join(faults)}.") from None


def choices_to_toml(choices: Choices) -> str:
    """Write what differs from the defaults, and no value of an identifier or of free text."""
    columns = {
        name: ColumnChoice(kind=choice.kind) if choice.kind in PRIVATE else choice
        for name, choice in choices.columns.items()
        if choice != ColumnChoice()
    }
    settings = choices.model_copy(update={"columns": columns})
    return "# How Synthscope reads a table. Give this file as --columns FILE.\n" + tomli_w.dumps(
        settings.model_dump(mode="json", exclude_defaults=True)
    )
