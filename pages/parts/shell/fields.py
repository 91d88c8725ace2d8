"""Streamlit's widgets, each showing a choice that `state` owns.

A choice that is not on offer gives way to the default. The address names what differs from the
default, by the label that the user sees.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from engine.errors import Refusal
from pages.parts.shell.state import Held, Slot, Widget, Words, screen
from pages.parts.shell.text import literal
from pages.parts.shell.typed import Numbers, spelled, spelled_list

T = TypeVar("T")
Source = Slot | Held
Spell = Callable[[Any], str]

FIRST: Any = object()
"""As a default: the first option."""
TAB = Slot("view", is_linked=True, is_fleeting=True)
TRUTH = {True: "true", False: "false"}


def select(
    label: str,
    options: Iterable[T],
    source: Source,
    default: T | None = FIRST,
    *,
    titles: Spell = str,
    spell: Spell | None = None,
    is_optional: bool = False,
    **more: Any,
) -> T:
    """Offer one of many, or none if it is optional.

    `spell` is for an address that does not go by the titles.
    """
    offered = list(options)
    valid = [None, *offered] if is_optional else offered
    widget = _one(source, valid, default, spell or titles)
    index = None if widget.shown is None or is_optional else offered.index(widget.shown)
    if is_optional:
        _clearable(widget)
    st.selectbox(label, offered, index, titles, widget.key, **more)
    return widget.shown


def segments(
    label: str,
    options: Iterable[T],
    source: Source,
    default: T = FIRST,
    *,
    titles: Spell = str,
    **more: Any,
) -> T:
    offered = list(options)
    widget = _one(source, offered, default, titles)
    more |= {"default": widget.shown, "format_func": titles, "key": widget.key}
    st.segmented_control(label, offered, required=True, **more)
    return widget.shown


def question(label: str, answers: Mapping[str, str], source: Held) -> None:
    """Ask something that is no longer asked once it has been answered."""
    key = _one(source, list(answers), None, str).key
    st.radio(label, list(answers), None, answers.__getitem__, key, horizontal=True)


def slider(
    label: str, steps: Sequence[Any], source: Source, default: float = FIRST, **more: Any
) -> Any:
    """Offer evenly spaced numbers."""
    widget, step = _one(source, steps, default, spelled), round(steps[1] - steps[0], 9)
    st.slider(label, steps[0], steps[-1], widget.shown, step, key=widget.key, **more)
    return widget.shown


def switch(
    label: str, source: Source, default: bool = False, *, kind: Callable = st.toggle, **more: Any
) -> bool:
    widget = _one(source, list(TRUTH), default, TRUTH.__getitem__)
    kind(label, widget.shown, key=widget.key, **more)
    return widget.shown


def tick(label: str, source: Source, default: bool = False, **more: Any) -> bool:
    return switch(label, source, default, kind=st.checkbox, **more)


def several(
    label: str,
    options: Iterable[str],
    source: Source,
    default: Iterable[str] = (),
    *,
    titles: Spell = str,
    kind: Callable = st.multiselect,
    **more: Any,
) -> list[str]:
    """Offer any of many. If all that were chosen are gone, the default comes back."""
    offered, usual = list(options), list(default)
    # The address spells an empty choice as one empty word.
    asked = [one for one in source.get(usual) if one or one in offered]
    chosen = [one for one in dict.fromkeys(asked) if one in offered]
    value = usual if asked and not chosen else chosen
    widget = screen().bind(source, value)
    if value != usual:
        _carry(source, value or [""])
    kind(label, offered, default=value, format_func=titles, key=widget.key, **more)
    return list(value)


def tabs(*titles: str, default: str = FIRST) -> Sequence[Any]:
    """Draw tabs, of which only the open one need be filled."""
    widget = _one(TAB, titles, default, str)
    return st.tabs(titles, default=widget.first, key=widget.key, on_change="rerun")


def expander(label: str, source: Slot, **more: Any) -> Any:
    widget = _one(source, list(TRUTH), False, TRUTH.__getitem__)
    return st.expander(label, widget.first, key=widget.key, on_change="rerun", **more)


def text(
    label: str, source: Source, default: str = "", *, kind: Callable = st.text_input, **more: Any
) -> str:
    widget = screen().bind(source, source.get(default))
    kind(label, widget.shown, key=widget.key, **more)
    return widget.shown


def number(label: str, source: Slot, default: Any, allowed: Numbers, **more: Any) -> Any:
    """Ask for a number, which may be left out if the default is None.

    Streamlit's own field would keep a refused number in the browser, and give the one before it.
    """

    def read(typed: str) -> float | None:
        return None if default is None and not typed.strip() else allowed.one(typed)

    return _typed(label, source, default, "" if default is None else spelled(default), read, **more)


def numbers(
    label: str,
    source: Slot,
    default: Sequence[float],
    allowed: Numbers,
    count: range = range(1, 1000),
    **more: Any,
) -> Sequence[Any]:
    usual = spelled_list(default)
    return _typed(label, source, default, usual, lambda typed: allowed.many(typed, count), **more)


def any_number(label: str, source: Held, **more: Any) -> None:
    """Ask for any number or none. Without limits, the browser holds nothing back."""
    widget = screen().bind(source, source.value)
    _clearable(widget)
    st.number_input(label, value=None, step=1.0, format="%g", key=widget.key, **more)


def upload(label: str, name: str, take: Callable[[Any], None], **more: Any) -> Any:
    """Pass on each file as it is given, and None when it is taken away."""
    return st.file_uploader(label, key=screen().unbound(name, None, hear=take).key, **more)


def _typed(
    label: str,
    source: Slot,
    default: T,
    usual: str,
    read: Callable[[str], T],
    *,
    width: int | Literal["stretch"] = "stretch",
    has_users_text: bool = False,
    **more: Any,
) -> T:
    """What cannot be read is said beneath it, and stops any start. The form keeps its place."""
    shown = literal(label) if has_users_text else label
    with st.container(width=width, gap="xxsmall"):
        try:
            return read(text(shown, source, usual, **more))
        except Refusal as refusal:
            st.caption(f":red[{literal(str(refusal))}]")
            screen().faults.append(f"{label}: {refusal}")
    return default


def _one(source: Source, options: Sequence[Any], default: Any, spell: Spell) -> Widget:
    def hear(value: object) -> None:
        # A late message may bring a title that has changed since.
        if value in options:
            source.put(value)

    usual = next(iter(options), None) if default is FIRST else default
    value = source.get(usual)
    if isinstance(value, Words):
        value = next((one for one in options if one is not None and spell(one) in value), usual)
    value = options[options.index(value)] if value in options else usual
    if value != usual and value is not None:
        _carry(source, [spell(value)])
    return screen().bind(source, value, hear)


def _carry(source: Source, words: list[str]) -> None:
    if isinstance(source, Slot) and source.is_linked:
        screen().address[source.name] = words


def _clearable(widget: Widget) -> None:
    """Only a widget without a default has a button to clear it, so it is told its own value."""
    st.session_state[widget.key] = widget.shown
