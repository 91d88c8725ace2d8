"""One column, read: numbers, dates or labels."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pyarrow as pa

from engine.data.notations.protocol import Notation
from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.ingest.readers.raw_table import Remark
from engine.ingest.readers.spelling import spell

LARGEST, FINEST = 1e38, 1e-38
"""What single precision holds, in which the models work."""


class Form(Enum):
    NUMBER = "numbers"
    DATE = "dates"
    LABEL = "labels"


@dataclass(frozen=True)
class Doubt:
    """A value that can be read in two ways, until the choice `setting` is known."""

    setting: str
    has_comma: bool
    line: int


@dataclass(frozen=True, eq=False)
class Values:
    name: str
    form: Form
    numbers: Floats
    """The numbers, the dates' seconds since 1970, or indices into `labels`; NaN for a gap."""
    labels: pa.Array | None = None
    """Each occurs in the column."""
    remarks: tuple[Remark, ...] = ()
    shows: str | None = None
    """The decimal mark or order of day and month that these values prove."""
    doubt: Doubt | None = None
    notation: Notation | None = None
    """How the file wrote them, where it held them as text."""

    @cached_property
    def given(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def distinct(self) -> Floats:
        """In ascending order."""
        return np.unique(self.given)

    @cached_property
    def whole(self) -> bool:
        return bool((self.distinct == np.floor(self.distinct)).all())

    def check_range(self) -> None:
        """Refuse numbers that no model can take."""
        if self.form is not Form.NUMBER or not len(self.given):
            return
        if np.abs(self.given).max() > LARGEST:
            raise Refusal(
                f"{self.name} has numbers beyond ±{LARGEST:g}, which are too large to model. "
                "Correct them, choose them as missing values, or leave the column out."
            )
        if 0 < np.ptp(self.given) < FINEST:
            raise Refusal(
                f"The numbers in {self.name} differ by less than {FINEST:g}, which is too little "
                "to model. Give them in a smaller unit, or leave the column out."
            )

    def spelled(self, numbers: Floats) -> list[str]:
        if self.labels is not None:
            return self.labels.take(numbers.astype(int)).to_pylist()
        if self.form is Form.DATE:
            return [str(day).removesuffix("T00:00:00") for day in numbers.astype("datetime64[s]")]
        return list(map(spell, numbers.tolist()))
