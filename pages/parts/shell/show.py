"""Putting things on a page."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from engine.errors import Refusal
from engine.figures.tables import stylesheet
from engine.scores.family import Score
from pages.parts.shell import device, fields
from pages.parts.shell.hosting import is_demo, wake_runner
from pages.parts.shell.state import PageEnded, Slot, drawing
from pages.parts.shell.text import literal

if TYPE_CHECKING:
    import plotly.graph_objects as go

FIGURE_FORMAT = Slot("figures")


@contextmanager
def frame() -> Iterator[None]:
    """Draw what surrounds every page."""
    with drawing():
        st.html(f"<style>{stylesheet()}{device.STYLE}</style>")
        if is_demo():
            st.sidebar.badge("Demo: public data only", icon=":material/co_present:", color="orange")
        with refusals():
            wake_runner()
        with refusals():
            yield


@contextmanager
def refusals() -> Iterator[None]:
    """End the block at a Refusal, and show its message."""
    try:
        yield
    except Refusal as refusal:
        st.warning(literal(str(refusal)), icon=":material/info:")


def scroll_to_top() -> None:
    """Scroll by a script, whose comment differs each time, or it would run only once."""
    script = f"document.querySelector('[data-testid=stMain]').scrollTo(0, 0) // {time.time()}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def heading(title: str, question: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.title(title, anchor=False, width="content")
        st.caption(question, width="content")


def section(title: str, explanation: str = "") -> None:
    """Draw a heading and its caption. Both are Markdown: pass users' text through `literal`."""
    st.subheader(title, anchor=False)
    if explanation:
        st.caption(explanation)


def explain(*scores: Score) -> None:
    with st.expander("What these scores mean", icon=":material/help:", type="compact"):
        st.markdown("\n".join(f"- **{s.title}** ({s.better}). {s.meaning}" for s in scores))


def chart(figure: "go.Figure", name: str, table: str, generator: str = "", **options: Any) -> Any:
    """Draw a figure. `name` is unique on the page, and names the file that its camera saves.

    That picture is headed by `table`, and by `generator` if the figure is about one.
    """
    fitted = device.fitted(figure, table, generator)
    saving = {
        "width": fitted.layout.meta["width"],
        "height": fitted.layout.meta["height"],
        "format": FIGURE_FORMAT.get("PNG").lower(),
        "filename": name,
        "scale": 2,
    }
    config = {
        "displaylogo": False,
        "toImageButtonOptions": saving,
        "modeBarButtonsToRemove": device.unused_tools(),
    }
    return st.plotly_chart(fitted, key=name, config=config, **options)


def figure_format() -> None:
    how = "Point at a figure, and press its camera button."
    with st.sidebar:
        fields.segments("Save figures as", ["PNG", "SVG"], FIGURE_FORMAT, help=how)


def empty(message: str, *, link: bool = False) -> NoReturn:
    """End the page with why it has nothing to show."""
    st.info(message, icon=":material/lightbulb:")
    if link:
        st.page_link("pages/compare.py", label="Go to Compare", icon=":material/arrow_forward:")
    raise PageEnded
