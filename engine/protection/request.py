"""What the user asks of an export, and what protection then did."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from engine.data.outsider import Outsider
from engine.errors import Refusal

MOST_CELLS = 50_000_000


class ExportRequest(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    rows: int | None = Field(default=None, ge=1)
    """None gives as many as the generator was trained on."""
    class_shares: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None = None
    """By the target's labels, scaled to add up to 1. A class that is not named gets no rows."""
    waived_rules: tuple[str, ...] = ()
    """The keys of the rules that the user unticked."""
    outsider: Outsider | None = None
    """Whom the file is checked against, if not the dataset's outsider."""


def check_rows(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise Refusal(f"rows can be at most {MOST_CELLS // columns:,} here, not {rows:,}.")


def parse_request(**fields: object) -> ExportRequest:
    try:
        return ExportRequest.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{problem['loc'][0]}: {problem['msg']}.") from None


@dataclass(frozen=True)
class Changes:
    """What protection did. Rows are counted in `Protected.first_draw`."""

    rows: int
    rows_drawn: int
    """In all, with replacements and spares."""
    rules_kept: int
    matches_are_common: bool
    """If so, no row was replaced for matching a patient."""
    rows_of_rare_classes: int
    rows_breaking_rules: int
    rows_matching_patients: int
    rows_swapped: int
    """Safe rows traded for other safe rows, to restore the correlations."""
    values_smoothed: int
    """Cells of `Protected.table` that changed, the capped ones included."""
    values_capped: int
