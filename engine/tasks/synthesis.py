"""A synthesis: fit one generator once, and deliver its tables at each epoch count asked for."""

import time

import pandas as pd

from engine.data.encoder import Encoder
from engine.generators.protocol import Model, Progress, Training
from engine.generators.registry import GENERATORS
from engine.keys import derive_seed
from engine.study.making import Making, TrainingLog
from engine.tasks.events import Delivered, Emit, Task
from engine.tasks.exporting import export
from engine.tasks.machine import machine

SECONDS_BETWEEN_LOGS = 0.5
CURVE_POINTS = 120


def synthesise(task: Task, emit: Emit) -> None:
    _Synthesis(task, emit).run()


class _Synthesis:
    def __init__(self, task: Task, emit: Emit) -> None:
        self._task, self._emit = task, emit
        first = next(iter(task.items.values()))
        self._cell, self._seed = first.cell, first.seed
        self._generator = GENERATORS[first.cell.generator]
        self._start = time.perf_counter()
        self._sampling = 0.0
        self._log = _Log(emit)
        self._dataset = task.dataset.with_analysis(first.analysis)
        dataset, named = first.cell.seen(self._dataset), self._generator.reads_names
        self._encoder = Encoder(dataset.schema, dataset.train, dataset.patients, real_names=named)

    def run(self) -> None:
        rungs = sorted({item.cell.epochs for item in self._task.items.values() if item.cell.epochs})
        training = Training(
            derive_seed(self._seed, self._generator.name),
            self._cell.settings,
            tuple(rungs),
            self._log.report,
            self._deliver,
        )
        model = self._generator.fit(self._encoder.encoded, training)
        self._deliver(rungs[-1] if rungs else None, model)

    def _deliver(self, epochs: int | None, model: Model) -> None:
        reached = time.perf_counter()
        fit_seconds = reached - self._start - self._sampling
        self._log.flush()

        def draw(rows: int, seed: int) -> pd.DataFrame:
            return self._encoder.decode(model.sample(rows, seed))

        protected = None
        for key, item in sorted(self._task.items.items(), key=lambda pair: pair[1].replicate):
            if item.cell.epochs != epochs:
                continue
            start = time.perf_counter()
            seed = derive_seed(self._seed, self._generator.name, item.replicate)
            if item.cell.export is None:
                table = draw(item.cell.rows or len(self._dataset.train), seed)
            else:
                protected = protected or export(self._dataset, draw, item.cell, seed)
                table = protected.table if item.cell.protected else protected.first_draw
            making = Making(
                fit_seconds=fit_seconds,
                sample_seconds=time.perf_counter() - start,
                facts=model.facts,
                changes=protected and protected.changes,
                machine=machine(),
            )
            self._emit(Delivered(key, table, making))
        self._sampling += time.perf_counter() - reached


class _Log:
    """Thins a training's reports to two a second, and its losses to a curve of bounded length."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._reports: list[Progress] = []
        self._latest: Progress | None = None
        self._count, self._stride = 0, 1
        self._start = self._sent = time.perf_counter()

    def report(self, progress: Progress) -> None:
        self._latest = progress
        if self._count % self._stride == 0:
            self._reports.append(progress)
        self._count += 1
        if len(self._reports) > CURVE_POINTS:
            self._reports, self._stride = self._reports[::2], self._stride * 2
        if time.perf_counter() - self._sent > SECONDS_BETWEEN_LOGS:
            self.flush()

    def flush(self) -> None:
        if self._latest is None:
            return
        self._sent = time.perf_counter()
        log = TrainingLog(
            epoch=self._latest.epoch,
            epochs=self._latest.epochs,
            updates=self._latest.updates,
            seconds=self._sent - self._start,
            curve=tuple((r.epoch, dict(r.losses)) for r in self._reports if r.losses),
        )
        self._emit(log)
