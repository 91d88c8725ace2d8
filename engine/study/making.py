"""How a table was made, and how far its training has come."""

from pydantic import BaseModel

from engine.generators.protocol import Value
from engine.protection.request import Changes


class TrainingLog(BaseModel):
    """An event: where a training stands."""

    epoch: float
    epochs: int
    updates: int
    seconds: float
    curve: tuple[tuple[float, dict[str, float | None]], ...]
    """Epochs and their losses, thinned."""
    kept_seconds: float = 0
    """Of `seconds`, those that the last checkpoint holds."""

    def seconds_to(self, epochs: int | None) -> float:
        """Estimate the time left at the pace so far. None asks for the training's end."""
        return max((epochs or self.epochs) - self.epoch, 0) * self.seconds / (self.epoch or 1)


class Making(BaseModel):
    """How a table was made."""

    fit_seconds: float | None = None
    sample_seconds: float | None = None
    facts: dict[str, Value] = {}
    """What the generator says of its fit."""
    notes: tuple[str, ...] = ()
    """What the user should know of how it was made."""
    changes: Changes | None = None
    """What protection did."""
    machine: dict[str, str] = {}
    """Versions and hardware."""
