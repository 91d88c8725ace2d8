"""Every step's time and memory as tables grow. Each is measured in a process of its own."""

import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measuring import header, row
from engine.analyses.conclusions import conclusions
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.encoder import Encoder
from engine.data.numeric import from_matrix
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.jobs.launch import ONE_THREAD
from engine.protection.protect import protect
from engine.protection.request import ExportRequest
from engine.scores.family import Scoring
from engine.scores.registry import FAMILIES

ROWS, COLUMNS = (500, 10_000, 100_000), (10, 100)
FIXED_ROWS = 10_000
"""Networks see this many rows in all, or one epoch: their number of updates is then bounded."""
STEPS = (
    *(f"generate {name}" for name in GENERATORS if name not in ("great", "synthpop")),
    *(f"score {name}" for name in FAMILIES),
    "conclusions",
    "protect",
    *(f"{verb} {kind}" for verb in ("write", "read") for kind in Format),
)
PRELOAD = ("networks", "copula", "tabula", "matched", "cart")


def run() -> None:
    """BENCHMARK_STEPS, a list with commas, narrows it to some steps."""
    os.environ.update(ONE_THREAD)
    context = get_context("forkserver")
    modules = [f"engine.generators.{name}" for name in PRELOAD]
    context.set_forkserver_preload(
        [__name__, "engine.methods.gate", "engine.methods.boosting", *modules]
    )
    steps = os.environ["BENCHMARK_STEPS"].split(",") if "BENCHMARK_STEPS" in os.environ else STEPS
    sizes = [(rows, columns) for columns, rows in product(COLUMNS, ROWS)]
    header("CPU seconds (MB)", *(f"{rows:,} × {columns}" for rows, columns in sizes))
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for step in steps:
            row(step, *(pool.submit(_measure, step, *size).result() for size in sizes))
        for step in {"generate cart", "generate matched"} & set(steps):
            print(
                f"\n{step}, 1,000,000 × 20: {pool.submit(_measure, step, 1_000_000, 20).result()}"
            )


def registry(rows: int, columns: int) -> Dataset:
    """Skewed, whole-numbered, nominal and gappy columns that hang on three hidden factors."""
    rng = np.random.default_rng(0)
    kinds = (Kind.CONTINUOUS, Kind.INTEGER, Kind.CONTINUOUS, Kind.NOMINAL, Kind.CONTINUOUS)
    described = [
        Column(name=f"v{i}", kind=kind, decimals=2, levels=tuple("abcd") * (kind is Kind.NOMINAL))
        for i, kind in enumerate((kinds * columns)[: columns - 1])
    ] + [Column(name="y", kind=Kind.BINARY, levels=("no", "yes"))]
    loadings = rng.normal(0, 0.6, (3, columns))

    def draw(count: int) -> np.ndarray:
        z = rng.normal(size=(count, 3)) @ loadings + rng.normal(size=(count, columns))
        z[:, 0::5] = np.exp(z[:, 0::5] / 2)
        z[:, 1::5] = 50 + 10 * z[:, 1::5]
        z[:, 2::5] = np.where(rng.random(z[:, 2::5].shape) < 0.1, np.nan, z[:, 2::5])
        z[:, 3::5] = np.digitize(z[:, 3::5], [-1, 0, 1])
        z[:, -1] = z[:, -1] > 0.5
        return z

    schema = Schema(name="registry", columns=tuple(described), target="y", positive="yes")
    return Dataset(schema, *(from_matrix(draw(count), described) for count in (rows, rows // 4)))


def _measure(step: str, rows: int, columns: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        action = _prepare(step, registry(rows, columns), Path(folder))
        # Linux alone lets a process forget its peak so far.
        Path("/proc/self/clear_refs").write_text("5")
        before, began = psutil.Process().memory_info().rss, time.process_time()
        try:
            action()
        except Refusal:
            return "refused"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return f"{time.process_time() - began:.2f} ({max(peak - before, 0) / 1e6:,.0f})"


def _prepare(step: str, dataset: Dataset, folder: Path) -> Callable[[], object]:
    verb, _, name = step.partition(" ")
    rows = len(dataset.train)
    if verb == "generate":
        return partial(_generate, name, dataset)
    if verb == "write":
        return partial(table_bytes, dataset.train, dataset.schema, Format(name))
    if verb == "read":
        path = folder / f"table.{name}"
        path.write_bytes(table_bytes(dataset.train, dataset.schema, Format(name)))
        return partial(load_dataset, str(path), Choices(target="y"), 0)
    # Fresh rows of the same population stand for a good generator's.
    other = registry(2 * rows, len(dataset.schema.used)).train
    if verb == "protect":
        return partial(
            protect,
            dataset,
            lambda count, seed: other[rows:].sample(count, replace=True, random_state=seed),
            ExportRequest(),
            1,
        )
    made = other[rows:].reset_index(drop=True)
    if verb == "conclusions":
        return lambda: conclusions(dataset, [made])
    return partial(FAMILIES[name].compute, Scoring(dataset, made, 1))


def _generate(name: str, dataset: Dataset) -> None:
    encoder, generator = Encoder(dataset.schema, dataset.train), GENERATORS[name]
    epochs = max(FIXED_ROWS // len(dataset.train), 1)
    settings = generator.resolve({"epochs": epochs} if name == "tabula" else {})
    model = generator.fit(encoder.encoded, Training(1, settings, (epochs,)))
    encoder.decode(model.sample(len(dataset.train), 1))
