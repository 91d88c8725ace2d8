"""The column to predict: a number, or classes with a positive one."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.numeric import Floats, Integers
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.description import Described, Description
from engine.ingest.rare_levels import categorise
from engine.ingest.readers.raw_table import Remark, counted
from engine.ingest.readers.spelling import Flags, fold, spell
from engine.ingest.readers.values import Form, Values

MOST_NUMBERED_CLASSES = 10
MOST_CLASSES = 100


def is_measurement(described: Described) -> bool:
    """Tell whether the column has too many numbers to take each as a class."""
    values = described.values
    many = len(values.distinct) > MOST_NUMBERED_CLASSES
    return values.form is Form.NUMBER and many and not described.column.is_category


def find_target(description: Description, choices: Choices) -> Described | None:
    if choices.target is None:
        if choices.positive is not None or choices.threshold is not None:
            raise Refusal("A positive class or a threshold needs a target. Name one too.")
        if choices.time or choices.exposure or choices.adjust:
            raise Refusal("A follow-up time or an analysis needs a target. Name one too.")
        return None
    target = description.find(choices.target, "The target")
    column, values = target.column, target.values
    if column.kind is Kind.CONSTANT:
        raise Refusal(
            f"The target {column.name} has only one class, so there is nothing to predict."
        )
    if target.set_aside or column.kind is Kind.DATE:
        raise Refusal(
            f"{column.name} cannot be the target ({target.set_aside or 'dates'}). Choose another."
        )
    if choices.threshold is not None:
        return _cut(target, choices.threshold)
    if is_measurement(target):
        return target
    if len(values.distinct) > MOST_CLASSES:
        raise Refusal(f"The target {column.name} has more than {MOST_CLASSES} classes.")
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
        raise Refusal(f"The threshold must lie within the range of {name}; got {at}.")
    levels = (f"below {at}", f"at least {at}")
    update = {"kind": Kind.BINARY, "decimals": None, "threshold": threshold}
    return Described(
        target.column.model_copy(update=update),
        Values(name, Form.LABEL, cut(values.numbers, threshold), pa.array(levels)),
        target.choice.model_copy(update={"levels": levels}),
    )


def cut(numbers: Floats, threshold: float) -> Floats:
    return np.where(np.isnan(numbers), np.nan, numbers >= threshold)


def find_positive(target: Column, classes: Floats, chosen: str | None) -> str | None:
    """Take the chosen class, or else the rarer of two."""
    if len(target.levels) != 2:
        if chosen is not None:
            raise Refusal(
                f"A positive class needs a target of two classes, and {target.name} has more."
            )
        return None
    if chosen is None:
        return target.levels[int((classes == 1).sum() <= (classes == 0).sum())]
    return level_named(target, chosen)


def level_named(target: Column, chosen: str) -> str:
    for level in sorted(target.levels, key=lambda level: level != chosen):
        if fold(level) == fold(chosen):
            return level
    raise Refusal(f"The positive class must be one of the classes of {target.name}; got {chosen}.")


def find_classes(
    target: Described, patients: Integers, train: Flags
) -> tuple[Column, Floats, list[Remark]]:
    """Keep the classes that enough patients hold; return the column, each row's, and remarks."""
    column, classes, remarks = categorise(target, patients, train, is_target=True)
    if len(column.levels) < 2:
        raise Refusal(
            f"The target {column.name} needs two classes that at least {FEWEST_PATIENTS} patients "
            "each hold in the training rows. Choose another target, or none."
        )
    if len(column.levels) == 2:
        column = column.model_copy(update={"kind": Kind.BINARY})
    if gaps := np.isnan(classes).sum():
        note = (
            f"The target {column.name} has gaps ({counted(gaps, 'rows')}). "
            "Those rows are synthesised, but classifiers skip them."
        )
        remarks.append(Remark(note, column=column.name))
    return column, classes, remarks
