"""SDV's three networks. One training serves every epoch count, by sampling on the way."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from ctgan.synthesizers import ctgan, tvae

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.neural.resuming import Resumable
from engine.generators.protocol import Progress, Training, Value
from engine.generators.sdv.bridge import Fitted, new_synthesizer, to_tables
from engine.generators.sdv.marginals import CheckedBeta, count_curves
from engine.generators.sdv.shortcuts import shortcuts
from engine.torch_state import fast_arithmetic, hardware_facts, seeded

BATCH = 500
SDV_EPOCHS = 300


@dataclass(frozen=True)
class Network(Fitted):
    def sample(self, rows: int, seed: int) -> Floats:
        with seeded(seed), fast_arithmetic():
            return super().sample(rows, seed)


def fit_ctgan(table: Encoded, training: Training) -> Network:
    return _fit_gan("CTGANSynthesizer", table, training)


def fit_copulagan(table: Encoded, training: Training) -> Network:
    return _fit_gan("CopulaGANSynthesizer", table, training)


def fit_tvae(table: Encoded, training: Training) -> Network:
    synthesizer = _new_network("TVAESynthesizer", table, training)
    return _train(synthesizer, table, training, math.ceil(len(table.values) / BATCH))


def _new_network(name: str, table: Encoded, training: Training, **options: Any) -> Any:
    epochs = max(training.rungs, default=SDV_EPOCHS)
    return new_synthesizer(name, table, batch_size=BATCH, epochs=epochs, **options)


def _fit_gan(name: str, table: Encoded, training: Training) -> Network:
    # With SDV's default, rare levels come out many times too often.
    synthesizer = _new_network(name, table, training, log_frequency=False)
    # It would print advice on wide tables to standard output, which is for results.
    synthesizer._print_warning = lambda _: None
    if name == "CopulaGANSynthesizer":
        synthesizer._default_distribution = CheckedBeta()
    return _train(synthesizer, table, training, max(len(table.values) // BATCH, 1))


def _train(synthesizer: Any, table: Encoded, training: Training, updates_an_epoch: int) -> Network:
    def watch(epochs: range, **_: object) -> Iterator[int]:
        """Stands in for the progress bar that SDV loops over, and so runs between epochs."""
        state = Resumable(training, _tensors(synthesizer._model, optimisers), optimisers)
        deliver(restored := state.restore())
        for epoch in epochs[restored:]:
            yield epoch
            done, losses = epoch + 1, _take_losses(synthesizer._model)
            training.report(Progress(done, len(epochs), done * updates_an_epoch, losses))
            deliver(done)
            state.offer(done)

    def deliver(done: int) -> None:
        if done in training.rungs[:-1]:
            synthesizer._fitted = True
            # Whatever is drawn meanwhile, training goes on from where its random stream was.
            with seeded(training.seed):
                training.reach(done, _network(synthesizer, done * updates_an_epoch))

    with (
        seeded(training.seed),
        fast_arithmetic(),
        shortcuts() as optimisers,
        patch.object(ctgan, "tqdm", watch),
        patch.object(tvae, "tqdm", watch),
    ):
        synthesizer.fit(to_tables(table))
    return _network(synthesizer, synthesizer.epochs * updates_an_epoch)


def _tensors(model: Any, optimisers: list[torch.optim.Adam]) -> list[torch.Tensor]:
    """The weights, and the running means of a GAN's batch normalisation."""
    weights = [tensor for one in optimisers for tensor in one.param_groups[0]["params"]]
    return [*weights, *(model._generator.buffers() if isinstance(model, ctgan.CTGAN) else ())]


def _take_losses(model: Any) -> dict[str, float]:
    """The last epoch's losses. Emptying the log spares SDV a copy of all of it in each epoch."""
    log, model.loss_values = model.loss_values, model.loss_values[:0]
    return {name.lower(): float(log[name].to_numpy().mean()) for name in log if "Loss" in name}


def _network(synthesizer: Any, updates: int) -> Network:
    facts: dict[str, Value] = {"updates": updates, **hardware_facts()}
    if reshaper := getattr(synthesizer, "_gaussian_normalizer_hyper_transformer", None):
        columns = filter(None, reshaper.field_transformers.values())
        facts["marginals"] = count_curves(column._univariate for column in columns)
    return Network(synthesizer, facts)
