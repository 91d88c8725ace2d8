"""Win back the correlations and effects that protection moved, by choosing among safe rows.

No value is edited, so every rule and guarantee still holds, and the aim is the generator's own
draw, so nothing more is taken from the real rows.
"""

from dataclasses import replace

import numpy as np

from engine.data.columns import Column, Kind
from engine.data.dataset import Schema
from engine.data.neighbours import Booleans, Space
from engine.data.numeric import Floats, Integers
from engine.data.regressions.effects import Effects, Roles, Scale, main_effects, named_effects
from engine.data.regressions.swapping import swap
from engine.protection.screening import Screened

# Capping moves a skewed column's effect, and winning all of it back would bend the correlations.
MAIN_EFFECTS_SHARE = 0.25


def restore(
    pool: Screened, chosen: Integers, start: Screened, schema: Schema, space: Space, seed: int
) -> Integers:
    """Swap some rows of `chosen` for others of `pool` that have the same class.

    The aim has the correlations and the outcome's regressions of `start` untouched, and its means
    and spreads once smoothed: chasing the spread that capping removed would pile rows up at the
    caps.
    """
    before, after, points = map(space.place, (start.raw, start.smoothed, pool.smoothed))
    live = (np.ptp(before, axis=0) > 0) & (np.ptp(after, axis=0) > 0)
    if live.sum() < 2:
        return chosen
    aim = _standardised(before, before, live)
    return swap(
        _standardised(points, after, live),
        aim.T @ aim * (len(chosen) / len(aim)),
        pool.classes,
        chosen,
        np.random.default_rng(seed),
        pool.smoothed,
        _effects(start.raw, schema),
    )


def _standardised(points: Floats, like: Floats, live: Booleans) -> Floats:
    """The live columns, and one of ones, which makes the means part of the second moments."""
    means, spreads = like.mean(axis=0)[live], like.std(axis=0)[live]
    standard = np.ones((len(points), len(means) + 1))
    np.subtract(points if live.all() else points[:, live], means, out=standard[:, :-1])
    standard[:, :-1] /= spreads
    return standard


def _effects(drawn: Floats, schema: Schema) -> list[Effects]:
    if schema.outcome is None:
        return []
    place = {column.name: index for index, column in enumerate(schema.used)}
    roles = Roles(
        tuple(map(_scale, schema.used)),
        place[schema.outcome.name],
        schema.outcome.positive_code,
        place.get(schema.time or ""),
        tuple(place[name] for name in schema.analysis.names) if schema.analysis else (),
    )
    owners = np.arange(len(drawn))
    main = main_effects(drawn, roles, owners)
    lighter = [replace(aim, weight=MAIN_EFFECTS_SHARE * aim.weight) for aim in main]
    return [*named_effects(drawn, roles, owners), *lighter]


def _scale(column: Column) -> Scale:
    if not column.is_category:
        return Scale.NUMBER
    return Scale.LEVELS if column.kind is Kind.NOMINAL else Scale.RANKS
