"""Numbers as people type them. What could be read in two ways is refused, in plain words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from engine.errors import Refusal

PLAIN = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)", re.ASCII)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ ,']\d{3})+")
# No number starts with a zero and goes on in digits, so these belong to the one before.
THOUSANDS = re.compile(r"(?<=\d)[ ,'](?=0\d\d\b)")
TWO_COUNTS = re.compile(r"[1-9]\d?,\d{3}")
# Likelier a few thousand than two counts, which 30 100 is not.
SPACED = re.compile(r"\b[1-9] \d{3}\b")
TWO_FRACTIONS = re.compile(r"[-+]?\d+,\d+")


@dataclass(frozen=True)
class Numbers:
    """The numbers that a field takes."""

    least: float = -inf
    most: float = inf
    is_whole: bool = True

    def one(self, typed: str) -> float:
        word = _tidy(typed)
        if GROUPED.fullmatch(word):
            if not self.is_whole and word.count(",") == 1:
                raise Refusal(f"Write {word} with a point for decimals, or without the comma.")
            word = re.sub("[ ,']", "", word)
        elif not self.is_whole:
            word = word.replace(",", ".")
        return self._checked(word, f"Give a {self._kind}{self._limits}.")

    def one_or(self, typed: str, otherwise: Any) -> Any:
        try:
            return self.one(typed)
        except Refusal:
            return otherwise

    def many(self, typed: str, count: range) -> list[float]:
        """Read a list, which holds `count` different numbers."""
        joined = THOUSANDS.sub("", _tidy(typed)) if self.is_whole else _tidy(typed)
        if self.is_whole and (spaced := SPACED.search(joined)):
            raise Refusal(f"Is {spaced[0]} one number or two? Drop its space, or add a comma.")
        words = [word.strip(",") for word in re.split("[ ;]", joined)]
        for word in words:
            if self.is_whole and TWO_COUNTS.fullmatch(word):
                raise Refusal(f"Is {word} one number or two? Drop its comma, or add a space.")
            if not self.is_whole and TWO_FRACTIONS.fullmatch(word):
                raise Refusal(f"Is {word} one number or two? Use a point, or add a space.")
        advice = f"Give {self._kind}s{self._limits}, with spaces between."
        values = [self._checked(word, advice) for word in " ".join(words).replace(",", " ").split()]
        if not values:
            raise Refusal(advice)
        if len(set(values)) not in count:
            raise Refusal(f"Give {count[0]} to {count[-1]} different numbers.")
        return values

    def _checked(self, word: str, advice: str) -> float:
        if not PLAIN.fullmatch(word) or not self.least <= float(word) <= self.most:
            raise Refusal(advice)
        if not self.is_whole:
            return float(word)
        # In much of the world, 1.000 is a thousand.
        if "." in word:
            raise Refusal(advice)
        return int(word)

    @property
    def _kind(self) -> str:
        return "whole number" if self.is_whole else "number"

    @property
    def _limits(self) -> str:
        least, most = (f"{limit:,.10g}".replace("-", "−") for limit in (self.least, self.most))
        if self.most < inf:
            return f" from {least} to {most}"
        return f" of at least {least}" if self.least > -inf else ""


def spelled(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def spelled_list(numbers: Iterable[float]) -> str:
    """Write a list as `Numbers.many` reads it back."""
    words = " ".join(map(spelled, numbers))
    return words.replace(" ", ", ") if SPACED.search(words) else words


def _tidy(typed: str) -> str:
    return " ".join(typed.replace("−", "-").replace("’", "'").split())
