"""What is kept of how the file spelled each column: only what enough patients have."""

from collections import defaultdict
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
from engine.ingest.readers.spelling import spell, tidy
from engine.ingest.readers.values import Values


class _Read(NamedTuple):
    values: Values
    raw: RawColumn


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
    for held in gaps.values():
        for text, some in held.groupby("text", observed=True)["patient"]:
            holders[str(text)].update(some.unique()[:FEWEST_PATIENTS])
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


def _held(read: _Read, rows: Flags, patients: Integers) -> pd.DataFrame:
    """These rows' values, what the file has for each, and whose they are."""
    encoded = read.raw.written.filter(rows).dictionary_encode(null_encoding="encode")
    texts = tidy(encoded.dictionary.cast(pa.string()).fill_null(""))
    text = texts.take(encoded.indices).dictionary_encode().to_pandas()
    return pd.DataFrame(
        {"value": read.values.numbers[rows], "text": text, "patient": patients[rows]}
    )


def _common(held: pd.DataFrame, by: list[str]) -> pd.Series:
    """The number of rows for each key that enough patients have, the commonest first."""
    counts = held.groupby(by, observed=True)["patient"].agg(["size", "nunique"])
    return counts["size"][counts["nunique"] >= FEWEST_PATIENTS].sort_values(
        ascending=False, kind="stable"
    )


def _gaps(held: pd.DataFrame, usual: set[str]) -> tuple[tuple[str, int], ...]:
    """A column with few gaps takes their spelling only if the table as a whole has enough of it."""
    if len(counts := _common(held, ["text"])):
        gaps = [(str(text), max(round(10 * n / counts.sum()), 1)) for text, n in counts.items()]
    else:
        gaps = [(str(text), 10) for text in held["text"].value_counts().index if text in usual][:1]
    return tuple(gaps) if any(text for text, _ in gaps) else ()


def _levels(column: Column, read: _Read, patients: Integers) -> dict[str, str]:
    values = read.values
    if values.labels is not None and not (read.raw.declared and read.raw.order):
        return {}
    held = _held(read, ~np.isnan(values.numbers), patients)

    common = list(_common(held, ["value", "text"]).index)
    labels = values.spelled(np.array([value for value, _ in common], float))
    found = zip(labels[::-1], common[::-1], strict=True)
    return {label: text for label, (_, text) in found if label in column.levels}


def _limits(column: Column, read: _Read, patients: Integers) -> dict[str, str]:
    """A number that is mostly given as a limit, such as <0.01, is always written as that."""
    cells, numbers = read.raw.cells, read.values.numbers
    if not (column.used and isinstance(read.values.notation, Number) and read.values.remarks):
        return {}
    is_limit = matches(pc.utf8_ltrim_whitespace(cells), LIMIT) & ~np.isnan(numbers)
    held = _held(read, np.isin(numbers, numbers[is_limit]), patients)
    usual = dict(_common(held, ["value", "text"]).index[::-1])
    return {spell(value): text for value, text in usual.items() if text[0] in "<>≤≥"}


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
        held = set(_common(_held(read, np.ones(len(patients), bool), patients), ["text"]).index)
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
