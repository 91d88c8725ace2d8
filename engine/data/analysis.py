"""The analysis that a user means to publish."""

from pydantic import BaseModel


class Analysis(BaseModel, frozen=True):
    """The outcome regressed on these columns. Its kind decides the model."""

    exposure: str | None = None
    adjust: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [self.exposure, *self.adjust] if self.exposure else list(self.adjust)
