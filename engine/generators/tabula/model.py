"""TabuLa's recipe: a GPT-2 with random initial weights, on rows as short fixed-order sequences.

Zhao, Birke and Chen (2023), arXiv:2310.12746.
"""

from dataclasses import dataclass

import numpy as np
import torch

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.costs import PAPER_EPOCHS
from engine.generators.neural.loop import (
    Recipe,
    Stopping,
    train_for,
    train_while_it_helps,
    warm_then_slower,
    warm_then_to_zero,
)
from engine.generators.neural.writing import Writer
from engine.generators.protocol import Progress, Training, Value
from engine.generators.tabula.network import BATCH, SIZES, Architecture, RowNetwork
from engine.generators.tabula.text import Pieces, TextNetwork
from engine.generators.tabula.tokens import Tokens
from engine.torch_state import device, fast_arithmetic, hardware_facts, seeded

STOPPING = Stopping(
    most_epochs=200,
    most_updates=10_000,
    interval=lambda batches: min(2 * batches, 400),
    least_gain=1e-3,
)


@dataclass(frozen=True)
class Tabula:
    columns: list[Tokens]
    network: RowNetwork
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        step = self.network.rows_at_once
        with seeded(seed), fast_arithmetic():
            parts = [self.network.write(min(step, rows - done)) for done in range(0, rows, step)]
        rng = np.random.default_rng(seed)
        drawn = zip(self.columns, torch.cat(parts).cpu().numpy().T, strict=True)
        return np.column_stack([column.decode(tokens, rng) for column, tokens in drawn])


def fit(table: Encoded, training: Training) -> Tabula | Writer:
    size = str(training.settings["size"])
    with seeded(training.seed), fast_arithmetic():
        return (_fit_text if size == "paper" else _fit_bands)(table, training, SIZES[size])


def _fit_bands(table: Encoded, training: Training, architecture: Architecture) -> Tabula:
    columns = [Tokens.of(field, table.values[:, i]) for i, field in enumerate(table.fields)]
    tokens = np.column_stack([one.encode(table.values[:, i]) for i, one in enumerate(columns)])
    rows = torch.from_numpy(np.random.default_rng(training.seed).permutation(tokens)).to(device())
    network = RowNetwork(columns, architecture).to(device())
    # Steps that stay large weaken correlations.
    rate = warm_then_slower(architecture.learning_rate, warm_up=20, full_until=100)
    recipe = Recipe(BATCH, rate, averaged=True)
    if epochs := training.settings["epochs"]:
        network, progress = train_for(int(epochs), network, rows, recipe, training)
    else:
        network, progress = train_while_it_helps(STOPPING, network, rows, recipe, training)
    return Tabula(columns, network, _facts(training, progress))


def _fit_text(table: Encoded, training: Training, architecture: Architecture) -> Writer:
    """Train as Hugging Face's trainer does by default, which TabuLa leaves as it is."""
    pieces = Pieces(table)
    network = TextNetwork(pieces, architecture).to(device())
    rate = warm_then_to_zero(architecture.learning_rate)
    recipe = Recipe(BATCH, rate, betas=(0.9, 0.999), longest_gradient=1)
    epochs = int(training.settings["epochs"] or PAPER_EPOCHS)
    network, progress = train_for(epochs, network, pieces.tokens.to(device()), recipe, training)
    deadline = int(str(training.settings["deadline"]))
    return Writer("tabula", network.write, pieces.numerals, deadline, _facts(training, progress))


def _facts(training: Training, progress: Progress) -> dict[str, Value]:
    return {
        "size": training.settings["size"],
        "epochs_trained": round(progress.epoch, 1),
        "updates": progress.updates,
        **hardware_facts(),
    }
