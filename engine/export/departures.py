"""Where an exported table departs from the real one, in sentences for its recipient."""

import numpy as np
import pandas as pd

from engine.data.cohort import NO_CAUSAL_CLAIM, Cohort
from engine.data.columns import FEWEST_PATIENTS, Column
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import count_patients
from engine.data.numeric import Integers
from engine.protection.request import ExportRequest
from engine.rules.discovery import find_rules
from engine.wording import listed

SHARE_THAT_MATTERS = 0.05
ERRORS = 3.0
MISSED_SHARE = 0.01
MISSED_MEAN = 0.05
"""In standard deviations."""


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
    if cohort := request.change(schema.target):
        return [*said, *_changed_cohort(schema, table, cohort)]
    categories = [column for column in schema.used if column.is_category]
    if changes := [text for c in categories for text in _changed_shares(dataset, table, c)]:
        said.append(f"Shares differ clearly from the real rows': {listed(changes)}.")
    return said


def _changed_cohort(schema: Schema, table: pd.DataFrame, cohort: Cohort) -> list[str]:
    said = [
        f"These were chosen, not observed: {cohort.in_words(schema)}. The other columns follow, "
        "so prevalences, predicted risks and averages over all rows do not reflect the real data.",
        NO_CAUSAL_CLAIM,
    ]
    missed = [
        f"{name} = {level} is {made:.1%}"
        for name, asked in cohort.shares.items()
        for level, share in asked.items()
        if abs((made := table[name].dropna().eq(level).mean()) - share) > MISSED_SHARE
    ]
    missed += [
        f"the mean of {name} is {table[name].mean():.4g}"
        for name, mean in cohort.means.items()
        if abs(table[name].mean() - mean) > MISSED_MEAN * table[name].std()
    ]
    return [*said, f"The file misses what was chosen: {listed(missed)}."] if missed else said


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
