"""The one owner of what is on screen. Widgets and the address only show what it holds.

A value is never assigned to a widget that is already in the browser: a poll that was under way
would bring the old value back, and that looks like the user's choice. The widget is replaced by one
with a new key instead, and late news of the old one goes unheard.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

MOVED = "The page changed just as you pressed. Look it over, and press again."


class Words(list[str]):
    """A value as the address spells it. Only its field knows what the words stand for."""


class PageEnded(Exception):
    """Ends a page early. After `st.stop`, the address could no longer be written."""


@dataclass(frozen=True)
class Slot:
    """Where one choice is kept. While the user has made none, its field shows its default."""

    name: str
    scope: Hashable = None
    """What the choice is about, such as a run. Each scope has a choice of its own."""
    is_linked: bool = False
    """Whether the address carries it, under its name."""
    is_fleeting: bool = False
    """Whether it is forgotten on leaving the page."""

    def get(self, default: Any = None) -> Any:
        now = screen()
        if self.is_linked and self.name in now.asked:
            now.chosen[self] = now.asked.pop(self.name)
        return now.chosen.get(self, default)

    def put(self, value: object) -> None:
        screen().choose({self: value})


@dataclass(frozen=True)
class Held:
    """A choice that something else keeps, such as a review, and is told of by `put`."""

    name: str
    value: Any
    put: Callable[[Any], object]
    scope: Hashable = None

    def get(self, _default: object = None) -> Any:
        return self.value


Choices = Mapping[Slot, object]


def linked(name: str, scope: Hashable = None) -> Slot:
    return Slot(name, scope, is_linked=True)


RUN = linked("run")
"""By id, so that a link outlasts a renaming."""


@dataclass
class Widget:
    key: str
    scope: Hashable
    first: Any
    """What it started with."""
    shown: Any
    hear: Callable[[Any], object]


@dataclass
class Screen:
    """One browser tab's state. Streamlit can cut a run short at any of its calls, but not here."""

    chosen: dict[Slot, Any] = field(default_factory=dict)
    asked: dict[str, Words] = field(default_factory=dict)
    """What the address brought, and no field has taken yet."""
    widgets: dict[str, Widget] = field(default_factory=dict)
    made: Counter[str] = field(default_factory=Counter)
    page: str | None = None
    drawn: set[str] = field(default_factory=set)
    address: dict[str, list[str]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """Why what this run has drawn so far must start no work."""

    def choose(self, choices: Choices) -> None:
        self.chosen.update(choices)
        for slot in choices:
            if slot.is_linked:
                self.asked.pop(slot.name, None)

    def forget(self, is_gone: Callable[[Slot], bool]) -> None:
        self.chosen = {slot: value for slot, value in self.chosen.items() if not is_gone(slot)}

    def bind(
        self, source: Slot | Held, value: Any, hear: Callable[[Any], object] | None = None
    ) -> Widget:
        """Give the widget that shows `value`: the one on screen if it does, else a new one."""
        name, hear = source.name, hear or source.put
        old = self.widgets.get(name)
        if old and old.scope == source.scope and old.shown == value:
            old.hear = hear
        else:
            if old and old.scope == source.scope and isinstance(source, Slot):
                self.faults.append(MOVED)
            self.made[name] += 1
            key = f"{name}--{self.made[name]}" if self.made[name] > 1 else name
            self.widgets[name] = Widget(key, source.scope, value, value, hear)
        self.drawn.add(name)
        return self.widgets[name]

    def unbound(
        self,
        name: str,
        scope: Hashable,
        first: object = None,
        hear: Callable[[Any], object] = lambda _: None,
    ) -> Widget:
        """Give a widget that cannot be told what to show, such as an uploader."""
        old = self.widgets.get(name)
        widget = self.bind(Held(name, None, hear, scope), old and old.shown)
        if widget is not old:
            widget.first = first
        return widget

    def listen(self) -> None:
        """Take what the user changed. A callback would miss it in a run that is cut short."""
        for widget in list(self.widgets.values()):
            value = st.session_state.get(widget.key, widget.shown)
            if value != widget.shown:
                widget.hear(value)
                widget.shown = value

    def arrive(self, page: str, *, is_history: bool) -> None:
        """Read the address on coming to a page, and after Back. At other times it may be stale."""
        if page == self.page and not is_history:
            return
        self.asked = {name: Words(st.query_params.get_all(name)) for name in st.query_params}
        if is_history:
            self.forget(lambda slot: slot.is_linked and slot != RUN)
        if page != self.page:
            self.forget(lambda slot: slot.is_fleeting)
            self.page, self.widgets = page, {}


def screen() -> Screen:
    return st.session_state.setdefault("screen", Screen())


@contextmanager
def drawing() -> Iterator[None]:
    """Surround a page: hear the user before it is drawn, and write its address after."""
    now, context = screen(), get_script_run_ctx()
    now.listen()
    if context:
        now.arrive(context.page_script_hash, is_history=context.is_history_navigation)
    now.drawn, now.address, now.faults = set(), {}, []
    with suppress(PageEnded):
        yield
    now.widgets = {name: widget for name, widget in now.widgets.items() if name in now.drawn}
    # All at once, since each change is a step in the browser's history.
    st.query_params.from_dict({**now.address, **now.asked})


def on_selection(key: str, change: Callable[[Any], None]) -> Callable[[], None]:
    """Give the callback of a chart or table, whose clicks are events and hold no choice."""
    return lambda: change(st.session_state[key].selection)
