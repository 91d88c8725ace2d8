"""SPSS, Stata and SAS transport files, with the real file's codes and labels."""

import re
import tempfile
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import Column, Kind
from engine.data.formats.cells import (
    as_numbers,
    by_level,
    gap_cells,
    labels_of,
    numbers_of,
    spelled_cells,
    typed_cells,
)
from engine.data.notations.compounds import Clock
from engine.data.notations.time_scales import time_scale
from engine.data.spellings import Declaration
from engine.errors import Refusal

MOST_DECLARED = 3
"""SPSS takes no more missing codes for one column."""


@dataclass(frozen=True)
class Package:
    """What one program allows, and how it shows a date, a date with a time, and a duration."""

    title: str
    writer: str
    unfit: str
    """Matches what a name must not have."""
    reserved: str
    name_bytes: int
    label_bytes: int
    displays: tuple[str, str, str]
    stamp: tuple[bytes, bytes]
    """Matches the time of writing, and what replaces it."""


PACKAGES = {
    "sav": Package(
        "SPSS", "write_sav", r"[^\w.@#$]|\.$", "(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with)",
        64, 255, ("SDATE10", "DATETIME20", "TIME10"),
        (rb"\d\d [A-Z][a-z]{2} \d{4}:\d\d:\d\d", b"01 Jan 0000:00:00"),
    ),
    "dta": Package(
        "Stata", "write_dta", r"\W", r"byte|double|float|if|in|int|long|str\w*\d|strL|using|with",
        32, 80, ("%td", "%tc", "%tcHH:MM:SS"),
        (rb"\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d", b"01 Jan 2000 00:00"),
    ),
    "xpt": Package(
        "SAS", "write_xport", r"[^A-Za-z0-9_]", "",
        32, 255, ("YYMMDD10", "DATETIME20", "TIME10"),
        (rb"\d\d[A-Z]{3}\d\d(:\d\d){3}", b"01JAN00:00:00:00"),
    ),
}  # fmt: skip


@dataclass
class _Variable:
    values: np.ndarray
    display: str = ""
    value_labels: dict[float | str, str] = field(default_factory=dict)
    missing: list[float | str] = field(default_factory=list)


