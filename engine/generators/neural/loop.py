"""The training loop of the networks that we train ourselves. Each has a method `loss(rows)`."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from engine.generators.neural.resuming import Resumable
from engine.generators.protocol import Progress, Training

Network = TypeVar("Network", bound=torch.nn.Module)

MOST_HELD_OUT = 1000
PATIENCE = 3


@dataclass(frozen=True)
class Recipe:
    batch: int
    rate: Callable[[int, int], float]
    """The learning rate, given an update's number and the most that there will be."""
    betas: tuple[float, float] = (0.9, 0.99)
    longest_gradient: float | None = None
    averaged: bool = False
    """Whether the result is a running average of the weights.

    That is free of the last batches' noise, and unlike a rate that falls to zero it needs no end
    to be fixed beforehand.
    """


@dataclass(frozen=True)
class Stopping:
    """Training ends once `PATIENCE` looks at the held-out rows together gain too little."""

    most_epochs: int
    most_updates: int
    interval: Callable[[int], int]
    """The updates between looks, given those of an epoch."""
    least_gain: float


def warm_then_slower(peak: float, warm_up: int, full_until: int) -> Callable[[int, int], float]:
    """Give a rate that rises to `peak`, stays, and then falls with the root of the updates."""
    return lambda update, _: peak * min(update / warm_up, 1, math.sqrt(full_until / update))


def warm_then_to_zero(peak: float, warm_share: float = 0) -> Callable[[int, int], float]:
    """Give a rate that rises to `peak` over a share of the training, and then falls evenly."""
    return lambda update, most: (
        peak * min(update / max(warm_share * most, 1), (1 - (update - 1) / most) / (1 - warm_share))
    )


def train_for(
    epochs: int, network: Network, rows: torch.Tensor, recipe: Recipe, training: Training
) -> tuple[Network, Progress]:
    learner = _Learner(network, rows, recipe, epochs)
    for progress in learner.steps(training):
        training.report(progress)
    return learner.result.eval(), learner.progress(learner.most_updates)


def train_while_it_helps(
    stopping: Stopping, network: Network, rows: torch.Tensor, recipe: Recipe, training: Training
) -> tuple[Network, Progress]:
    """Give the network at its lowest loss on held-out rows, past which it learns rows by heart.

    The rows come shuffled, and the recipe is averaged. In `eval` mode the network's loss must be
    the same each time, and take any number of rows.
    """
    held = min(math.ceil(len(rows) / 10), MOST_HELD_OUT)
    held_out, rows = rows[:held], rows[held:]
    batches = math.ceil(len(rows) / recipe.batch)
    epochs = min(stopping.most_epochs, math.ceil(stopping.most_updates / batches))
    learner, interval = _Learner(network, rows, recipe, epochs), stopping.interval(batches)
    best = copy.deepcopy(learner.result)
    losses = torch.full((1 + learner.most_updates // interval,), math.inf, dtype=torch.float64)
    losses[0] = learner.result.loss(held_out).item()
    for progress in learner.steps(training, losses, *best.parameters()):
        look, since = divmod(progress.updates, interval)
        if not since:
            losses[look] = learner.result.loss(held_out).item()
            if losses[look] == losses.min():
                best.load_state_dict(learner.result.state_dict())
        seen = losses[: look + 1].tolist()
        training.report(replace(progress, losses={**progress.losses, "held-out loss": seen[-1]}))
        if min(seen[:-PATIENCE], default=math.inf) - min(seen[-PATIENCE:]) < stopping.least_gain:
            break
    return best, learner.progress(int(losses.argmin()) * interval)


class _Learner:
    def __init__(
        self, network: torch.nn.Module, rows: torch.Tensor, recipe: Recipe, epochs: int
    ) -> None:
        self._network, self._rows, self._recipe, self._epochs = network, rows, recipe, epochs
        self._batches = math.ceil(len(rows) / recipe.batch)
        self.most_updates = epochs * self._batches
        self.result = network.train()
        if recipe.averaged:
            self.result = copy.deepcopy(network).eval().requires_grad_(False)

    def progress(self, updates: int, **losses: float) -> Progress:
        return Progress(updates / self._batches, self._epochs, updates, losses)

    def steps(self, training: Training, *also_kept: torch.Tensor) -> Iterator[Progress]:
        """Make each update that is left. Checkpoints hold what the caller does in between."""
        recipe, weights = self._recipe, list(self._network.parameters())
        means = list(self.result.parameters()) if recipe.averaged else []
        optimiser = torch.optim.Adam(weights, betas=recipe.betas, fused=True)
        batches = enumerate(self._shuffled(torch.Generator().set_state(torch.get_rng_state())), 1)
        state = Resumable(training, [*weights, *means, *also_kept], [optimiser])
        for updates, batch in itertools.islice(batches, state.restore(), None):
            optimiser.param_groups[0]["lr"] = recipe.rate(updates, self.most_updates)
            loss = self._network.loss(self._rows[batch])
            loss.backward()
            if recipe.longest_gradient:
                torch.nn.utils.clip_grad_norm_(weights, recipe.longest_gradient)
            optimiser.step()
            optimiser.zero_grad()
            if recipe.averaged:
                # Reaches back over about a fifth of the training, however long it has been.
                get_ema_multi_avg_fn(1 - 4 / (updates + 3))(means, weights, None)
            yield self.progress(updates, loss=loss.item())
            state.offer(updates)

    def _shuffled(self, stream: torch.Generator) -> Iterator[torch.Tensor]:
        """Each batch's row numbers, from a stream of their own that a resumed training replays."""
        for _ in range(self._epochs):
            yield from torch.randperm(len(self._rows), generator=stream).tensor_split(self._batches)
