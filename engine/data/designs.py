"""The simulated clinical studies, which are named with their size: `trial:600`."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.data.dataset import Dataset
from engine.data.simulation import size_in
from engine.data.trial import simulate_trial
from engine.data.visit_study import simulate_visits

DESIGNS: dict[str, Callable[[int, int], Dataset]] = {
    "trial": simulate_trial,
    "visits": simulate_visits,
}
"""Each draws a dataset from a number of patients and a seed."""


@dataclass(frozen=True)
class Design:
    kind: str
    patients: int

    def draw(self, seed: int) -> Dataset:
        return DESIGNS[self.kind](self.patients, seed)


def design_named(name: str) -> Design | None:
    kind, has_size, _ = name.lower().partition(":")
    return Design(kind, size_in(name)) if has_size and kind in DESIGNS else None
