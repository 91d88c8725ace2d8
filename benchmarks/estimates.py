"""How near the estimates of time come, on comparisons and exports of seeded random shapes.

The work is done in this process and timed in CPU seconds, with nothing learnt from earlier runs.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.drivers.running import start, work_here
from benchmarks.measuring import empty_store, header, row
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset
from engine.protection.request import ExportRequest
from engine.store import progress, queue, runs
from engine.store.recording import load_task, record
from engine.study.costs import Cost, waiting_time
from engine.study.plan import Plan, plan_export, plan_study, work_seconds
from engine.study.spec import Study, parse_study
from engine.tasks.perform import perform

GENERATORS = ("matched", "matched", "cart", "copula", "independent")
OUTCOMES = {"none": {}, "class": {"target": "y"}, "number": {"target": "days"}}
OUTCOMES["time"] = {"target": "y", "time": "days"}


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    nominal: int
    levels: int
    outcome: str
    generator: str
    replicates: int
    exported: int | None
    """The rows of an export, in place of a comparison."""

    def __str__(self) -> str:
        work = f"export {self.exported:,}" if self.exported else f"{self.replicates} replicates"
        table = f"{self.rows:,} × {self.columns}, {self.nominal} of {self.levels} levels"
        return f"{table} | {self.outcome} | {self.generator}, {work}"


@threadpool_limits.wrap(1)
def run() -> None:
    """BENCHMARK_SEED, _SHAPES and _SECONDS choose the shapes, their number and the dearest."""
    seed, count, most = (
        int(os.environ.get(f"BENCHMARK_{name}", default))
        for name, default in (("SEED", 1), ("SHAPES", 20), ("SECONDS", 15))
    )
    with empty_store() as store:
        # Imports and compiling are no part of an estimate.
        start(store, "trial:200", sorted(set(GENERATORS)), 1)
        work_here(store)
    header("Table", "Outcome", "Work", "Estimated seconds", "Taken")
    near = []
    for shape, study, plan in islice(affordable(seed, most), count):
        estimated, taken = measure(study, plan)
        row(shape, f"{estimated:.2f}", f"{taken:.2f}")
        near.append(1 / 3 <= estimated / taken <= 3)
    print(f"\nWithin a factor of 3: {sum(near)} of {len(near)}, or {np.mean(near):.0%}")


def affordable(seed: int, most_seconds: float) -> Iterator[tuple[Shape, Study, Plan]]:
    rng = np.random.default_rng(seed)
    while True:
        shape = _shape(rng)
        # Loading alone would be dear.
        if shape.rows * shape.columns > most_seconds * 1e5:
            continue
        file = Upload("table.parquet", _table(shape, rng).to_parquet())
        dataset = load_dataset(file, Choices.model_validate(OUTCOMES[shape.outcome]), 0)
        fields = {"generators": [shape.generator], "replicates": shape.replicates}
        study = parse_study({"datasets": [file.name], **fields})
        plan = plan_study(study, dataset)
        if shape.exported:
            plan = plan_export(study, dataset, study.cells()[0], ExportRequest(rows=shape.exported))
        if work_seconds([plan]) <= most_seconds:
            yield shape, study, plan


def measure(study: Study, plan: Plan) -> tuple[float, float]:
    """Give the estimate, and the wait for the tasks as they were timed, on the same workers."""
    with empty_store() as store:
        estimated, timed = progress.estimate(store, [plan]), []
        runs.add(store, study, [plan])
        take = partial(queue.take, store, queue.LOCAL)
        while keys := take(slow=False) or take(slow=True):
            began = time.process_time()
            if task := load_task(store, keys):
                perform(task, partial(record, store, keys))
            timed.append(Cost("", time.process_time() - began))
    return estimated, waiting_time(timed, {})


def _shape(rng: np.random.Generator) -> Shape:
    def between(low: float, high: float) -> int:
        return round(low * (high / low) ** rng.random())

    rows, columns = between(150, 100_000), between(4, 150)
    return Shape(
        rows,
        columns,
        nominal=round((columns - 2) * rng.random() ** 2),
        levels=between(3, min(rows // 20, 100)),
        outcome=rng.choice(list(OUTCOMES)).item(),
        generator=rng.choice(GENERATORS).item(),
        replicates=between(1, 10),
        exported=between(rows / 5, rows * 100) if rng.random() < 0.5 else None,
    )


def _table(shape: Shape, rng: np.random.Generator) -> pd.DataFrame:
    """Columns that hang on two hidden factors; every fourth number has gaps."""
    size = shape.rows, shape.columns
    z = rng.normal(size=(shape.rows, 2)) @ rng.normal(0, 0.7, (2, shape.columns))
    z += rng.normal(size=size)
    table = {"y": np.where(z[:, 0] > 0.4, "yes", "no"), "days": (300 * np.exp(z[:, 1] / 2)).round()}
    labels = np.array([f"type {n}x" for n in rng.permutation(shape.levels)])
    for index, values in enumerate(z.T[2:]):
        if index < shape.nominal:
            table[f"v{index}"] = labels[pd.qcut(values, shape.levels, labels=False)]
        else:
            gaps = (index % 4 == 3) & (rng.random(shape.rows) < 0.1)
            table[f"v{index}"] = np.where(gaps, np.nan, values.round(2))
    return pd.DataFrame(table)
