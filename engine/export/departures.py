"""Where an exported table departs from the real one, in sentences for its recipient."""

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column
from engine.data.dataset import Dataset
from engine.data.neighbours import count_patients
from engine.data.numeric import Integers
from engine.protection.request import ExportRequest
from engine.rules.discovery import find_rules
from engine.wording import listed

SHARE_THAT_MATTERS = 0.05
ERRORS = 3.0


def departures(dataset: Dataset, table: pd.DataFrame, request: ExportRequest) -> list[str]:
    """Name each pooled column, waived rule and changed share, but no real share or rare label."""
    schema, said = dataset.schema, []
    pooled: dict[str, list[str]] = {}
    for column in schema.columns:
        if (column.pooled_into or column.rare_as_gaps) and not column.left_out:
            into = f'"{column.pooled_into}"' if column.pooled_into else "gaps"
            pooled.setdefault(into, []).append(column.name)
    if pooled:
        where = "; ".join(f"{listed(names)} (into {into})" for into, names in pooled.items())
        said.append(
            f"Levels that fewer than {FEWEST_PATIENTS} patients hold were pooled in {where}."
        )
    if removed := [c.name for c in schema.used if c.is_category and _has_rare_level(dataset, c)]:
        said.append(
            f"In {listed(removed)}, levels that fewer than {FEWEST_PATIENTS} patients may hold "
            "were replaced by others."
        )
    if request.waived_rules:
        waived = (rule for rule in find_rules(dataset) if rule.key in request.waived_rules)
        said += [f"This rule was waived, so rows may break it: {rule.sentence}" for rule in waived]
    if request.class_shares is not None:
        outcome = schema.needed_outcome()
        shares = table[outcome.name].value_counts(normalize=True, sort=False).items()
        chosen = ", ".join(f"{label} {share:.1%}" for label, share in shares if share)
        said.append(
            f"The shares of {outcome.name} were chosen, not observed: {chosen}. Prevalences, "
            "predicted risks and averages over all rows do not reflect the real data."
        )
    categories = [
        column
        for column in schema.used
        if column.is_category and not (request.class_shares and column.name == schema.target)
    ]
    if changes := [text for c in categories for text in _changed_shares(dataset, table, c)]:
        said.append(f"Shares differ clearly from the real rows': {listed(changes)}.")
    return said


def _holders(dataset: Dataset, column: Column) -> Integers:
    codes = dataset.train[column.name].cat.codes.to_numpy()
    return count_patients(codes, dataset.train_owners, len(column.levels))


def _has_rare_level(dataset: Dataset, column: Column) -> bool:
    """Where rows only may be one patient's, such a level stays in the dataset until protection."""
    holders = _holders(dataset, column)
    return bool(((holders > 0) & (holders < FEWEST_PATIENTS)).any())


def _changed_shares(dataset: Dataset, table: pd.DataFrame, column: Column) -> list[str]:
    holders, levels = _holders(dataset, column), len(column.levels)
    real, made = (
        rows[column.name].value_counts(sort=False).to_numpy() / len(rows)
        for rows in (dataset.train, table)
    )
    by_chance = ERRORS * np.sqrt(real * (1 - real) / len(table))
    moved = np.abs(made - real) > np.maximum(by_chance, np.minimum(SHARE_THAT_MATTERS, real / 2))
    named = np.flatnonzero(moved & (holders >= FEWEST_PATIENTS))
    return [
        f"{column.name} = {column.levels[i]} is {'commoner' if made[i] > real[i] else 'rarer'}"
        for i in (named[-1:] if levels == 2 else named)
    ]
