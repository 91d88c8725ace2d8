"""Rows as the sentences that be-great reads and writes: `age is 54, ward is heart`."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from engine.data.encoder import Encoded, Field

SIGNIFICANT_DIGITS = 6
"""Of a column with no fixed precision. Each further digit is more tokens of noise."""


class Sentences:
    def __init__(self, table: Encoded) -> None:
        self._table = table
        self.names = _speakable(field.name for field in table.fields)
        self._labels = [_speakable(field.labels) for field in table.fields]

    def words(self) -> pd.DataFrame:
        """Give the training rows, with each value as it is to be written."""
        columns = zip(self._table.fields, self._labels, self._table.values.T, strict=True)
        words = [
            [labels[int(value)] if labels else _number(value, field) for value in values]
            for field, labels, values in columns
        ]
        return pd.DataFrame(dict(zip(self.names, words, strict=True)))

    def parse(self, text: str) -> list[float] | None:
        """Read an encoded row; None unless each column has a known level or a finite number.

        The model writes on until it is cut off. A column's first mention counts, and what follows
        the last comma, perhaps half a number, does not.
        """
        clauses = (clause.strip().partition(" is ") for clause in reversed(text.split(",")[:-1]))
        said = {name: word for name, _, word in clauses}
        try:
            row = [
                labels.index(said[name]) if labels else float(said[name])
                for name, labels in zip(self.names, self._labels, strict=True)
            ]
        except (KeyError, ValueError):
            return None
        return row if all(map(math.isfinite, row)) else None


def _speakable(texts: Iterable[str]) -> list[str]:
    """Distinct texts, free of the commas and the word "is" at which sentences are split."""
    spoken: list[str] = []
    for text in texts:
        words = re.sub(r"\bis\b", "Is", " ".join(text.replace(",", ";").split())) or "blank"
        while words in spoken:
            words += "+"
        spoken.append(words)
    return spoken


def _number(value: float, field: Field) -> str:
    if field.decimals is None:
        digits = max(SIGNIFICANT_DIGITS, len(f"{abs(value):.0f}"))
        return np.format_float_positional(value, digits, fractional=False, trim="-")
    return np.format_float_positional(value, field.decimals, trim="-")
