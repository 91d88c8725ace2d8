"""The families of scores. Each is computed, stored and versioned apart from the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.data.dataset import Schema
from engine.methods.learning import CLASSIFIERS


@dataclass(frozen=True)
class Family:
    name: str
    tier: int
    """Lower tiers are on screen first, so they are computed first."""
    seconds: Callable[[int, int], float]
    """A rough cost on one core, from rows and columns."""
    version: int = 1
    """Part of every score's key: raise it whenever the same table would score differently."""
    trains: bool = False


FAMILIES = {
    family.name: family
    for family in (
        Family("correlation", 1, lambda rows, columns: 0.005 + rows * columns * 5e-8),
        Family("pmse", 2, lambda rows, columns: 0.03 + min(rows, 20_000) * columns * 2e-6),
        Family("privacy", 3, lambda rows, columns: 0.03 + rows * columns * 3e-6, version=2),
        Family("pmse_logistic", 3, lambda rows, columns: 0.01 + min(rows, 20_000) * 1e-5),
        Family("rules", 3, lambda rows, columns: 0.005 + rows * columns * 1e-7),
        *(
            Family(c.name, 2 if c.name == "forest" else 4, c.seconds, c.version, c.trains)
            for c in CLASSIFIERS.values()
        ),
    )
}


def families_for(schema: Schema, classifiers: Sequence[str]) -> list[str]:
    """Without a target there is nothing to classify. With one, importance needs the forest."""
    chosen = {"forest", *classifiers} if schema.target else set()
    return [name for name in FAMILIES if name not in CLASSIFIERS or name in chosen]
