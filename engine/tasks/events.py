"""A task's inputs, and the events by which it hands over what it makes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from engine.data.dataset import Dataset
from engine.scores.family import Scores
from engine.study.cells import Item
from engine.study.making import Making, TrainingLog


@dataclass(frozen=True, eq=False)
class Task:
    """A synthesis (the tables of one fit) or a scoring (one item, with its `table`)."""

    dataset: Dataset
    items: Mapping[str, Item]
    table: pd.DataFrame | None = None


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


Event = TrainingLog | Delivered | Scored | Finished | Failed
Emit = Callable[[Event], None]
