"""A synthesis: fit one generator once, and deliver its tables at each epoch count asked for."""

import math
import time

import pandas as pd

from engine.data.encoder import Encoder
from engine.generators.protocol import Model, Training
from engine.generators.registry import GENERATORS
from engine.keys import derive_seed
from engine.study.making import Making
from engine.tasks.events import Delivered, Emit, Task
from engine.tasks.exporting import export
from engine.tasks.logbook import Logbook
from engine.tasks.machine import machine


def synthesise(task: Task, emit: Emit) -> None:
    _Synthesis(task, emit).run()


class _Synthesis:
    def __init__(self, task: Task, emit: Emit) -> None:
        self._task, self._emit = task, emit
        first = next(iter(task.items.values()))
        self._cell, self._seed = first.cell, first.seed
        self._generator = GENERATORS[first.cell.generator]
        self._rungs = sorted({item.cell.epochs for item in task.items.values() if item.cell.epochs})
        self._log = Logbook(task, emit, min(self._rungs, default=math.inf))
        self._start = self._log.start
        self._sampling = 0.0
        self._dataset = task.dataset.with_analysis(first.analysis)
        dataset, named = first.cell.seen(self._dataset), self._generator.reads_names
        self._encoder = Encoder(dataset.schema, dataset.train, dataset.patients, real_names=named)

    def run(self) -> None:
        training = Training(
            derive_seed(self._seed, self._generator.name),
            self._cell.settings,
            tuple(self._rungs),
            self._log.report,
            self._deliver,
            self._log.resumed,
            self._log.offer,
        )
        model = self._generator.fit(self._encoder.encoded, training)
        self._deliver(max(self._rungs, default=None), model)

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
