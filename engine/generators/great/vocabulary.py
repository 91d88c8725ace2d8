"""The few tokens that a table's sentences need. Scoring 50,000 others would be half the work."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import torch


class Vocabulary:
    """Numbers those tokens from 0, and has one token for each column's `, age is`."""

    END = 0
    """A comma that no name follows."""

    def __init__(self, tokenizer: Any, words: pd.DataFrame) -> None:
        self._tokenizer = tokenizer
        openings = [f"{name} is" for name in words]
        spelt = self._encode([f", {opening}" for opening in openings])
        tokenizer.add_tokens([*openings, *(f", {opening}" for opening in openings)])
        first = tokenizer.convert_tokens_to_ids(openings)
        later = tokenizer.convert_tokens_to_ids([f", {opening}" for opening in openings])
        clauses = [
            self._encode([f", {name} is {word}" for word in words[name].unique()]) for name in words
        ]
        used = {token for column in clauses for clause in column for token in clause}
        self._known = list(dict.fromkeys([tokenizer.convert_tokens_to_ids(","), *sorted(used)]))
        self._numbers = {token: number for number, token in enumerate(self._known)}
        self._numbers |= {
            one: self._numbers[other] for one, other in zip(first, later, strict=True)
        }
        self._pieces = dict(zip(later, spelt, strict=True))
        self.longest = sum(max(map(len, column)) for column in clauses) + 1
        """The tokens in a row of each column's longest value."""

    def cut(self, model: Any) -> None:
        """Leave the model these tokens alone."""
        layers = model.get_input_embeddings(), model.get_output_embeddings()
        marks = torch.randint(len(layers[0].weight), (len(self._known),))
        kept = [self._vectors(layer.weight.detach(), marks) for layer in layers]
        model.resize_token_embeddings(len(self._known), mean_resizing=False)
        layers = model.get_input_embeddings(), model.get_output_embeddings()
        for layer, weights in zip(layers, kept, strict=True):
            layer.weight.detach().copy_(weights)

    def numbers(self, tokens: Sequence[int]) -> list[int]:
        """Renumber the tokenizer's tokens, leaving out any marks that it adds."""
        return [self._numbers[token] for token in tokens if token in self._numbers]

    def text(self, numbers: Sequence[int]) -> str:
        return self._tokenizer.decode([self._known[number] for number in numbers])

    def _vectors(self, weights: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        """A name starts as the mean of its pieces, and is marked with a random token's vector.

        Names share most of their pieces. Unmarked, they are too alike for the model to learn which
        of them a sentence has had already.
        """
        pieces = [self._pieces.get(token, [token]) for token in self._known]
        is_new = torch.tensor([len(own) > 1 for own in pieces])
        means = torch.stack([weights[own].mean(0) for own in pieces])
        return means + is_new[:, None] * (weights[marks] - weights.mean(0))

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False)["input_ids"]
