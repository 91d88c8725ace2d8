"""What the user asks of an export."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from engine.data.outsider import Outsider


class ExportRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rows: int | None = Field(default=None, ge=1)
    """None gives as many as the generator was trained on."""
    class_shares: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None = None
    """By the target's labels, scaled to add up to 1. A class that is not named gets no rows."""
    waived_rules: tuple[str, ...] = ()
    """The keys of the rules that the user unticked."""
    outsider: Outsider | None = None
    """Whom the file is checked against, if not the dataset's outsider."""
