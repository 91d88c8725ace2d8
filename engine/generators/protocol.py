"""What every generator is given, and what it gives back.

A generator is a function `fit(table: Encoded, training: Training) -> Model`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from engine.data.numeric import Floats

Value = int | float | str | None
Checkpoint = Mapping[str, np.ndarray]
"""All that a training needs to go on from where it stands."""


class Model(Protocol):
    """A fitted generator."""

    @property
    def facts(self) -> Mapping[str, Value]:
        """Say what a reader of the results should know, such as `size` or `updates`.

        Read after each sample, and stored with that table. Never a value from the data.
        """

    def sample(self, rows: int, seed: int) -> Floats:
        """Draw exactly `rows` encoded rows, the same for a seed whatever was sampled before."""


@dataclass(frozen=True)
class Progress:
    """Where a training stands. Cheap to report: the recorder thins these out."""

    epoch: float
    epochs: int
    """The most that it will run; early stopping may end it sooner."""
    updates: int
    losses: Mapping[str, float] = field(default_factory=dict)


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Training:
    """How to fit, and where to tell of it."""

    seed: int
    settings: Mapping[str, Value] = field(default_factory=dict)
    """A value for each of the generator's settings."""
    rungs: tuple[int, ...] = ()
    """For a generator that takes them, the ascending epoch counts that are wanted."""
    report: Callable[[Progress], None] = _ignore
    reach: Callable[[int, Model], None] = _ignore
    """Called at each rung but the last, whose model `fit` returns. It samples before returning."""
    checkpoint: Checkpoint | None = None
    """The last one that an interrupted training of the same cell kept."""
    offer: Callable[[Callable[[], Checkpoint]], None] = _ignore
    """Called wherever a checkpoint could be taken, with the function that takes it."""
