"""Fitting and drawing ten tables, on one thread."""

from functools import partial
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks.measuring import header, numeric, row, seconds
from benchmarks.peers.synthpop import peer, ten_tables
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.data.simulation import Simulation, Structure, simulate
from engine.errors import Refusal
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset

TABLES = ("alternating:500", "alternating:5000", "alternating:10000", "body-performance")
OURS = ("cart", "matched")


def run() -> None:
    header("Table", peer()[0], *OURS)
    for name in TABLES:
        try:
            dataset = load_dataset(name, Choices(), 0)
        except Refusal as refusal:
            row(name, f"skipped: {refusal}")
            continue
        theirs = ten_tables(numeric(dataset.train, dataset.schema))[0]
        ours = (_median_seconds(generator, dataset) for generator in OURS)
        row(f"`{name}`", f"{theirs:.1f} s", *(f"{one:.2f} s, {theirs / one:.0f}×" for one in ours))
    wide = simulate(Simulation(structure=Structure.ALTERNATING, rows=10_000, features=99), 0)
    row("10,000 rows, 100 columns", "not run", *(f"{_median_seconds(g, wide):.1f} s" for g in OURS))


def _median_seconds(name: str, dataset: Dataset) -> float:
    """Of three, so that the import in the first does not count."""
    with threadpool_limits(1):
        return median(seconds(partial(_ten_tables, name, dataset, seed)) for seed in (1, 2, 3))


def _ten_tables(name: str, dataset: Dataset, seed: int) -> None:
    encoder, generator = Encoder(dataset.schema, dataset.train), GENERATORS[name]
    model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
    for replicate in range(10):
        encoder.decode(model.sample(len(dataset.train), replicate))
