"""TabuLa as the paper ran it: numbers as text, whose pieces say nothing of their own size."""

import re

import torch
from transformers import GPT2LMHeadModel

from engine.data.encoder import Encoded
from engine.generators.neural.numerals import Numerals
from engine.generators.neural.writing import text_loss, write_on
from engine.generators.tabula.network import START, Architecture

DIGITS = 3
TEMPERATURE = 0.7
PIECE = re.compile(r"-|\.?\d{1,3}")
"""As in GPT-2's vocabulary, a sign stands alone and digits go in threes at most."""


class Pieces:
    """Rows as text in one vocabulary. Each column is padded to one length, and so needs no name."""

    def __init__(self, table: Encoded) -> None:
        self.numerals = {
            index: Numerals.of(field, table.values[:, index], DIGITS)
            for index, field in enumerate(table.fields)
            if not field.is_category
        }
        columns = [
            [PIECE.findall(text) for text in self.numerals[index].write(values)]
            if index in self.numerals
            else [[f"{index}:{code:.0f}"] for code in values]
            for index, values in enumerate(table.values.T)
        ]
        self._widths = [max(map(len, column)) for column in columns]
        used = {piece for column in columns for value in column for piece in value}
        self.vocabulary = ["<start>", "", *sorted(used)]
        numbers = {piece: number for number, piece in enumerate(self.vocabulary)}
        blocks = [
            torch.tensor([[numbers[p] for p in [""] * (width - len(v)) + v] for v in column])
            for column, width in zip(columns, self._widths, strict=True)
        ]
        self.tokens = torch.cat([torch.full((len(table.values), 1), START), *blocks], dim=1)

    def parse(self, tokens: list[int]) -> list[float] | None:
        """Read an encoded row; None unless each column has a number, or a level of its own."""
        pieces, row = (self.vocabulary[token] for token in tokens[1:]), []
        for index, width in enumerate(self._widths):
            text = "".join(next(pieces) for _ in range(width))
            form = r"(-?\d+(?:\.\d+)?)" if index in self.numerals else rf"{index}:(\d+)"
            if not (value := re.fullmatch(form, text)):
                return None
            row.append(float(value[1]))
        return row


class TextNetwork(torch.nn.Module):
    def __init__(self, pieces: Pieces, architecture: Architecture) -> None:
        super().__init__()
        self._pieces, self._length = pieces, pieces.tokens.shape[1]
        self.model = GPT2LMHeadModel(architecture.config(len(pieces.vocabulary), self._length))

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return text_loss(self.model, rows)

    def write(self, count: int) -> list[list[float] | None]:
        rows = write_on(self.model, [[START]] * count, self._length, TEMPERATURE)
        return list(map(self._pieces.parse, rows))
