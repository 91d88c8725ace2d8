"""How far a run has come, and how long work will take on this machine."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from engine.errors import Refusal
from engine.store.database import ItemState, Store
from engine.store.runs import CLAIMED, GONE
from engine.study.cells import Item
from engine.study.costs import Cost, time_left, waiting_time
from engine.study.making import TrainingLog
from engine.study.plan import Plan
from engine.wording import in_words, listed

ANY_RUNNING = "SELECT 1 FROM items WHERE state = 'running' LIMIT 1"
NOTICED_OVERRUN = 5
"""Seconds past twice a task's estimate, from which the user is told."""

_first_seen: dict[Path, dict[str, float]] = {}
"""By store and batch, when this process first saw a task running."""


class Stage(StrEnum):
    RUNNING = "running"
    CANCELLED = "cancelled"
    FAILED = "failed"
    FINISHED = "finished"


@dataclass(frozen=True)
class Status:
    stage: Stage
    done: int
    failed: int
    total: int
    """Tables and scores."""
    fraction: float
    """Of the expected work, which counts a training for more than a score."""
    seconds_left: float
    is_queued: bool
    """Whether the workers are busy with other runs alone."""
    trainings: dict[str, TrainingLog]
    """Those under way, by generator."""
    notice: str | None
    revision: str
    """Changes whenever the run's results do."""
    is_overdue: bool = False
    """Whether a task has run for far longer than its estimate."""

    @property
    def outlook(self) -> str:
        """The time left, after any wait that it cannot count."""
        left = f"about {in_words(self.seconds_left)} left"
        if self.is_overdue:
            return f"slower than expected, perhaps {in_words(self.seconds_left)} left"
        if self.trainings and all(log.epoch >= log.epochs for log in self.trainings.values()):
            return f"drawing rows, then {left}"
        return f"waiting for other runs, then {left}" if self.is_queued else left

    @property
    def at_stake(self) -> str:
        """What cancelling now would lose."""
        lost = [
            f"the last {in_words(log.seconds - log.kept_seconds)} of {name}'s training"
            if log.kept_seconds
            else f"all {in_words(log.seconds)} of {name}'s training"
            for name, log in self.trainings.items()
        ]
        lost.append("any table or score that is half made")
        return f"Cancel keeps finished tables and scores. It loses {listed(lost)}."


def status(store: Store, run: str) -> Status:
    runs = store.query("SELECT cancelled, notice, signature FROM runs WHERE id = ?", run)
    if not runs:
        raise Refusal(GONE)
    rows = store.query(
        f"""SELECT state, batch, method, seconds, key IN ({CLAIMED} AND NOT paused),
            iif(state = 'running', log, NULL) AS log, iif(state = 'running', spec, NULL) AS spec
        FROM items WHERE key IN ({CLAIMED}) ORDER BY seconds""",
        *(run, run),
    )
    pace, spent = paces(store), _seconds_running(store)
    unlogged = {row["batch"]: row for row in rows if row["batch"] in spent and not row["log"]}
    is_overdue = False
    for batch, row in unlogged.items():
        usual = pace.get(row["method"], 1)
        if spent[batch] > 2 * row["seconds"] * usual + NOTICED_OVERRUN:
            # The method's other tasks will be at least as slow.
            pace[row["method"]], is_overdue = spent[batch] / (row["seconds"] or 1), True
    whole, left, trainings, live = {}, {}, {}, set()
    for state, batch, method, seconds, is_live, log, spec in rows:
        whole[batch] = seconds * pace.get(method, 1)
        if is_live and state in (ItemState.PENDING, ItemState.RUNNING):
            live.add(batch)
        if log:
            training = trainings[method] = store.parsed(TrainingLog, log)
            left[batch] = training.seconds_to(store.parsed(Item, spec).cell.epochs)
            whole[batch] = left[batch] + training.seconds
        elif state in (ItemState.PENDING, ItemState.RUNNING):
            left[batch] = time_left(whole[batch], spent.get(batch, 0))
            whole[batch] = left[batch] + spent.get(batch, 0)
    states = Counter(row["state"] for row in rows)
    if left:
        stage = Stage.RUNNING if live and not runs[0]["cancelled"] else Stage.CANCELLED
    else:
        stage = Stage.FAILED if states[ItemState.FAILED] else Stage.FINISHED
    return Status(
        stage,
        states[ItemState.DONE],
        states[ItemState.FAILED],
        len(rows),
        1 - sum(left.values()) / (sum(whole.values()) or 1),
        waiting_time([Cost("", seconds) for batch, seconds in left.items() if batch in live], {}),
        not states[ItemState.RUNNING] and bool(store.query(ANY_RUNNING)),
        trainings if stage is Stage.RUNNING else {},
        runs[0]["notice"],
        f"{runs[0]['signature']}-{states[ItemState.DONE]}-{states[ItemState.FAILED]}",
        is_overdue,
    )


def _seconds_running(store: Store) -> dict[str, float]:
    """For each running batch, how long this process has watched it."""
    now, seen = time.monotonic(), _first_seen.get(store.home, {})
    running = store.query("SELECT DISTINCT batch FROM items WHERE state = 'running'")
    seen = _first_seen[store.home] = {batch: seen.get(batch, now) for (batch,) in running}
    return {batch: now - since for batch, since in seen.items()}


def paces(store: Store) -> dict[str, float]:
    """For each method that has run here, its measured time over its predicted one."""
    return {row[0]: row[1] for row in store.query("SELECT method, measured / predicted FROM paces")}


def estimate(store: Store, plans: Sequence[Plan]) -> float:
    """Seconds that these plans would take, counting nothing that is finished already."""
    costs = {}
    for plan in plans:
        rows = store.query(
            "SELECT key FROM items WHERE dataset = ? AND +state = 'done'", plan.dataset.key
        )
        done = {row["key"] for row in rows}
        for work in sorted(plan.work, key=lambda work: work.cost.seconds):
            if work.key not in done:
                costs[work.batch] = work.cost
    return waiting_time(costs.values(), paces(store))
