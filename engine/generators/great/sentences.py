"""Rows as the sentences that be-great reads and writes: `age is 54, ward is heart`."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from engine.data.encoder import Encoded
from engine.generators.neural.numerals import Numerals

DIGITS = 1


class Sentences:
    def __init__(self, table: Encoded) -> None:
        self._table = table
        self.names = _speakable(field.name for field in table.fields)
        self._labels = [_speakable(field.labels) for field in table.fields]
        self.numerals = {
            index: Numerals.of(field, table.values[:, index], DIGITS)
            for index, field in enumerate(table.fields)
            if not field.is_category
        }

    def words(self) -> pd.DataFrame:
        """Give the training rows, with each value as it is to be written."""
        columns = enumerate(zip(self._labels, self._table.values.T, strict=True))
        words = [
            [labels[int(code)] for code in values] if labels else self.numerals[index].write(values)
            for index, (labels, values) in columns
        ]
        return pd.DataFrame(dict(zip(self.names, words, strict=True)))

    def parse(self, text: str) -> list[float] | None:
        """Read an encoded row; None unless each column has a known level or a finite number.

        A column's first mention counts. What follows the last comma was cut off, and does not.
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
