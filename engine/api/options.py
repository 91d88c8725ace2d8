"""From the options of a function or command to the engine's specs."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from engine.api.frames import from_frame
from engine.data.columns import find_name
from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.generators.protocol import Value
from engine.ingest.choices import Choices, parse_choices, read_choices
from engine.ingest.readers.files import File
from engine.ingest.readers.raw_table import RawTable
from engine.paths import expanded
from engine.study.spec import Source, Study, parse_study

Data: TypeAlias = pd.DataFrame | str | Path
"""A table, a file's path, or a built-in table's name."""
Settings = Mapping[str, Mapping[str, Value]]
Shares = Mapping[Any, float | Mapping[Any, float]]
"""By column and then level, or by `column:level`, or by the target's class alone."""
Names = Sequence[str] | str
Label = str | bool | int | float
"""A column's name or a class, as the DataFrame holds it."""
P = ParamSpec("P")
T = TypeVar("T")

LISTS = ("known", "sensitive", "adjust")
AS_KEYWORD = "In Python, give that option or line as a keyword, such as patient='none'."


class Reading(TypedDict, total=False):
    """How the real table is read. Each option replaces that of the saved choices."""

    columns: str | Path | Mapping[Any, Any]
    """A file of saved choices, or what its `columns` holds: the choices for each column."""
    target: Label
    positive: Label
    threshold: float
    time: Label
    exposure: Label
    adjust: Label | Sequence[Label]
    patient: Label | Sequence[Label]
    visit: Label
    known: Label | Sequence[Label]
    sensitive: Label | Sequence[Label]
    sheet: str
    header: bool
    encoding: str
    decimal: Literal["point", "comma"]
    date_order: Literal["day-first", "month-first"]
    supplied: Mapping[str, Any]
    """Those last five for the synthetic table of `evaluate`. The real one's do not apply to it."""
    unseen: Mapping[str, Any]
    """The same for its test rows."""


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Refuse an option that the function lacks, or that is not of its annotated type."""
    kinds = function.__annotations__ | Reading.__annotations__
    del kinds["reading"], kinds["return"]

    @wraps(function)
    def call(*tables: P.args, **options: P.kwargs) -> T:
        for name, value in options.items():
            if name not in kinds:
                raise Refusal(f"There is no option {name!r}. Choose from {', '.join(kinds)}.")
            if value is not None and kinds[name] not in (Data, Data | None):
                options[name] = _valid(name, value, kinds[name])
        for name in [name for name in function.__kwdefaults__ or () if options.get(name) is None]:
            options.pop(name, None)
        try:
            return function(*tables, **options)
        except Refusal as refusal:
            if re.search(r"[ (]--\w", str(refusal)):
                refusal.add_note(AS_KEYWORD)
            raise

    return call


def _valid(name: str, value: Any, kind: Any) -> Any:
    if isinstance(value, pd.Series | Mapping) and name in ("shares", "means"):
        value = {k: v.to_dict() if isinstance(v, pd.Series) else v for k, v in value.items()}
    elif isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        value = value.tolist()
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise Refusal(f"{name}: {error.errors()[0]['msg']}.") from None


def choices_of(reading: Reading) -> Choices:
    """Lay the options over the saved choices."""
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    for name in given.keys() & {
        *LISTS,
        "target",
        "positive",
        "time",
        "exposure",
        "patient",
        "visit",
    }:
        value = given[name]
        labels = [str(one) for one in ([value] if isinstance(value, Label) else value)]
        given[name] = labels if name in LISTS else ",".join(labels)
    saved: dict[str, Any] = {}
    if isinstance(path := given.get("columns"), str | Path):
        saved = read_choices(expanded(path)).model_dump(exclude_defaults=True)
        del given["columns"]
    # What was saved about one target says nothing of another.
    if saved.get("target") and given.get("target", saved["target"]) != saved["target"]:
        saved |= {"positive": None, "threshold": None, "time": None}
    return parse_choices(saved | given, "An option is wrong.")


def cohort_of(
    schema: Schema, shares: Shares | None, means: Mapping[Any, float] | None
) -> dict[str, object] | None:
    """Sort shares by column, as the fields of a `Cohort`. None if nothing is set."""
    by_column: dict[str, dict[str, float]] = {}
    for key, asked in (shares or {}).items():
        if isinstance(asked, Mapping):
            by_column.setdefault(str(key), {}).update({str(k): v for k, v in asked.items()})
        else:
            column, level = _level_named(schema, str(key))
            by_column.setdefault(column, {})[level] = asked
    averages = {str(column): mean for column, mean in (means or {}).items()}
    return {"shares": by_column, "means": averages} if by_column or averages else None


def _level_named(schema: Schema, text: str) -> tuple[str, str]:
    """Names and labels may hold colons too, so each colon is tried in turn."""
    names, target = [column.name for column in schema.used], schema.target
    if target and text in schema.column(target).levels:
        return target, text
    cuts = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == ":"]
    for column, level in cuts:
        if found := find_name(column, names):
            return found, level
    if cuts:
        return cuts[0]
    if target is None:
        raise Refusal(f"The share of {text!r} needs a target, or its column: COLUMN:{text}.")
    return target, text


def opened(data: Data, name: str) -> str | RawTable:
    """Read a DataFrame under this name, and leave a path or a built-in name as text."""
    if isinstance(data, pd.DataFrame):
        return from_frame(data, name)
    if not isinstance(data, str | Path):
        raise Refusal(f"A table must be a DataFrame, a path or a name, not {type(data).__name__}.")
    return str(data)


def as_file(data: Data, name: str) -> File:
    table = opened(data, name)
    return expanded(table) if isinstance(table, str) else table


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
