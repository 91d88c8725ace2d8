"""What is kept of how the file spelled each column: only what enough patients have."""

import re
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import BLANK, FEWEST_PATIENTS, PRIVATE, Column, Kind
from engine.data.dataset import Schema
from engine.data.formats.cells import as_numbers
from engine.data.notations.numbers import LIMIT, Number
from engine.data.notations.protocol import Flags, matches
from engine.data.numeric import Integers
from engine.data.spellings import Declaration, Spelling
from engine.ingest.description import Description
from engine.ingest.readers.raw_table import RawColumn
from engine.ingest.readers.spelling import tidy
from engine.ingest.readers.values import Values


class _Read(NamedTuple):
    values: Values
    raw: RawColumn


class _Cell(NamedTuple):
    """One text that the file has in a column."""

    text: str
    value: float
    rows: int
    patients: frozenset[int]
    """Some of those who have it: no more than are needed."""

    @property
    def is_common(self) -> bool:
        return len(self.patients) >= FEWEST_PATIENTS


def with_spellings(schema: Schema, description: Description, patients: Integers) -> Schema:
    """Add the file's origin to a schema, and to each column that may leave its spelling."""
    read = {
        one.column.name: _Read(one.values, description.raw[one.column.name])
        for one in description.columns
    }
    leaving = [
        c for c in schema.columns if c.name in read and not (c.left_out or c.kind in PRIVATE)
    ]
    gaps = {
        c.name: _held(read[c.name], np.isnan(read[c.name].values.numbers), patients)
        for c in leaving
    }
    holders: dict[str, set[int]] = defaultdict(set)
    for cell in chain(*gaps.values()):
        holders[cell.text] |= cell.patients
    usual = {text for text, some in holders.items() if len(some) >= FEWEST_PATIENTS}
    spellings = {
        c.name: _spelling(c, read[c.name], _gaps(gaps[c.name], usual), patients) for c in leaving
    }
    columns = (
        c.model_copy(update={"spelling": spellings.get(c.name, Spelling())}) for c in schema.columns
    )
    return schema.model_copy(update={"columns": tuple(columns), "origin": description.origin})


def _spelling(
    column: Column, read: _Read, gaps: tuple[tuple[str, int], ...], patients: Integers
) -> Spelling:
    declared = read.raw.declared
    if column.threshold is not None:
        return Spelling(declared=declared and Declaration(label=declared.label, storage="string"))
    notation = None if column.kind is Kind.EMPTY else read.values.notation
    cells = _levels(column, read, patients) if column.levels else _limits(column, read, patients)
    if declared:
        declared, cells = _declaration(column, read, declared, cells, gaps, patients)
    own = tuple((value, text) for value, text in cells.items() if text != value)
    return Spelling(notation=notation, cells=own, gaps=gaps, declared=declared)


def _held(read: _Read, rows: Flags, patients: Integers) -> list[_Cell]:
    """What the file has in these rows, the commonest first."""
    if not rows.any():
        return []
    encoded = read.raw.written.filter(rows).dictionary_encode(null_encoding="encode")
    texts = tidy(encoded.dictionary.cast(pa.string()).fill_null("")).dictionary_encode()
    codes = np.asarray(texts.indices.take(encoded.indices))
    places = np.flatnonzero(rows)[np.argsort(codes, kind="stable")]
    groups = np.split(places, np.bincount(codes).cumsum()[:-1])
    cells = []
    for text, at in zip(texts.dictionary.to_pylist(), groups, strict=True):
        holders = frozenset(pd.unique(patients[at])[:FEWEST_PATIENTS])
        cells.append(_Cell(text, read.values.numbers[at[0]], len(at), holders))
    return sorted(cells, key=lambda cell: -cell.rows)


def _gaps(cells: list[_Cell], usual: set[str]) -> tuple[tuple[str, int], ...]:
    """A column with few gaps takes their spelling only if the table as a whole has enough of it."""
    kept = [cell for cell in cells if cell.is_common] or [c for c in cells if c.text in usual][:1]
    rows = sum(cell.rows for cell in kept)
    gaps = tuple((cell.text, max(round(10 * cell.rows / rows), 1)) for cell in kept)
    return gaps if any(cell.text for cell in kept) else ()


def _usual_texts(read: _Read, rows: Flags, patients: Integers) -> dict[str, str]:
    """For each value in these rows, the commonest of its texts that enough patients have."""
    cells = [cell for cell in _held(read, rows, patients) if cell.is_common][::-1]
    labels = read.values.spelled(np.array([cell.value for cell in cells], float))
    return {label: cell.text for label, cell in zip(labels, cells, strict=True)}


def _levels(column: Column, read: _Read, patients: Integers) -> dict[str, str]:
    if read.values.labels is not None and not (read.raw.declared and read.raw.order):
        return {}
    usual = _usual_texts(read, ~np.isnan(read.values.numbers), patients)
    return {level: usual[level] for level in column.levels if level in usual}


def _limits(column: Column, read: _Read, patients: Integers) -> dict[str, str]:
    """A number that is mostly given as a limit, such as <0.01, is always written as that."""
    cells, numbers = read.raw.cells, read.values.numbers
    if not (column.used and isinstance(read.values.notation, Number) and read.values.remarks):
        return {}
    is_limit = matches(pc.utf8_ltrim_whitespace(cells), LIMIT) & ~np.isnan(numbers)
    usual = _usual_texts(read, np.isin(numbers, numbers[is_limit]), patients)
    return {value: text for value, text in usual.items() if re.match(LIMIT, text)}


def _declaration(
    column: Column,
    read: _Read,
    declared: Declaration,
    cells: dict[str, str],
    gaps: tuple[tuple[str, int], ...],
    patients: Integers,
) -> tuple[Declaration, dict[str, str]]:
    """Keep the labels of the codes that can leave, and give a level that has no code a new one."""
    labels, codes = dict(declared.value_labels), {cells.get(at, at) for at in column.levels}
    held: set[str] = set()
    if labels:
        held = {c.text for c in _held(read, np.ones(len(patients), bool), patients) if c.is_common}
    leaving = {text for text, _ in gaps}
    kept = {
        code: label
        for code, label in labels.items()
        if code in held and (code in codes | leaving or not column.levels)
    }
    if declared.storage != "string":
        own = read.raw.written.unique().cast(pa.string())
        taken = {*as_numbers(pa.concat_arrays([own, pa.array(list(labels), pa.string())])).tolist()}
        free = (
            str(code) for code in range(1, len(taken) + len(column.levels) + 2) if code not in taken
        )
        for level in column.levels:
            if level not in cells and level != BLANK:
                cells[level] = next(free)
                kept[cells[level]] = level
    missing = tuple(text for text, _ in gaps if text in declared.missing)
    return declared.model_copy(
        update={"value_labels": tuple(kept.items()), "missing": missing}
    ), cells
