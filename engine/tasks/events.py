"""A task's inputs, and the events by which it hands over what it makes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from engine.data.dataset import Dataset
from engine.generators.protocol import Checkpoint
from engine.scores.family import Scores
from engine.study.cells import Item
from engine.study.making import Making, TrainingLog


@dataclass(frozen=True, eq=False)
class Checkpointed:
    """A training's state, from which it can go on. It is patient data."""

    log: TrainingLog
    state: Checkpoint


@dataclass(frozen=True, eq=False)
class Task:
    """A synthesis (the tables of one fit) or a scoring (one item, with its `table`)."""

    dataset: Dataset
    items: Mapping[str, Item]
    table: pd.DataFrame | None = None
    checkpoint: Checkpointed | None = None
    """The last of an earlier try."""
    checkpoint_seconds: float = math.inf
    """How often a training hands one over."""


@dataclass(frozen=True, eq=False)
class Delivered:
    key: str
    table: pd.DataFrame
    making: Making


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


Event = TrainingLog | Checkpointed | Delivered | Scored | Finished | Failed
Emit = Callable[[Event], None]
