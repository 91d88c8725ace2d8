"""From a described table to a dataset: the target, the split, pooling, and what the user is told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.data.choices import Choices
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.describing import Described, Description
from engine.data.giveaways import gives_away
from engine.data.numeric import SECONDS_A_DAY, Floats, from_numbers
from engine.data.pooling import categorise
from engine.data.reading.raw import FEWEST_PATIENTS, Remark, counted
from engine.data.reading.spelling import fold, spell
from engine.data.reading.values import Form, Values
from engine.data.splitting import held_out
from engine.errors import Refusal

FEWEST_ROWS = 20
MOST_NUMBERED_CLASSES = 10
MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    remarks: tuple[Remark, ...]
    """The schema's notes, with the details that only the data's owner may see."""
    set_aside: dict[str, str]
    """Why each column that is not modelled is not."""


def prepare(
    description: Description, choices: Choices, seed: int, *, split: bool = True
) -> Prepared:
    rows = description.rows
    if rows < FEWEST_ROWS:
        raise Refusal(
            f"The table has {counted(rows, 'rows')}, and a generator needs at least {FEWEST_ROWS}."
        )
    target = _target(description, choices)
    patients = np.arange(rows) if description.patients is None else description.patients
    train = np.ones(rows, bool)
    classes = np.zeros(rows)
    if target:
        target_column, classes, _ = categorise(target, patients, train, pool=False)
    if split:
        train = ~held_out(classes, patients, seed)
    columns, numbers, set_aside = [], {}, {}
    remarks = list(description.remarks)
    for described in description.columns:
        column, why = described.column, described.set_aside
        values = described.values.numbers
        if target and column.name == target.column.name:
            column, values = target_column, classes
            remarks += _about_target(column, classes)
        elif not column.left_out and (column.is_category or column.kind is Kind.CONSTANT):
            column, values, told = categorise(described, patients, train, pool=True)
            remarks += told
            why = why or (
                ""
                if column.used
                else "too few patients share its other values"
                if column.levels
                else "too few patients share any of its values"
            )
        elif column.used and len(np.unique(patients[train & ~np.isnan(values)])) < FEWEST_PATIENTS:
            column, why = (
                column.model_copy(update={"kind": Kind.EMPTY}),
                "too few patients have a value",
            )
        if column.used and target and column is not target_column:
            column = _as_predictor(column, described, values[train], classes[train], remarks)
        if column.used:
            seconds_to_days = column.kind is Kind.DATE and not column.has_time
            numbers[column.name] = from_numbers(
                values / SECONDS_A_DAY if seconds_to_days else values, column
            )
        else:
            set_aside[column.name] = why
        columns.append(column)
    if len(numbers) < 2:
        raise Refusal(
            f"A generator needs at least two columns to model. {' '.join(_reasons(set_aside))}".strip()
        )
    schema = Schema(
        name=description.name,
        columns=tuple(columns),
        target=target.column.name if target else None,
        positive=_positive(target_column, classes, choices.positive) if target else None,
        notes=(*_reasons(set_aside), *(remark.note for remark in remarks)),
    )
    table = pd.DataFrame(numbers)
    parts = (table[rows].reset_index(drop=True) for rows in (train, ~train))
    numbered = None if description.patients is None else pd.factorize(patients[train])[0]
    return Prepared(Dataset(schema, next(parts), next(parts), numbered), tuple(remarks), set_aside)


def needs_threshold(described: Described) -> bool:
    """Whether the column has too many numbers to take each as a class."""
    values = described.values
    many = len(values.distinct) > MOST_NUMBERED_CLASSES
    return values.form is Form.NUMBER and many and not described.column.is_category


def _target(description: Description, choices: Choices) -> Described | None:
    if choices.target is None:
        if choices.positive is not None or choices.threshold is not None:
            raise Refusal("A positive class or a threshold needs a target. Name one too.")
        return None
    target = description.find(choices.target, "The target")
    column, values = target.column, target.values
    if column.kind is Kind.CONSTANT:
        raise Refusal(
            f"The target {column.name} has only one class, so there is nothing to predict."
        )
    if target.set_aside or column.kind is Kind.DATE:
        raise Refusal(
            f"{column.name} cannot be the target: {target.set_aside or 'it holds dates'}."
        )
    if choices.threshold is not None:
        return _cut(target, choices.threshold)
    if needs_threshold(target):
        raise Refusal(
            f"The target {column.name} is a measurement, and a target needs classes. To cut it in "
            'two, put a line such as "threshold = 7" in a file, and give that as --columns FILE.'
        )
    if len(values.distinct) > MOST_CLASSES:
        raise Refusal(
            f"The target {column.name} has {len(values.distinct):,} classes, and the limit is {MOST_CLASSES}."
        )
    kind = column.kind if column.is_category else Kind.ORDINAL
    kind = Kind.BINARY if len(values.distinct) <= 2 else kind
    return replace(target, column=column.model_copy(update={"kind": kind, "decimals": None}))


def _cut(target: Described, threshold: float) -> Described:
    name, values, at = target.column.name, target.values, spell(threshold)
    if values.form is not Form.NUMBER:
        raise Refusal(
            f"A threshold needs a target of numbers, and {name} holds {values.form.value}."
        )
    if not values.distinct[0] < threshold <= values.distinct[-1]:
        raise Refusal(
            f"The threshold {at} leaves every value of {name} on one side. Choose one within its range."
        )
    levels = (f"below {at}", f"at least {at}")
    update = {"kind": Kind.BINARY, "decimals": None, "threshold": threshold}
    return Described(
        target.column.model_copy(update=update),
        Values(name, Form.LABEL, cut(values.numbers, threshold), pa.array(levels)),
        target.choice.model_copy(update={"levels": levels}),
    )


def cut(numbers: Floats, threshold: float) -> Floats:
    return np.where(np.isnan(numbers), np.nan, numbers >= threshold)


def _positive(target: Column, classes: Floats, chosen: str | None) -> str | None:
    """The rarer of two classes, unless one is chosen."""
    if len(target.levels) != 2:
        if chosen is not None:
            raise Refusal(
                f"A positive class needs a target of two classes, and {target.name} has more."
            )
        return None
    if chosen is None:
        return target.levels[int((classes == 1).sum() <= (classes == 0).sum())]
    for level in sorted(target.levels, key=lambda level: level != chosen):
        if fold(level) == fold(chosen):
            return level
    raise Refusal(f"The positive class must be one of the two in {target.name}; got {chosen}.")


def _about_target(target: Column, classes: Floats) -> list[Remark]:
    notes = []
    if gaps := np.isnan(classes).sum():
        notes.append(
            f"The target {target.name} has gaps ({counted(gaps, 'rows')}). Those rows are synthesised, but classifiers skip them."
        )
    if np.unique(classes[~np.isnan(classes)], return_counts=True)[1].min() < FEWEST_PATIENTS:
        notes.append(
            f"The target {target.name} has a class of fewer than {FEWEST_PATIENTS} rows. It was not pooled, and its scores are unsure."
        )
    return [Remark(note, column=target.name) for note in notes]


def _as_predictor(
    column: Column, described: Described, numbers: Floats, classes: Floats, remarks: list[Remark]
) -> Column:
    predictor = described.choice.predictor
    if predictor is None and (how := gives_away(column, numbers, classes)):
        note = f"{column.name} gives the target away by {how}. It is synthesised, but left out of the predictors."
        remarks.append(Remark(note, column=column.name))
        predictor = False
    return column.model_copy(update={"predictor": predictor is not False})


def _reasons(set_aside: dict[str, str]) -> Sequence[str]:
    return [f"{name} was set aside: {why}." for name, why in set_aside.items()]
