"""From a described table to a dataset: the split, pooling, and what the user is told."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers, from_numbers
from engine.data.outcome import outcome_in
from engine.data.split import held_out, sparing_levels
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.column_kinds import find_decimals
from engine.ingest.description import Described, Description
from engine.ingest.file_spelling import with_spellings
from engine.ingest.follow_up import check_time, find_event, seems_follow_up
from engine.ingest.given_rules import with_rules
from engine.ingest.leakage import gives_away
from engine.ingest.named_analysis import find_analysis
from engine.ingest.rare_levels import categorise
from engine.ingest.readers.raw_table import Remark, counted, joined_notes
from engine.ingest.readers.spelling import Flags
from engine.ingest.readers.values import Form
from engine.ingest.scored_levels import with_scored_levels
from engine.ingest.target import find_classes, find_positive, find_target
from engine.ingest.visit_time import courses_in
from engine.wording import listed

FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    remarks: tuple[Remark, ...]
    """The schema's notes, with the details that only the data's owner may see."""
    set_aside: dict[str, str]
    """Why each column that is not modelled is not."""


@dataclass(frozen=True, eq=False)
class _Ready:
    """One column as the dataset holds it."""

    column: Column
    numbers: Floats
    remarks: Sequence[Remark] = ()
    set_aside: str = ""


def prepare(
    description: Description, choices: Choices, seed: int, *, split: bool = True
) -> Prepared:
    """Split, pool and describe the rows. Without `split`, all are training rows."""
    rows = description.rows
    if rows < FEWEST_ROWS:
        raise Refusal(
            f"The table has {counted(rows, 'rows')}; a generator needs at least {FEWEST_ROWS}."
        )
    linked = description.patients
    patients = linked.numbers if linked else np.arange(rows)
    # No label is changed for the sake of groups that may not be patients.
    holders = patients if linked and linked.is_sure else np.arange(rows)
    chosen = find_target(description, choices)
    train = _training_rows(description, chosen, patients, seed) if split else np.ones(rows, bool)
    target = _target(chosen, holders, train) if chosen else None
    time = (
        description.find(choices.time, "The follow-up time").column.name if choices.time else None
    )
    ready = [
        target
        if target and described.column.name == target.column.name
        else _as_predictor(_ready(described, holders, train), described, target, train, time)
        for described in description.columns
    ]
    patient, visit, told = courses_in(description, [(p.column, p.numbers) for p in ready], choices)
    ready = [
        _as_time(part, described) if part.column.name == visit and part is not target else part
        for part, described in zip(ready, description.columns, strict=True)
    ]
    set_aside = {part.column.name: part.set_aside for part in ready if not part.column.used}
    if len(ready) - len(set_aside) < 2:
        needs = "A generator needs at least two columns to model."
        raise Refusal(" ".join([needs, *_reasons(set_aside)]))
    columns, about_levels = with_scored_levels(
        [part.column for part in ready],
        [part.numbers for part in ready],
        train,
        target.column.name if target else None,
    )
    about_columns = (remark for part in ready for remark in part.remarks)
    remarks = (*description.remarks, *about_columns, *about_levels, *told)
    if linked:
        remarks = tuple(remark.uncounted() for remark in remarks)
    schema = Schema(
        name=description.name,
        columns=tuple(columns),
        target=target.column.name if target else None,
        positive=_positive(target, {p.column.name: p for p in ready}.get(time or ""), choices),
        time=time,
        linked_by=linked.columns if linked else (),
        patient=patient,
        visit=visit,
        outsider=choices.outsider.among([p.column.name for p in ready if p.column.used]),
        notes=(*_reasons(set_aside), *joined_notes(remarks)),
    )
    schema = schema.model_copy(update={"analysis": find_analysis(schema, choices)})
    schema = with_spellings(schema, description, holders)
    used = [part for part in ready if part.column.used]
    tables = (
        pd.DataFrame(
            {p.column.name: from_numbers(p.numbers[side], p.column) for p in used}, copy=False
        )
        for side in (train, ~train)
    )
    numbered = (pd.factorize(patients[side])[0] if linked else None for side in (train, ~train))
    dataset, about_rules = with_rules(Dataset(schema, *tables, *numbered), choices)
    return Prepared(dataset, (*remarks, *about_rules), set_aside)


def _training_rows(
    description: Description, target: Described | None, patients: Integers, seed: int
) -> Flags:
    strata = np.zeros(description.rows)
    if target:
        strata = outcome_in(target.column).strata(target.values.numbers)
    test = held_out(strata, patients, seed)
    if description.patients and not description.patients.is_sure:
        levels = [c.values.numbers for c in description.columns if c.column.is_category]
        test = sparing_levels(test, patients, levels)
    return ~test


def _target(chosen: Described, patients: Integers, train: Flags) -> _Ready:
    if chosen.column.is_category:
        return _Ready(*find_classes(chosen, patients, train))
    ready = _ready(chosen, patients, train)
    if ready.set_aside:
        raise Refusal(f"{chosen.column.name} cannot be the target ({ready.set_aside}).")
    return ready


def _positive(target: _Ready | None, time: _Ready | None, choices: Choices) -> str | None:
    if target is None:
        return None
    if time is None:
        return find_positive(target.column, target.numbers, choices.positive)
    check_time(time.column, time.numbers, target.column)
    return find_event(target.column, choices.positive)


def _ready(described: Described, patients: Integers, train: Flags) -> _Ready:
    column, numbers, why = described.column, described.values.numbers, described.set_aside
    if not column.left_out and (column.is_category or column.kind is Kind.CONSTANT):
        column, numbers, remarks = categorise(described, patients, train)
        if not column.used:
            why = why or ("nearly constant" if column.levels else "only rare values")
            return _Ready(column, numbers, remarks, why)
        return _Ready(column, numbers, remarks)
    if column.used and len(pd.unique(patients[train & ~np.isnan(numbers)])) < FEWEST_PATIENTS:
        column, why = column.model_copy(update={"kind": Kind.EMPTY}), "too few patients have it"
    if column.used:
        described.values.check_range()
    if column.kind is Kind.DATE and not column.has_time:
        numbers = numbers / SECONDS_A_DAY
    return _Ready(column, numbers, set_aside=why)


def _as_time(ready: _Ready, described: Described) -> _Ready:
    """A few visit times look like ranks, but how far apart they lie matters."""
    values = described.values
    if not ready.column.is_category or described.choice.kind or values.form is not Form.NUMBER:
        return ready
    changes: dict[str, object] = {"kind": Kind.INTEGER, "predictor": ready.column.predictor}
    if not values.whole:
        changes |= {"kind": Kind.CONTINUOUS, "decimals": find_decimals(values.distinct)}
    return _Ready(described.column.model_copy(update=changes), values.numbers)


def _as_predictor(
    ready: _Ready, described: Described, target: _Ready | None, train: Flags, time: str | None
) -> _Ready:
    name, remarks = ready.column.name, ready.remarks
    if target is None or not ready.column.used or described.choice.predictor or name == time:
        return ready
    if target.column.levels and seems_follow_up(
        ready.column, ready.numbers, target.column, target.numbers
    ):
        note = f"{name} seems to be a follow-up time: synthesised, but not used as a predictor."
        if time is None:
            note += " To model the time until the event, choose it as the follow-up time (--time)."
        column = ready.column.model_copy(update={"predictor": False, "is_follow_up": True})
        return _Ready(column, ready.numbers, (*remarks, Remark(note, column=name)))
    if described.choice.predictor is None:
        classes = outcome_in(target.column).strata(target.numbers)
        how = gives_away(ready.column, ready.numbers[train], classes[train])
        if how is None:
            return ready
        note = f"In {name}, {how} give the target away: synthesised, but not used as a predictor."
        remarks = (*remarks, Remark(note, column=name))
    return _Ready(ready.column.model_copy(update={"predictor": False}), ready.numbers, remarks)


def _reasons(set_aside: dict[str, str]) -> list[str]:
    return [
        f"Set aside ({why}): {listed([name for name in set_aside if set_aside[name] == why])}."
        for why in dict.fromkeys(set_aside.values())
    ]
