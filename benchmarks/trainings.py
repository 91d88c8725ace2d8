"""great against plain be-great, and diffusion against CTGAN: CPU seconds on one thread."""

import tempfile
import time
from collections.abc import Callable
from functools import partial

import torch
from be_great import GReaT

from benchmarks.measuring import header, numeric, row
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.generators.protocol import Training, Value
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset

MODEL = "distilbert/distilgpt2"
TABLES = ("alternating:500", "breast-cancer", "alternating:5000", "body-performance")
SENTENCES = 32
CTGAN_UPDATES = 100


def run() -> None:
    torch.set_num_threads(1)
    few = load_dataset(f"alternating:{SENTENCES}", Choices(), 0)
    plain = SENTENCES / _seconds_an_epoch(partial(_plain_great, few), 1)
    ours = SENTENCES / _seconds_an_epoch(lambda epochs: _fit("great", few, epochs=epochs), 3)
    print(f"Rows a second: be-great {plain:.1f}, great {ours:.1f}: {ours / plain:.1f}×.\n")
    header("Table", "`diffusion`", "`ctgan` at 1,000 epochs, from its pace")
    for name in TABLES:
        dataset = load_dataset(name, Choices(), 0)
        epochs = max(CTGAN_UPDATES * 500 // len(dataset.train), 1)
        ctgan = 1000 * _seconds_an_epoch(partial(_fit, "ctgan", dataset), epochs)
        diffusion = _seconds(partial(_fit, "diffusion", dataset))
        row(f"`{name}`", f"{diffusion:.1f} s, {ctgan / diffusion:.1f}×", f"{ctgan:.0f} s")


def _seconds(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _seconds_an_epoch(train: Callable[[int], None], epochs: int) -> float:
    """Time that many more epochs than one, which leaves out loading and preparing."""
    train(1)
    return (_seconds(partial(train, 1 + epochs)) - _seconds(partial(train, 1))) / epochs


def _fit(name: str, dataset: Dataset, rung: int = 1, **settings: Value) -> None:
    generator = GENERATORS[name]
    table = Encoder(dataset.schema, dataset.train, real_names=generator.reads_names).encoded
    generator.fit(table, Training(0, generator.resolve(settings), (rung,)))


def _plain_great(dataset: Dataset, epochs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = GReaT(MODEL, experiment_dir=folder, epochs=epochs, save_strategy="no")
        model.fit(numeric(dataset.train, dataset.schema))
