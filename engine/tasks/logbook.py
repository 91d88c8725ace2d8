"""What a training hands over on its way: where it stands, and checkpoints."""

import time
from collections.abc import Callable

from engine.generators.protocol import Checkpoint, Progress
from engine.study.making import TrainingLog
from engine.tasks.events import Checkpointed, Emit, Task

SECONDS_BETWEEN_LOGS = 0.5
CURVE_POINTS = 120


class Logbook:
    """Thins a training's reports to two a second, and its losses to a curve of bounded length."""

    def __init__(self, task: Task, emit: Emit, first_wanted: float) -> None:
        """Go on from the task's checkpoint, unless that is past the first epoch count wanted."""
        self._emit, self._checkpoint_seconds = emit, task.checkpoint_seconds
        self._kept_epoch = task.checkpoint.log.epoch if task.checkpoint else 0
        earlier = task.checkpoint if self._kept_epoch <= first_wanted else None
        self.resumed = earlier.state if earlier else None
        self._kept_seconds = earlier.log.seconds if earlier else 0
        self._curve = list(earlier.log.curve) if earlier else []
        self._latest: Progress | None = None
        self._count, self._stride = 0, 1
        self._sent = time.perf_counter()
        self.start = self._sent - self._kept_seconds
        """When it would have begun, had it never been interrupted."""

    def report(self, progress: Progress) -> None:
        self._latest = progress
        if progress.losses and self._count % self._stride == 0:
            self._curve.append((progress.epoch, dict(progress.losses)))
        self._count += 1
        if len(self._curve) > CURVE_POINTS:
            self._curve, self._stride = self._curve[::2], self._stride * 2
        if time.perf_counter() - self._sent > SECONDS_BETWEEN_LOGS:
            self.flush()

    def offer(self, take: Callable[[], Checkpoint]) -> None:
        """Keep a checkpoint if one is due, and if it replaces none that had come further."""
        seconds = time.perf_counter() - self.start
        is_due = seconds - self._kept_seconds >= self._checkpoint_seconds
        if is_due and self._latest and self._latest.epoch > self._kept_epoch:
            self._emit(Checkpointed(self._log(self._latest), take()))
            self._kept_seconds = seconds

    def flush(self) -> None:
        if self._latest is not None:
            self._sent = time.perf_counter()
            self._emit(self._log(self._latest))

    def _log(self, latest: Progress) -> TrainingLog:
        return TrainingLog(
            epoch=latest.epoch,
            epochs=latest.epochs,
            updates=latest.updates,
            seconds=time.perf_counter() - self.start,
            curve=tuple(self._curve),
            kept_seconds=self._kept_seconds,
        )
