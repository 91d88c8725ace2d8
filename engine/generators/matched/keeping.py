"""Give a drawn block the real rows' regressions of the outcome, by trading some rows for spares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.encoder import Encoded, Field
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats
from engine.data.regressions.effects import (
    Effects,
    Roles,
    Scale,
    main_effects,
    named_effects,
)
from engine.data.regressions.swapping import swap
from engine.generators.matched.correlations import Variables
from engine.generators.protocol import Value


@dataclass(frozen=True)
class Keeping:
    fields: tuple[Field, ...]
    target: int
    named: list[Effects]
    main: list[Effects]

    @classmethod
    def fit(cls, table: Encoded, *, with_main_effects: bool) -> "Keeping | None":
        """Find the real regressions. None if there is none that enough patients stand behind."""
        if table.target is None:
            return None
        named = () if table.exposure is None else (table.exposure, *table.adjust)
        scales = tuple(map(_scale, table.fields))
        roles = Roles(scales, table.target, table.positive, table.time, named)
        real = _with_gaps(table.values, table.fields)
        owners = np.arange(len(real)) if table.patients is None else table.patients
        analysis = named_effects(real, roles, owners)
        main = main_effects(real, roles, owners) if with_main_effects else []
        return cls(table.fields, table.target, analysis, main) if analysis or main else None

    @property
    def facts(self) -> dict[str, Value]:
        """Count the coefficients that are kept."""
        kept = {"analysis_terms": self.named, "main_effect_terms": self.main}
        return {name: len(aims[0].coefficients) for name, aims in kept.items() if aims}

    def apply(
        self,
        block: Floats,
        spares: Floats,
        variables: dict[int, Variables],
        rng: np.random.Generator,
    ) -> Floats:
        """Trade rows within each class of the target, and hold the block's correlations."""
        pool, rows = np.vstack([block, spares]), len(block)
        gappy = _with_gaps(pool, self.fields)
        scores = [own.powers(pool[:, i], _present(pool, own))[:, 1] for i, own in variables.items()]
        points = np.vstack([*scores, np.ones(len(pool))]).T
        classes = pool[:, self.target].astype(int) * self.fields[self.target].is_category
        moments = points[:rows].T @ points[:rows]
        effects = [*self.named, *self.main]
        return pool[swap(points, moments, classes, np.arange(rows), rng, gappy, effects)]


def _present(values: Floats, variables: Variables) -> Booleans:
    flag = variables.margin.field.gap_flag
    return np.ones(len(values), dtype=bool) if flag is None else values[:, flag] == 0


def _scale(field: Field) -> Scale:
    if not field.is_category:
        return Scale.NUMBER
    return Scale.RANKS if field.ordered else Scale.LEVELS


def _with_gaps(values: Floats, fields: Sequence[Field]) -> Floats:
    """Put NaN in each gap. A flag then says nothing more, so it is made constant."""
    gappy = values.copy()
    for column, field in zip(gappy.T, fields, strict=True):
        if field.gap_code is not None:
            column[column == field.gap_code] = np.nan
        elif field.gap_flag is not None:
            column[values[:, field.gap_flag] == 1] = np.nan
            gappy[:, field.gap_flag] = 0
    return gappy
