"""Fit the flow until held-out rows stop gaining from it, and draw rows through it."""

from dataclasses import dataclass

import numpy as np
import torch

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.generators.diffusion.network import Flow
from engine.generators.diffusion.space import Space
from engine.generators.neural.loop import Recipe, Stopping, train_while_it_helps, warm_then_slower
from engine.generators.protocol import Training, Value
from engine.torch_state import device, fast_arithmetic, hardware_facts, seeded

RECIPE = Recipe(256, warm_then_slower(4e-3, warm_up=20, full_until=500), averaged=True)
STOPPING = Stopping(
    most_epochs=2000,
    most_updates=30_000,
    interval=lambda batches: min(25 * batches, 1000),
    least_gain=1e-4,
)
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Diffusion:
    space: Space
    flow: Flow
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        counts = (min(ROWS_AT_ONCE, rows - done) for done in range(0, rows, ROWS_AT_ONCE))
        with seeded(seed), fast_arithmetic():
            scores, codes = zip(*map(self.flow.draw, counts), strict=True)
        return self.space.decode(torch.cat(scores).cpu().numpy(), torch.cat(codes).cpu().numpy())


def fit(table: Encoded, training: Training) -> Diffusion:
    space, rng = Space.of(table), np.random.default_rng(training.seed)
    points = space.encode(table.values, rng)[_shuffled(table, rng)]
    rows = torch.tensor(points, dtype=torch.float32, device=device())
    shares = [np.bincount(table.values[:, i].astype(int)) / len(rows) for i in space.categories]
    with seeded(training.seed), fast_arithmetic():
        flow = Flow(len(space.numbers), shares).to(device())
        flow, progress = train_while_it_helps(STOPPING, flow, rows, RECIPE, training)
    facts: dict[str, Value] = {
        "epochs_trained": round(progress.epoch, 1),
        "updates": progress.updates,
        **hardware_facts(),
    }
    return Diffusion(space, flow, facts)


def _shuffled(table: Encoded, rng: np.random.Generator) -> np.ndarray:
    """A random order that keeps a patient's rows together, so that held-out rows are strangers'."""
    places = rng.permutation(len(table.values))
    return places if table.patients is None else places[table.patients].argsort(kind="stable")
