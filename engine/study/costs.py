"""How long work takes: a rough cost for each method, scaled by what this machine has shown."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

QUICK_SECONDS = 60
"""A task that is expected to take longer runs on the trainings' workers."""
MOST_WORKERS = 8


@dataclass(frozen=True)
class Cost:
    method: str
    """A generator or a family of scores."""
    seconds: float
    trains: bool = False

    @property
    def slow(self) -> bool:
        return self.trains or self.seconds > QUICK_SECONDS


def workers() -> int:
    """Say how many quick tasks run at once, and how many trainings beside them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_WORKERS)


def waiting_time(costs: Iterable[Cost], paces: Mapping[str, float]) -> float:
    """Estimate the seconds until these are done. `paces` are measured over predicted seconds."""
    seconds = [cost.seconds * paces.get(cost.method, 1) for cost in costs]
    return max(sum(seconds) / workers(), *seconds, 0.0)
