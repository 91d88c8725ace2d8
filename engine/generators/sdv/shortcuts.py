"""Cheaper stand-ins for the plumbing inside SDV's training loops.

The loops, networks, losses and random draws stay SDV's: a test holds that a training gives the
same weights with these as without.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import torch
from ctgan import data_transformer
from ctgan.data_sampler import DataSampler
from ctgan.synthesizers import ctgan, tvae
from rdt.transformers import ClusterBasedNormalizer

from engine.data.numeric import Floats, Integers

TEMPERATURE = 0.2
"""Of CTGAN's Gumbel softmax."""

MOST_ROWS_FOR_MODES = 20_000

_sdv_penalty = ctgan.Discriminator.calc_gradient_penalty


@contextmanager
def shortcuts() -> Iterator[list[torch.optim.Adam]]:
    """Put the stand-ins in place for one training. The list fills with its optimisers."""
    optimisers: list[torch.optim.Adam] = []

    def adam(weights: Iterable[torch.Tensor], **options: Any) -> torch.optim.Adam:
        optimisers.append(torch.optim.Adam(weights, fused=True, **options))
        return optimisers[-1]

    with (
        # From 500 rows on, SDV would start a pool of processes inside our worker.
        joblib.parallel_config(backend="sequential"),
        patch.multiple(ctgan, DataSampler=_Sampler, optim=SimpleNamespace(Adam=_Turns(adam).adam)),
        patch.object(ctgan.Discriminator, "calc_gradient_penalty", _penalty),
        patch.object(ctgan.CTGAN, "_apply_activate", _activate),
        patch.object(data_transformer, "ClusterBasedNormalizer", _Modes),
        patch.multiple(tvae, Adam=adam, DataLoader=_whole_batches),
    ):
        yield optimisers


class _Turns:
    """Freezes each of the two networks while the other learns.

    SDV works out gradients for both in each half of a step, and throws half of them away.
    """

    def __init__(self, new_optimiser: Callable[..., torch.optim.Adam]) -> None:
        self._new_optimiser = new_optimiser
        self._networks: list[list[torch.Tensor]] = []

    def adam(self, parameters: Iterable[torch.Tensor], **options: Any) -> torch.optim.Adam:
        own = list(parameters)
        # SDV sets up the generator first, but the discriminator moves first.
        if not self._networks:
            self._pass_turn(own)
        self._networks.append(own)
        optimiser = self._new_optimiser(own, **options)
        optimiser.register_step_post_hook(lambda *_: self._pass_turn(own))
        return optimiser

    def _pass_turn(self, finished: list[torch.Tensor]) -> None:
        for network in [*self._networks, finished]:
            for parameter in network:
                parameter.requires_grad_(network is not finished)


def _penalty(discriminator: Any, real: torch.Tensor, fake: torch.Tensor, *rest: Any) -> Any:
    # The penalty is on a slope in the rows, which a frozen generator leaves untracked.
    return _sdv_penalty(discriminator, real, fake.detach().requires_grad_(), *rest)


class _Modes(ClusterBasedNormalizer):
    """SDV's mixture of bell curves for one column, which here has no gaps."""

    def _fit(self, data: pd.Series) -> None:
        is_large = len(data) > MOST_ROWS_FOR_MODES
        super()._fit(data.sample(MOST_ROWS_FOR_MODES, random_state=0) if is_large else data)

    def _transform(self, data: pd.Series) -> Floats:
        """Draws every row's curve at once, where SDV loops over the rows."""
        values = data.to_numpy(float)
        mixture, kept = self._bgm_transformer, self.valid_component_indicator
        ends = (mixture.predict_proba(values[:, None])[:, kept] + 1e-6).cumsum(axis=1)
        luck = np.random.random_sample((len(values), 1))  # noqa: NPY002
        chosen = (ends / ends[:, -1:] <= luck).sum(axis=1)
        centres, variances = mixture.means_.ravel()[kept], mixture.covariances_.ravel()[kept]
        offsets = (values - centres[chosen]) / (self.STD_MULTIPLIER * np.sqrt(variances[chosen]))
        return np.column_stack([offsets.clip(-0.99, 0.99), chosen])


class _Sampler(DataSampler):
    """Draws a batch of real rows at once, where SDV loops over them."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        groups = [rows for column in self._rid_by_cat_cols for rows in column]
        self._rows = np.concatenate([np.empty(0, int), *groups])
        self._starts = np.cumsum([0, *map(len, groups)])

    def sample_data(self, data: Floats, n: int, col: Integers | None, opt: Integers) -> Floats:
        if col is None:
            return super().sample_data(data, n, col, opt)
        groups = self._discrete_column_cond_st[col] + opt
        places = np.random.randint(self._starts[groups], self._starts[groups + 1])  # noqa: NPY002
        return data[self._rows[places]]


def _activate(model: Any, data: torch.Tensor) -> torch.Tensor:
    """SDV's output layer, transposed: torch is slow at a softmax along a few adjacent values."""
    spans = [span for column in model._transformer.output_info_list for span in column]
    blocks = data.T.contiguous().split([span.dim for span in spans])
    outputs = []
    for span, block in zip(spans, blocks, strict=True):
        if span.activation_fn == "tanh":
            outputs.append(block.tanh())
        else:
            noise = data.new_empty(len(data), span.dim).exponential_().clamp_(min=1e-30).log_()
            outputs.append(((block - noise.T) / TEMPERATURE).softmax(dim=0))
    return torch.cat(outputs).T.contiguous()


def _whole_batches(dataset: Any, **options: Any) -> torch.utils.data.DataLoader:
    """SDV's loader, taking a batch with one index where torch would stack it row by row."""
    return torch.utils.data.DataLoader(
        range(len(dataset)), collate_fn=lambda rows: dataset[torch.tensor(rows)], **options
    )
