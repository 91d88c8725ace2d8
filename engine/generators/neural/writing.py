"""A language model that learns rows as text, and writes rows until enough of them are valid."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import StaticCache

from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.generators.neural.numerals import Numerals
from engine.generators.protocol import Value
from engine.torch_state import fast_arithmetic, half_precision, seeded

ROWS_AT_ONCE = 100
FAIR_TRIAL = 1000
HOPELESS_SHARE = 0.01
"""With fewer valid rows than this after a fair trial, waiting for the deadline is no use."""
UNSCORED = -100


def text_loss(model: Any, tokens: torch.Tensor) -> torch.Tensor:
    """Compute the cross-entropy of each next token. Short rows are filled up with `UNSCORED`."""
    with half_precision():
        logits = model(tokens[:, :-1].clamp(min=0), use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), tokens[:, 1:].flatten())


@torch.no_grad()
def write_on(
    model: Any, openings: Sequence[list[int]], length: int, temperature: float, end: int = -1
) -> list[list[int]]:
    """Continue each opening to `length` tokens, or until all have come to the token `end`."""
    lists = [opening + [UNSCORED] * (length - len(opening)) for opening in openings]
    tokens = torch.tensor(lists, device=model.device)
    cache = StaticCache(model.config, length)
    with half_precision():
        for place in range(1, length):
            logits = model(tokens[:, place - 1, None], cache=cache, use_cache=True).logits[:, 0]
            drawn = torch.multinomial((logits.float() / temperature).softmax(1), 1)[:, 0]
            tokens[:, place] = drawn.where(tokens[:, place] == UNSCORED, tokens[:, place])
            if (tokens == end).any(1).all():
                break
    return [row[: row.index(end) + 1] if end in row else row for row in tokens.tolist()]


@dataclass(frozen=True)
class Writer:
    """A fitted language model."""

    name: str
    write: Callable[[int], list[list[float] | None]]
    """Gives that many rows, with None for each that is not valid."""
    numerals: Mapping[int, Numerals]
    deadline: float
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        end = time.monotonic() + self.deadline
        valid: list[list[float]] = []
        drawn = 0
        with seeded(seed), fast_arithmetic():
            while len(valid) < rows:
                is_hopeless = drawn >= FAIR_TRIAL and len(valid) < HOPELESS_SHARE * drawn
                if drawn and (is_hopeless or time.monotonic() > end):
                    raise Refusal(self._too_few(len(valid), rows, drawn))
                valid.extend(filter(None, self.write(ROWS_AT_ONCE)))
                drawn += ROWS_AT_ONCE
        self.facts["valid_share"] = len(valid) / drawn
        sample, rng = np.array(valid[:rows], dtype=float), np.random.default_rng(seed)
        for index, numerals in self.numerals.items():
            sample[:, index] = numerals.refine(sample[:, index], rng)
        return sample

    def _too_few(self, valid: int, needed: int, drawn: int) -> str:
        return (
            f"{self.name} wrote {valid} valid rows of the {needed} needed: "
            f"{valid / drawn:.1%} of its {drawn} tries were valid. "
            f"Raise {self.name}.epochs, or {self.name}.deadline (now {self.deadline} seconds)."
        )
