"""What the user asks of an export, and what protection then did."""

from dataclasses import dataclass

from pydantic import BaseModel, Field, ValidationError

from engine.data.cohort import Cohort, Share
from engine.data.outsider import Outsider
from engine.errors import Refusal

MOST_CELLS = 50_000_000


class ExportRequest(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    rows: int | None = Field(default=None, ge=1)
    """None gives as many as the generator was trained on."""
    cohort: Cohort | None = None
    class_shares: dict[str, Share] | None = None
    """Protection's weights for the target's classes, which a task takes from the cohort."""
    waived_rules: tuple[str, ...] = ()
    """The keys of the rules that the user unticked."""
    outsider: Outsider | None = None
    """Whom the file is checked against, if not the dataset's outsider."""

    def change(self, target: str | None) -> Cohort | None:
        """Give what was set, in either way."""
        if not (target and self.class_shares):
            return self.cohort
        total = sum(self.class_shares.values())
        return Cohort(shares={target: {k: v / total for k, v in self.class_shares.items()}})


def check_rows(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise Refusal(f"rows can be at most {MOST_CELLS // columns:,} here, not {rows:,}.")


def parse_request(**fields: object) -> ExportRequest:
    try:
        return ExportRequest.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{' '.join(map(str, problem['loc']))}: {problem['msg']}.") from None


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