def statistical_bytes(table: pd.DataFrame, columns: list[Column], format: str, own: str) -> bytes:
    """Write a file of this format, from a table whose real file had the format `own`."""
    import pyreadstat

    package = PACKAGES[format]
    is_own = format == {"por": "sav", "sas7bdat": "xpt"}.get(own, own)
    named = dict(zip(fit_names([c.name for c in columns], format), columns, strict=True))
    found = {name: _variable(table, column, format, is_own) for name, column in named.items()}
    labels = {
        name: _cut(c.spelling.label or c.name * (c.name != name), package.label_bytes) or None
        for name, c in named.items()
    }
    options = {
        "column_labels": labels,
        "variable_format": {name: one.display for name, one in found.items() if one.display},
    }
    missing = {name: one.missing for name, one in found.items() if one.missing}
    if format == "xpt":
        # Fewer programs read version 8, so that is for what version 5 cannot hold.
        texts = (text for v in found.values() if v.values.dtype == object for text in set(v.values))
        is_short = all(
            len(text.encode()) <= most
            for some, most in ((named, 8), (filter(None, labels.values()), 40), (texts, 200))
            for text in some
        )
        options |= {"file_format_version": 5 if is_short else 8, "table_name": "DATA"}
    else:
        options["variable_value_labels"] = {
            n: v.value_labels for n, v in found.items() if v.value_labels
        }
        options["missing_ranges" if format == "sav" else "missing_user_values"] = missing
    if format == "sav":
        options["variable_measure"] = {name: _measure(column) for name, column in named.items()}
    frame = pd.DataFrame({name: one.values for name, one in found.items()})
    with tempfile.TemporaryDirectory() as folder:
        try:
            getattr(pyreadstat, package.writer)(frame, path := Path(folder, "table"), **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise Refusal(f"{package.title} cannot hold this table ({error}). Write CSV.") from None
        content = path.read_bytes()
    head = 560 if format == "xpt" else 160
    return re.sub(*package.stamp, content[:head]) + content[head:]


def fit_names(names: list[str], format: str) -> list[str]:
    """Change those names that the format does not allow, and keep all distinct."""
    package, taken = PACKAGES[format], {}
    for name in names:
        if format == "xpt":
            name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
        name = re.sub(f"(?:{package.unfit})+", "_", name)
        if not name[0].isalpha() or re.fullmatch(package.reserved, name):
            name = f"v{name}" if name[0] == "_" else f"v_{name}"
        fit, repeat = _cut(name, package.name_bytes), 1
        while (key := fit if format == "dta" else fit.lower()) in taken:
            repeat += 1
            fit = f"{_cut(name, package.name_bytes - 4)}_{repeat}"
        taken[key] = fit
    return list(taken.values())


def _variable(table: pd.DataFrame, column: Column, format: str, is_own: bool) -> _Variable:
    declared = column.spelling.declared or Declaration()
    is_own &= column.spelling.declared is not None
    is_text = declared.storage == "string"
    # A transport file has no value labels, and Stata has none for text.
    has_labels = bool(declared.value_labels) and format in ("sav", "dta")[: 2 - is_text]
    is_coded = has_labels or (is_own and not declared.value_labels)
    display = declared.display if is_own and is_coded else ""
    clock = column.spelling.notation if isinstance(column.spelling.notation, Clock) else None
    if (column.kind is Kind.DATE or clock) and (not is_own or time_scale(format, display)):
        display = display or PACKAGES[format].displays[2 if clock else column.has_time]
        scale = time_scale(format, display)
        assert scale
        seconds = numbers_of(table[column.name]) * (clock.step if clock else 1)
        cells = pa.array(scale.count(seconds), from_pandas=True).cast(pa.string())
    elif is_coded:
        cells = spelled_cells(table, column)
    else:
        return _Variable(_untouched(table, column))
    code = str if is_text and is_coded else _code
    found = _Variable(np.empty(0), display)
    if has_labels:
        found.value_labels = {
            code(at): _cut(label, 120 if format == "sav" else 32_000)
            for at, label in declared.value_labels
            if is_own or at not in declared.missing
        }
    if is_own:
        kept = declared.missing[: MOST_DECLARED if format == "sav" else None]
        gaps = gap_cells(cells, column)
        undeclared = pc.is_in(gaps, pa.array(declared.missing[len(kept) :], pa.string()))
        cells = pc.coalesce(cells, pc.if_else(undeclared, None, gaps))
        found.missing = list(map(code, kept))
    if code is str:
        found.values = _texts(cells)
    else:
        found.values = _numbers(cells, format, "int" in declared.storage)
    return found


def _untouched(table: pd.DataFrame, column: Column) -> np.ndarray:
    cells = typed_cells(table, column)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return np.asarray(cells.cast(pa.float64(), safe=False))
    if column.levels:
        cells = by_level(table, column, pa.array(labels_of(column), pa.string()))
    return _texts(cells)


def _texts(cells: pa.Array) -> np.ndarray:
    return cells.fill_null("").to_numpy(zero_copy_only=False)


def _numbers(cells: pa.Array, format: str, is_whole: bool) -> np.ndarray:
    numbers = as_numbers(cells)
    if format != "dta":
        return numbers
    # Stata's missing values .a to .z go as letters among the numbers.
    if (tagged := np.isnan(numbers) & np.asarray(cells.is_valid())).any():
        return np.where(tagged, _texts(cells), numbers.astype(object))
    return numbers.astype(np.int32) if is_whole and not (numbers % 1).any() else numbers


def _code(text: str) -> float | str:
    if text.isalpha():
        return text
    return int(number) if (number := float(text)).is_integer() else number


def _measure(column: Column) -> str:
    if declared := column.spelling.declared:
        return declared.measure
    return "ordinal" if column.kind is Kind.ORDINAL else "nominal" if column.levels else "scale"


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
