"""From the options of a function or command to the engine's specs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import pandas as pd

from engine.errors import Refusal
from engine.generators.protocol import Value
from engine.ingest.choices import Choices, parse_choices, read_choices
from engine.ingest.readers.files import File
from engine.ingest.readers.raw_table import RawTable
from engine.ingest.readers.typed import read_frame
from engine.study.spec import Source, Study, parse_study

Data: TypeAlias = pd.DataFrame | str | Path
"""A table, a file's path, or a built-in table's name."""
Settings = Mapping[str, Mapping[str, Value]]


class Reading(TypedDict, total=False):
    """How the real table is read. Each option replaces that of the saved choices."""

    columns: str | Path | Mapping[str, Any]
    """A file of saved choices, or what its `columns` holds: the choices for each column."""
    target: str
    positive: str
    threshold: float
    patient: str
    known: Sequence[str]
    sensitive: Sequence[str]
    sheet: str
    header: bool
    encoding: str
    decimal: Literal["point", "comma"]
    date_order: Literal["day-first", "month-first"]


def choices_of(reading: Reading) -> Choices:
    given = {name: value for name, value in reading.items() if value is not None}
    saved: dict[str, Any] = {}
    if isinstance(path := given.get("columns"), str | Path):
        saved = read_choices(Path(path).expanduser()).model_dump(exclude_defaults=True)
        del given["columns"]
    # What was saved about one target says nothing of another.
    if saved.get("target") and given.get("target", saved["target"]) != saved["target"]:
        saved |= {"positive": None, "threshold": None}
    return parse_choices(saved | given, "An option is wrong.")


def opened(data: Data, name: str) -> str | RawTable:
    """Read a DataFrame under this name, and leave a path or a built-in name as text."""
    if isinstance(data, pd.DataFrame):
        return read_frame(data, name)
    if not isinstance(data, str | Path):
        raise Refusal(f"A table must be a DataFrame, a path or a name, not {type(data).__name__}.")
    return str(data)


def as_file(data: Data, name: str) -> File:
    table = opened(data, name)
    return Path(table).expanduser() if isinstance(table, str) else table


def study_on(table: str | RawTable, reading: Reading, **fields: Any) -> Study:
    """Describe a study of one table. A field that is None takes its default."""
    source = Source(data=getattr(table, "name", table), columns=choices_of(reading))
    given = {name: value for name, value in fields.items() if value is not None}
    lists = {
        name: [given[name]]
        for name in given.keys() & {"generators", "classifiers", "epochs"}
        if isinstance(given[name], str | int)
    }
    return parse_study({"datasets": [source], **given, **lists})
