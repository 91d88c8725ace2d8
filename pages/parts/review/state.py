"""What the review step remembers between reruns: in this browser session's memory, and no more."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from engine.errors import Refusal
from engine.ingest.choices import Choices, ColumnChoice
from engine.ingest.readers.raw_table import Upload

Result = TypeVar("Result")


@dataclass
class Review:
    """One uploaded file. The choices are the truth, and widgets are set from them."""

    upload: Upload
    choices: Choices = field(default_factory=Choices)
    _steps: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def once(self, step: str, inputs: object, work: Callable[[], Result]) -> Result:
        """The result or refusal of `work`, which runs again only when `inputs` have changed."""
        if step not in self._steps or self._steps[step][0] != inputs:
            try:
                self._steps[step] = inputs, work()
            except Refusal as refusal:
                self._steps[step] = inputs, refusal
        result = self._steps[step][1]
        if isinstance(result, Refusal):
            raise result.with_traceback(None)
        return result

    def choose(self, **changes: object) -> None:
        self.choices = self.choices.model_copy(update=changes)

    def column(self, name: str) -> ColumnChoice:
        return self.choices.columns.get(name, ColumnChoice())

    def choose_for(self, name: str, **changes: object) -> None:
        changed = self.column(name).model_copy(update=changes)
        self.choose(columns=self.choices.columns | {name: changed})


def bound(key: str, value: object, change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and pass what the user enters to `change`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}
