"""A task's inputs, and the events by which it hands over what it makes."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from engine.data.dataset import Dataset
from engine.generators.protocol import Value
from engine.study.cells import Item


@dataclass(frozen=True, eq=False)
class Task:
    """A synthesis (the tables of one fit) or a scoring (one item, with its `table`)."""

    dataset: Dataset
    items: Mapping[str, Item]
    table: pd.DataFrame | None = None


class TrainingLog(BaseModel):
    """An event: where a training stands."""

    epoch: float
    epochs: int
    updates: int
    seconds: float
    curve: tuple[tuple[float, dict[str, float | None]], ...]
    """Epochs and their losses, thinned."""

    def seconds_to(self, epochs: int | None) -> float:
        """At the pace so far. None asks for the training's end."""
        return max((epochs or self.epochs) - self.epoch, 0) * self.seconds / (self.epoch or 1)


class Making(BaseModel):
    """How a table was made."""

    fit_seconds: float | None = None
    sample_seconds: float | None = None
    facts: dict[str, Value] = {}
    machine: dict[str, str] = {}
    """Versions and hardware."""


@dataclass(frozen=True, eq=False)
class Delivered:
    key: str
    table: pd.DataFrame
    making: Making


@dataclass(frozen=True, eq=False)
class Scores:
    """One family's scores of one table."""

    values: Mapping[str, float | None] = field(default_factory=dict)
    """By the names that results are printed under; None where one could not be computed."""
    notes: tuple[str, ...] = ()
    """Why a score is absent, or how it departs from its definition."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the family needs kept besides, as JSON."""
    packed: bytes = b""
    """`arrays` as an .npz file, which is opened only when a figure needs it."""

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        return dict(np.load(io.BytesIO(self.packed))) if self.packed else {}


def pack(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


@dataclass(frozen=True)
class Scored:
    key: str
    scores: Scores


@dataclass(frozen=True)
class Finished:
    """The last event of a task that succeeded."""

    seconds: float


@dataclass(frozen=True)
class Failed:
    """The last event of a task that did not: whatever it had not delivered fails."""

    reason: str


Event = TrainingLog | Delivered | Scored | Finished | Failed
Emit = Callable[[Event], None]
