"""Every family that a module of this package declares."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module

from engine import scores
from engine.data.dataset import Schema
from engine.scores.family import Family
from engine.scores.prediction import CLASSIFIERS, FOREST

_declared = (
    value
    for module in pkgutil.iter_modules(scores.__path__)
    if module.name != "registry"
    for value in vars(import_module(f"{scores.__name__}.{module.name}")).values()
    if isinstance(value, Family)
)
FAMILIES = {family.name: family for family in sorted(_declared, key=lambda one: one.tier)}
FAMILY_OF = {score: family for family in FAMILIES.values() for score in family.scores}


def families_for(schema: Schema, classifiers: Sequence[str]) -> list[Family]:
    """Choose a run's families. Importance needs the forest, wherever there is an outcome."""
    chosen = {FOREST.name, *classifiers}
    return [
        family
        for name, family in FAMILIES.items()
        if (name not in CLASSIFIERS or name in chosen)
        and (schema.outcome or not family.needs_outcome)
        and family.suits(schema)
    ]
