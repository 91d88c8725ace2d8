"""A GPT-2 with random initial weights that, for each column, chooses among its tokens alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import DynamicCache, GPT2Config, GPT2Model

from engine.data.numeric import Floats
from engine.generators.tabula.tokens import Tokens

START = 0
BATCH = 64
ACTIVATIONS = 2**21
"""How many values of one layer a batch may hold outside training."""


@dataclass(frozen=True)
class Architecture:
    layers: int
    width: int
    heads: int
    activation: str
    dropout: float
    learning_rate: float

    def config(self, tokens: int, length: int) -> GPT2Config:
        return GPT2Config(
            vocab_size=tokens,
            n_positions=length,
            n_layer=self.layers,
            n_embd=self.width,
            n_head=self.heads,
            activation_function=self.activation,
            resid_pdrop=self.dropout,
            embd_pdrop=self.dropout,
            attn_pdrop=self.dropout,
            bos_token_id=START,
            eos_token_id=START,
            # The fused kernel is several times slower on heads this small.
            attn_implementation="eager",
        )


SIZES = {
    "compact": Architecture(2, 64, 4, "gelu", dropout=0.0, learning_rate=4e-3),
    "distilgpt2": Architecture(6, 768, 12, "gelu_pytorch_tanh", dropout=0.1, learning_rate=2e-4),
    "paper": Architecture(6, 768, 12, "gelu_pytorch_tanh", dropout=0.1, learning_rate=5e-5),
}


class RowNetwork(torch.nn.Module):
    """Tables of tokens are indexed by column and token, and padded with impossible tokens.

    The logits are added to the tokens' log shares, so that an untrained network already draws each
    column as it is, and training goes into how the columns depend on each other.
    """

    def __init__(self, columns: Sequence[Tokens], architecture: Architecture) -> None:
        super().__init__()
        # Row 0 starts a sequence, and each level of a category has a row after it.
        levels = torch.tensor([len(column.field.labels) for column in columns])
        self.gpt2 = GPT2Model(architecture.config(1 + int(levels.sum()), len(columns)))
        self.log_shares = _padded([np.log(column.counts) for column in columns], -np.inf)
        self.curves = _padded([_curves(column) for column in columns])
        self.directions = torch.nn.Parameter(
            0.05 * torch.randn(len(columns), self.curves.shape[-1], architecture.width)
        )
        is_level = torch.arange(self.curves.shape[1]) < levels[:, None]
        self.level_rows = torch.nn.Buffer(is_level.flatten().cumsum(0).view_as(is_level) * is_level)

    @property
    def rows_at_once(self) -> int:
        return max(ACTIVATIONS // self.gpt2.wpe.weight.numel(), BATCH)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        """Compute the mean cross-entropy of a token, given those before it."""
        parts = rows.split(self.rows_at_once)
        return sum(self._loss(part) * (len(part) / len(rows)) for part in parts)

    def _loss(self, rows: torch.Tensor) -> torch.Tensor:
        embeddings = self._embeddings()
        earlier = embeddings[torch.arange(rows.shape[1] - 1), rows[:, :-1]]
        inputs = torch.cat([self._start(len(rows)), earlier], dim=1)
        states = self.gpt2(inputs_embeds=inputs, use_cache=False).last_hidden_state
        logits = embeddings @ states.permute(1, 2, 0) + self.log_shares[:, :, None]
        return torch.nn.functional.cross_entropy(logits, rows.T)

    @torch.no_grad()
    def write(self, count: int) -> torch.Tensor:
        """Draw `count` rows together, column by column."""
        last, cache, drawn = self._start(count), DynamicCache(), []
        for embeddings, log_shares in zip(self._embeddings(), self.log_shares, strict=True):
            state = self.gpt2(inputs_embeds=last, cache=cache, use_cache=True).last_hidden_state
            below = (state[:, 0] @ embeddings.T + log_shares).softmax(1).cumsum(1)
            total = below[:, -1:]
            drawn.append((below < (1 - torch.rand_like(total)) * total).sum(1, keepdim=True))
            last = embeddings[drawn[-1]]
        return torch.cat(drawn, dim=1)

    def _start(self, count: int) -> torch.Tensor:
        return self.gpt2.wte.weight[START].expand(count, 1, -1)

    def _embeddings(self) -> torch.Tensor:
        """Each token's vector. As in GPT-2, these are the output layer too."""
        own = self.gpt2.wte(self.level_rows) * (self.level_rows != START)[:, :, None]
        return own + self.curves @ self.directions


def _curves(column: Tokens) -> Floats:
    """Smooth functions of a token's place in its column, of which its vector is a learnt mixture.

    With a free vector for each band, the rows would be learnt by heart before the bands' order.
    A line and a parabola give any normal distribution, and the steps bend it.
    """
    scores = column.scores[:, None]
    steps = np.tanh((scores - np.linspace(-1.5, 1.5, 7)) * 3) * 0.25
    curves = np.hstack([scores, (scores**2 - 1) / 2, steps])
    return curves * (column.field.ordered or not column.field.is_category)


def _padded(arrays: list[np.ndarray], fill: float = 0) -> torch.Tensor:
    tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
    return torch.nn.Buffer(torch.nn.utils.rnn.pad_sequence(tensors, True, fill))
