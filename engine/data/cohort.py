"""A cohort unlike the real one: the shares and means that the user has set."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat

from engine.data.columns import FEWEST_PATIENTS, NUMBERS, Column, find_name
from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.wording import listed

Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]

ROUNDING = 0.0015
"""By which shares may miss one, as three of 0.333 do."""
NO_CAUSAL_CLAIM = (
    "This is no causal claim. It shows a cohort with more of some kinds of patient and fewer of "
    "others, not what would happen to these patients if they were changed or treated."
)


class Cohort(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Both are among the rows that have a value. The share of gaps stays as it is."""

    shares: dict[str, dict[str, Share]] = {}
    """By column, then by level. Levels that are not named divide the rest in proportion."""
    means: dict[str, FiniteFloat] = {}

    @property
    def names(self) -> list[str]:
        return [*self.shares, *self.means]

    def checked(self, dataset: Dataset) -> "Cohort":
        """Spell its names as the dataset does, or refuse what cannot be meant."""
        shares, means = {}, {}
        for name, asked in self.shares.items():
            column = _column(dataset.schema, name)
            if column.name in shares:
                raise Refusal(f"{column.name} is named in two ways. Spell it the same each time.")
            shares[column.name] = _checked_shares(dataset, column, asked)
        for name, mean in self.means.items():
            column = _column(dataset.schema, name)
            if column.kind not in NUMBERS:
                instead = " Set its shares instead." if column.is_category else ""
                raise Refusal(f"{column.name} is not a number, so it has no mean.{instead}")
            means[column.name] = mean
        return Cohort(shares=shares, means=means)

    def all_shares(self, column: Column, table: pd.DataFrame) -> Floats:
        """Give each level's share. Those not named divide the rest as they do in `table`."""
        asked = self.shares[column.name]
        shares = np.array([asked.get(level, 0.0) for level in column.levels])
        others = table[column.name].value_counts(sort=False).to_numpy(float, copy=True)
        others[[level in asked for level in column.levels]] = 0
        if others.any() and (rest := 1 - shares.sum()) > ROUNDING:
            return shares + rest * others / others.sum()
        return shares / shares.sum() if shares.sum() >= 1 - ROUNDING else shares

    def in_words(self, schema: Schema) -> str:
        """Say what was set: `diabetes: yes 40.0%; age: mean 72`."""
        said = []
        for name, asked in self.shares.items():
            levels = [f"{level} {share:.1%}" for level, share in asked.items()]
            rest = [level for level in schema.column(name).levels if level not in asked]
            if rest and sum(asked.values()) < 1 - ROUNDING:
                levels.append("the others in proportion" if rest[1:] else f"the rest {rest[0]}")
            said.append(f"{name}: {', '.join(levels)}")
        return "; ".join([*said, *(f"{name}: mean {m:g}" for name, m in self.means.items())])


def _column(schema: Schema, name: str) -> Column:
    names = [column.name for column in schema.used]
    if (found := find_name(name, names)) is None:
        raise Refusal(f"No synthesised column is called {name!r}. Choose from {listed(names)}.")
    return schema.column(found)


def _checked_shares(
    dataset: Dataset, column: Column, asked: Mapping[str, float]
) -> dict[str, float]:
    name, levels = column.name, column.levels
    if not column.is_category:
        instead = " Set its mean instead." if column.kind in NUMBERS else ""
        raise Refusal(f"{name} has no levels to give shares to.{instead}")
    shares: dict[str, float] = {}
    for label, share in asked.items():
        if (level := find_name(label, levels)) is None:
            raise Refusal(f"The shares of {name} may name {', '.join(levels)}, not {label!r}.")
        if level in shares:
            raise Refusal(f"{name} = {level} is given two shares.")
        shares[level] = share
    codes = dataset.train[name].cat.codes.to_numpy()
    holders = count_patients(codes, dataset.train_owners, len(levels))
    common = {level for level, held in zip(levels, holders, strict=True) if held >= FEWEST_PATIENTS}
    for level in (level for level, share in shares.items() if share and level not in common):
        raise Refusal(
            f"Fewer than {FEWEST_PATIENTS} patients have {name} = {level}, so its rows would "
            "describe them. Give it a share of 0."
        )
    total, has_rest = sum(shares.values()), bool(common - shares.keys())
    if not (shares and (total or has_rest)):
        raise Refusal(f"Give some level of {name} a share above 0.")
    if total > 1 + ROUNDING or (total < 1 - ROUNDING and not has_rest):
        raise Refusal(
            f"The shares of {name} add up to {total:.1%}, not 100%. Change them, or leave a level "
            "out, and it gets the rest."
        )
    return {level: shares[level] for level in levels if level in shares}
