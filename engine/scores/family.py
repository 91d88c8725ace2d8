"""What a family of scores declares: its result type, cost, version and wording."""

import base64
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from engine.data.dataset import Dataset, Schema
from engine.data.outsider import Outsider

LOWER, HIGHER, NEAR_ONE = "lower is better", "higher is better", "1 is best"
MOST_STORED_WHOLE = 200
NO_TEST_ROWS = (
    "Prediction and privacy scores are withheld where there are no real rows that the table's "
    "maker never saw: on rows that it saw, they would flatter it."
)


def _packed(array: np.ndarray) -> dict[str, Any]:
    content = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": content}


def _halved(matrix: np.ndarray) -> dict[str, Any]:
    if len(matrix) <= MOST_STORED_WHOLE:
        return _packed(matrix)
    upper = matrix[np.triu_indices(len(matrix))]
    return _packed(upper.astype(np.float16)) | {"mirrored": len(matrix)}


def _unpacked(value: Any) -> np.ndarray:
    if isinstance(value, dict):
        content = base64.b64decode(value["base64"])
        numbers = np.frombuffer(content, value["dtype"])
        if (width := value.get("mirrored")) is None:
            return numbers.reshape(value["shape"])
        matrix, upper = np.empty((width, width), np.float32), np.triu_indices(width)
        matrix[upper] = matrix.T[upper] = numbers
        return matrix
    return value if isinstance(value, np.ndarray) else np.array(value, dtype=float)


Array = Annotated[np.ndarray, PlainValidator(_unpacked), PlainSerializer(_packed, when_used="json")]
Symmetric = Annotated[
    np.ndarray, PlainValidator(_unpacked), PlainSerializer(_halved, when_used="json")
]
"""Of correlations. A wide one is stored as its upper half, to three decimals."""


@dataclass(frozen=True, eq=False)
class Score:
    """One number of a family's result, in a clinician's words."""

    name: str
    """As printed, and by default the result's field."""
    title: str
    meaning: str
    better: str
    digits: str = ".3f"
    ideal: float | None = None
    """Stands as the reference where real data gives none."""
    is_headline: bool = False
    """Whether the scoreboard shows it."""
    may_be_tiny: bool = False

    def text(self, value: float | None, like: float | None = None) -> str:
        """Spell a value with as many digits as `like` would get, by default the value itself."""
        if value is None:
            return "–"
        size, digits = value if like is None else like, self.digits
        # Two figures of a tiny distance say more than a row of zeros.
        if self.may_be_tiny and 0 < size < 0.01:
            digits = f".{min(1 - math.floor(math.log10(size)), 7)}f"
        return format(value, f"z{digits}").replace("-", "−")


class Scores(BaseModel):
    """One family's result for one table. A score that could not be computed is None."""

    model_config = ConfigDict(frozen=True)

    notes: tuple[str, ...] = ()
    """Why a score is absent, or how it departs from its definition."""

    def values(self, scores: Sequence[Score]) -> dict[Score, float | None]:
        return {score: getattr(self, score.name) for score in scores}


@dataclass(frozen=True, eq=False)
class Scoring:
    """One table to be scored."""

    dataset: Dataset
    table: pd.DataFrame
    seed: int
    outsider: Outsider = field(default_factory=Outsider)
    whole: Dataset | None = None
    """For a family that reads the analysis: all the rows of the user's table."""

    @property
    def is_real(self) -> bool:
        return self.table is self.dataset.train


S = TypeVar("S", bound=Scores)


@dataclass(frozen=True, eq=False, kw_only=True)
class Family(Generic[S]):
    """Each is computed, stored and versioned apart from the others."""

    name: str
    result: type[S]
    compute: Callable[[Scoring], S]
    scores: tuple[Score, ...]
    seconds: Callable[[int, int], float]
    """A rough cost on one core, from the larger of the two tables' rows and from the `width`."""
    width: Callable[[Schema], int] = lambda schema: len(schema.used)
    """The columns that it works on, which may be an indicator for each level."""
    real_seconds: Callable[[int, int], float] = lambda *_: 0
    """What studying the training rows adds to their own score."""
    tier: int = 3
    """Lower tiers are on screen first, so they are computed first."""
    version: int = 1
    """Part of every result's key: raise it whenever the same table would score differently."""
    imports: tuple[str, ...] = ()
    """The slow modules that `compute` imports. Pages read this module, and must not wait."""
    trains: bool = False
    """Whether it runs on the trainings' workers, away from quick tasks."""
    of_real: bool = True
    """Whether the training rows are scored too, as the reference."""
    reads_outsider: bool = False
    reads_analysis: bool = False
    """Whether the schema that it gets holds the user's analysis."""
    needs_outcome: bool = False
    suits: Callable[[Schema], bool] = lambda _: True
    """Whether it has anything to score in a table of these columns."""
    needs_unseen_rows: bool = True
    """Whether test rows that a table's maker saw are kept from it."""
