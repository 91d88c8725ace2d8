"""GATE, the gated additive tree ensemble of Joseph and Raj (2022), arXiv:2207.08548.

The network is pytorch-tabular's. The training loop is ours, as the library's writes into the
working directory, fails on gaps and on a last batch of one row, and stops only between epochs.
"""

import copy
import math
from collections.abc import Iterator

import numpy as np
import torch
from pytorch_tabular.models.gate import GatedAdditiveTreeEnsembleConfig
from pytorch_tabular.models.gate.gate_model import CustomHead, GatedAdditiveTreesBackbone
from sklearn.impute import SimpleImputer
from torch.nn.functional import cross_entropy, mse_loss

from engine.data.numeric import Floats, Integers
from engine.methods.learning import LearningTask
from engine.torch_state import device, fast_arithmetic, seeded

# The library's ten trees of depth 4 take several times as long, and score about the same.
TREES = 4
DEPTH = 3
BATCH = 128
LEARNING_RATE = 0.01
MOST_UPDATES = 1000
MOST_HELD_OUT = 1000
UPDATES_A_CHECK = 20
PATIENCE = 4
MOST_DEVIATIONS = 5
ROWS_AT_ONCE = 1024


def predict(task: LearningTask, seed: int) -> Floats:
    train, test = _standardised(task)
    with seeded(seed), fast_arithmetic():
        network = _new_network(train.shape[1], max(task.classes, 1)).to(device())
        labels = torch.tensor(task.labels, dtype=torch.long if task.classes else torch.float32).to(
            device()
        )
        _train(network, train, labels, task.owners)
        outputs = _logits(network, test).cpu().double()
        return (outputs.softmax(dim=1) if task.classes else outputs).numpy()


def _standardised(task: LearningTask) -> list[torch.Tensor]:
    """The training and test rows in standard units, each gap filled and flagged."""
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    train, test = imputer.fit_transform(task.train), imputer.transform(task.test)
    # The weights on a column that was constant in training are random, so it must stay silent.
    scale = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), np.inf)
    scores = ((rows - train.mean(axis=0)) / scale for rows in (train, test))
    return [
        torch.tensor(rows.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), dtype=torch.float32).to(device())
        for rows in scores
    ]


def _new_network(features: int, classes: int) -> torch.nn.Module:
    config = GatedAdditiveTreeEnsembleConfig("classification", num_trees=TREES, tree_depth=DEPTH)
    config.output_dim = classes
    trees = GatedAdditiveTreesBackbone(
        cat_embedding_dims=[],
        n_continuous_features=features,
        gflu_stages=config.gflu_stages,
        num_trees=config.num_trees,
        tree_depth=config.tree_depth,
        tree_wise_attention=config.tree_wise_attention,
        binning_activation=config.binning_activation,
        feature_mask_function=config.feature_mask_function,
    )
    return torch.nn.Sequential(trees, CustomHead(trees.output_dim, config))


def _train(
    network: torch.nn.Module, rows: torch.Tensor, labels: torch.Tensor, owners: Integers
) -> None:
    """Leave the network as it was at its lowest loss on held-out patients."""
    patients = int(owners.max()) + 1
    turns = torch.randperm(patients).argsort()[torch.tensor(owners)]
    held = min(int((turns < math.ceil(patients * 0.15)).sum()), MOST_HELD_OUT, len(rows) - 1)
    held_out, used = turns.argsort(stable=True).tensor_split([held])
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    losses: list[float] = []
    batches = _batches(used)
    for _ in range(MOST_UPDATES // UPDATES_A_CHECK):
        for _ in range(UPDATES_A_CHECK):
            batch = next(batches)
            optimiser.zero_grad()
            _loss(network(rows[batch]), labels[batch]).backward()
            optimiser.step()
        losses.append(_loss(_logits(network, rows[held_out]), labels[held_out]).item())
        checks_since_best = len(losses) - 1 - np.argmin(losses)
        if checks_since_best == 0:
            best = copy.deepcopy(network.state_dict())
        elif checks_since_best == PATIENCE:
            break
    network.load_state_dict(best)


def _loss(outputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    if labels.is_floating_point():
        return mse_loss(outputs[:, 0], labels)
    return cross_entropy(outputs, labels)


def _batches(rows: torch.Tensor) -> Iterator[torch.Tensor]:
    while True:
        yield from rows[torch.randperm(len(rows))].tensor_split(math.ceil(len(rows) / BATCH))


@torch.no_grad()
def _logits(network: torch.nn.Module, rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([network(part) for part in rows.split(ROWS_AT_ONCE)])
