"""Column kinds, and what is known about one column."""

import unicodedata
from collections.abc import Sequence
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from engine.data.periods import Period
from engine.data.spellings import Spelling


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    INTEGER = "integer"
    BINARY = "binary"
    ORDINAL = "ordinal"
    NOMINAL = "nominal"
    DATE = "date"
    IDENTIFIER = "identifier"
    TEXT = "text"
    CONSTANT = "constant"
    EMPTY = "empty"


NUMBERS = frozenset({Kind.CONTINUOUS, Kind.INTEGER})
CATEGORIES = frozenset({Kind.BINARY, Kind.ORDINAL, Kind.NOMINAL})
MODELLED = NUMBERS | CATEGORIES | {Kind.DATE}
PRIVATE = frozenset({Kind.IDENTIFIER, Kind.TEXT})

FEWEST_PATIENTS = 5
"""A level, value or count that fewer patients hold could point to one of them."""

BLANK = "(blank)"
"""The first level of a tick-box column, which files hold as an empty cell."""


class Column(BaseModel):
    """One column of a dataset.

    Inside the engine a table holds the used columns only, under these names: numbers (integers
    too) as float64, categories as `pd.Categorical` over `levels`, dates as `datetime64[s]`.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    """Unique within the dataset."""
    kind: Kind
    header: str | None = None
    """The name as typed, where that differs (a name used twice, or none at all)."""
    levels: tuple[str, ...] = ()
    """A category's labels in order, or a constant's one value. Empty for every other kind."""
    decimals: int | None = None
    """Decimal places of a continuous column; None for full precision."""
    has_time: bool = False
    """Whether a date has a time of day."""
    period: Period | None = None
    """Of dates that are written as months, say, or without seconds."""
    is_birth_date: bool = False
    is_follow_up: bool = False
    """Whether it seems to be the time until the target happened, though nobody said so."""
    left_out: bool = False
    """Set aside by the user, whatever its kind."""
    predictor: bool = True
    """False where it gives the target away: it is synthesised, but classifiers do not see it."""
    missing_codes: tuple[str, ...] = ()
    """Values that the file uses for a gap, beyond the usual spellings."""
    pooled_into: str | None = None
    """Where rare labels were pooled, the level that took most of them."""
    rare_as_gaps: bool = False
    """Whether rare classes became gaps, as a target's do where pooling would mislabel them."""
    threshold: float | None = None
    """Where a number was cut into this column's two levels; the second starts at it."""
    commonest: tuple[str, ...] = ()
    """Of a nominal column with very many levels, those that get an indicator in the scores."""
    correlated: tuple[str, ...] = ()
    """In a table with very many levels in all, the fewer that get one in the correlations."""
    spelling: Spelling = Spelling()

    @property
    def used(self) -> bool:
        return self.kind in MODELLED and not self.left_out

    @property
    def name_as_typed(self) -> str:
        return self.name if self.header is None else self.header

    @property
    def is_category(self) -> bool:
        return self.kind in CATEGORIES

    @property
    def precision(self) -> int | None:
        """Decimal places of the column's numeric form; dates count whole days or seconds."""
        return self.decimals if self.kind is Kind.CONTINUOUS else 0


def find_name(wanted: str, names: Sequence[str]) -> str | None:
    """Find a name as typed or else, where that leaves one, regardless of case and spaces."""
    if wanted in names:
        return wanted
    found = [name for name in names if plain_name(name) == plain_name(wanted)]
    return found[0] if len(found) == 1 else None


def plain_name(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
