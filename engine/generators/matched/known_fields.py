"""The fields drawn so far, real or synthetic, as the next field's model sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.encoder import Field
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers
from engine.generators.levels import level_positions
from engine.generators.matched.caution import Caution
from engine.generators.matched.margins import Margin

Redraw = Callable[[Integers], Floats]
"""New values for some rows, from the model that gave their first ones."""

MOST_STUDIED_ROWS = 30_000
SHORT = 1000
"""Up to so many rows, copying whole columns is quicker than picking from each."""
TIE_BREAK = 1e-3
FEWEST_FACTOR_INPUTS = 3


class KnownFields:
    """A table that grows a field at a time. Fields go by their index in the encoded table."""

    def __init__(self, rows: int, loadings: Floats | None = None) -> None:
        """`loadings` are factors × all the fields' inputs, in the order of their drawing."""
        self.rows, self.loadings = rows, np.empty((0, 0)) if loadings is None else loadings
        self._factors = np.zeros((len(self.loadings), rows))
        self.values: dict[int, Floats] = {}
        self.margins: dict[int, Margin] = {}
        self.inputs: list[Floats] = []
        self.codes: dict[int, Integers] = {}
        """Of each discrete field: every row's place among its levels."""
        self._numbers: list[int] = []

    def add(self, index: int, margin: Margin, values: Floats) -> None:
        self.values[index] = values
        self.margins[index] = margin
        if margin.is_discrete:
            self.codes[index] = np.searchsorted(margin.levels, values)
        if not margin.field.is_category and len(margin.levels) > 1:
            self._numbers.append(index)
        start = len(self.inputs)
        self.inputs += margin.inputs(values)
        if len(self.loadings) and len(self.inputs) > start:
            self._factors += self.loadings[:, start : len(self.inputs)] @ self.inputs[start:]

    def matrix(self) -> Floats:
        """Give the finished table, with its fields in the encoded order."""
        return np.array([self.values[index] for index in range(len(self.values))]).T

    def factors(self) -> Floats:
        """Score each row on the table's common factors, as far as these fields show them."""
        if len(self.inputs) < FEWEST_FACTOR_INPUTS:
            return self._factors[:0]
        lengths = np.linalg.norm(self.loadings[:, : len(self.inputs)], axis=1, keepdims=True)
        return self._factors / (lengths + 1e-12)

    def present(self, field: Field) -> Booleans:
        """Mark the rows in which a field holds no stand-in."""
        if field.gap_flag is None:
            return np.ones(self.rows, dtype=bool)
        return self.values[field.gap_flag] == 0

    def numbers(self) -> list[int]:
        """List the fields that are numbers and vary."""
        return list(self._numbers)


@dataclass(frozen=True)
class Response:
    """The real field that a model is fitted to."""

    values: Floats
    rows: Integers
    """Those that count, in random order. Each is a donor."""
    studied: Integers
    """The rows from which a model's form is learnt: one a patient, or tests would find them."""
    margin: Margin
    learning: "Learning"


@dataclass(frozen=True)
class Learning:
    """How one field is learnt."""

    caution: Caution
    patients: Integers
    """Of each real row."""
    rng: np.random.Generator

    def response(self, field: Field, values: Floats, rows: Integers) -> Response:
        firsts = np.sort(np.unique(self.patients[rows], return_index=True)[1])
        margin = Margin.of(values[rows], self.patients[rows], field, self.caution.blur, self.rng)
        return Response(values, rows, rows[firsts[:MOST_STUDIED_ROWS]], margin, self)


@dataclass(frozen=True)
class Predictors:
    """The known inputs and factors, and a place for each level of a field with very many."""

    positions: dict[int, Floats]
    factor_weights: Floats
    """Predictors × factors: the factors themselves or, for an ordered outcome, their best mix."""

    @classmethod
    def fit(
        cls, known: KnownFields, rows: Integers, response: Floats, *, nominal: bool
    ) -> "Predictors":
        """Fit the positions and weights to `response`, which has a value for each of `rows`."""
        positions = {}
        for index, margin in known.margins.items():
            if margin.has_many_levels:
                codes = known.values[index][rows].astype(int)
                # Small levels share one position, which so reveals no patient's own value.
                small = np.bincount(codes, minlength=len(margin.levels)) < FEWEST_PATIENTS
                pooled = np.where(small, 0, np.arange(1, len(small) + 1))
                places = level_positions(pooled[codes], response, nominal=nominal)
                if nominal:
                    # Levels with different outcomes can share a place, where no split parts them.
                    means = level_positions(pooled[codes], response, nominal=False)
                    places = places + TIE_BREAK * means / (np.ptp(means) or 1)
                met = places[pooled[codes]]
                positions[index] = (places[pooled] - met.mean()) / (met.std() or 1)
        factors = known.factors()[:, rows]
        weights = np.eye(len(factors))
        if len(factors) > 1 and not nominal:
            mix = np.linalg.lstsq(factors.T, response - response.mean(), rcond=1e-6)[0]
            weights = mix[None] / ((mix @ factors).std() or 1)
        return cls(positions, weights)

    def of(self, known: KnownFields) -> list[Floats]:
        placed = [places[known.values[i].astype(int)] for i, places in self.positions.items()]
        return known.inputs + placed + list(self.factor_weights @ known.factors())


def stack(columns: Sequence[np.ndarray], rows: Integers) -> Floats:
    """Stack some rows of each column, as a matrix of columns × rows."""
    if columns and len(columns[0]) <= SHORT:
        return np.concatenate(columns).reshape(len(columns), -1).take(rows, axis=1)
    return np.array([column.take(rows) for column in columns]).reshape(len(columns), len(rows))
