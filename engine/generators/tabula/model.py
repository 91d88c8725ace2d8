"""TabuLa's recipe: a GPT-2 with random initial weights, on rows as short fixed-order sequences.

Zhao, Birke and Chen (2023), arXiv:2310.12746.
"""

import copy
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.protocol import Progress, Training, Value
from engine.generators.tabula.network import SIZES, RowNetwork
from engine.generators.tabula.tokens import Tokens
from engine.torch_state import device, fast_arithmetic, hardware_facts, seeded

BATCH = 64
WARM_UP = 20
FULL_RATE = 100
"""After this many updates the learning rate falls, as steps that stay large weaken correlations."""
MOST_HELD_OUT = 1000
MOST_EPOCHS = 200
MOST_UPDATES = 10_000
PATIENCE = 3
LEAST_GAIN = 1e-3
"""Of the held-out loss, in nats a token."""
ACTIVATIONS = 2**21
"""How many values of one layer a batch may hold outside training."""


@dataclass(frozen=True)
class Tabula:
    columns: list[Tokens]
    network: RowNetwork
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        step = _rows_at_once(self.network)
        with seeded(seed), fast_arithmetic():
            parts = [self.network.write(min(step, rows - done)) for done in range(0, rows, step)]
        rng = np.random.default_rng(seed)
        drawn = zip(self.columns, torch.cat(parts).cpu().numpy().T, strict=True)
        return np.column_stack([column.decode(tokens, rng) for column, tokens in drawn])


def fit(table: Encoded, training: Training) -> Tabula:
    size = str(training.settings["size"])
    columns = [Tokens.of(field, table.values[:, i]) for i, field in enumerate(table.fields)]
    tokens = np.column_stack([one.encode(table.values[:, i]) for i, one in enumerate(columns)])
    rows = torch.from_numpy(np.random.default_rng(training.seed).permutation(tokens)).to(device())
    with seeded(training.seed), fast_arithmetic():
        network = RowNetwork(columns, SIZES[size]).to(device())
        learner = _Learner(network, SIZES[size].learning_rate)
        if epochs := training.settings["epochs"]:
            network, progress = _train_for(int(epochs), learner, rows, training)
        else:
            network, progress = _train_while_it_helps(learner, rows, training)
    facts: dict[str, Value] = {
        "size": size,
        "epochs_trained": round(progress.epoch, 1),
        "updates": progress.updates,
        **hardware_facts(),
    }
    return Tabula(columns, network, facts)


class _Learner:
    """Trains a network, and keeps a running average of its weights for sampling.

    The average is free of the last batches' noise, and unlike a learning rate that falls to
    zero it needs no end to be fixed beforehand.
    """

    def __init__(self, network: RowNetwork, rate: float) -> None:
        self._network = network.train()
        self._rate = rate
        self.average = copy.deepcopy(network).eval().requires_grad_(False)

    def steps(self, rows: torch.Tensor, epochs: int) -> Iterator[Progress]:
        weights, means = list(self._network.parameters()), list(self.average.parameters())
        optimiser = torch.optim.Adam(weights, betas=(0.9, 0.99), fused=True)
        batches = math.ceil(len(rows) / BATCH)
        shuffled = (rows[torch.randperm(len(rows))].tensor_split(batches) for _ in range(epochs))
        for updates, batch in enumerate(itertools.chain.from_iterable(shuffled), start=1):
            share = min(updates / WARM_UP, 1, math.sqrt(FULL_RATE / updates))
            optimiser.param_groups[0]["lr"] = self._rate * share
            optimiser.zero_grad()
            loss = self._network.loss(batch)
            loss.backward()
            optimiser.step()
            # Reaches back over about a fifth of the training, however long it has been.
            get_ema_multi_avg_fn(1 - 4 / (updates + 3))(means, weights, None)
            yield Progress(updates / batches, epochs, updates, {"loss": loss.item()})


def _train_for(
    epochs: int, learner: _Learner, rows: torch.Tensor, training: Training
) -> tuple[RowNetwork, Progress]:
    for progress in learner.steps(rows, epochs):
        training.report(progress)
    return learner.average, progress


def _train_while_it_helps(
    learner: _Learner, rows: torch.Tensor, training: Training
) -> tuple[RowNetwork, Progress]:
    """The network at its lowest loss on held-out rows, past which it learns its rows by heart."""
    held = min(math.ceil(len(rows) / 10), MOST_HELD_OUT)
    held_out, rows = rows[:held], rows[held:]
    batches = math.ceil(len(rows) / BATCH)
    epochs = min(MOST_EPOCHS, math.ceil(MOST_UPDATES / batches))
    interval = min(2 * batches, 400)
    losses = [_mean_loss(learner.average, held_out)]
    best = copy.deepcopy(learner.average), Progress(0, epochs, 0)
    for progress in learner.steps(rows, epochs):
        if progress.updates % interval == 0:
            losses.append(_mean_loss(learner.average, held_out))
            if losses[-1] == min(losses):
                best = copy.deepcopy(learner.average), progress
        both = {**progress.losses, "held-out loss": losses[-1]}
        training.report(Progress(progress.epoch, epochs, progress.updates, both))
        if min(losses[:-PATIENCE], default=math.inf) - min(losses[-PATIENCE:]) < LEAST_GAIN:
            break
    return best


def _mean_loss(network: RowNetwork, rows: torch.Tensor) -> float:
    parts = rows.split(_rows_at_once(network))
    return sum(network.loss(part).item() * len(part) for part in parts) / len(rows)


def _rows_at_once(network: RowNetwork) -> int:
    return max(ACTIVATIONS // network.gpt2.wpe.weight.numel(), BATCH)
