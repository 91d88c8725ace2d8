"""The visitor's screen: whether it is a phone's, and figures fitted to it."""

from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    import plotly.graph_objects as go

KEY = "device"
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# The theme has no setting for these: margins and captions that suit a small, dim screen.
STYLE = f"""
[data-testid="stMainBlockContainer"] {{ padding-inline: min(3rem, 4vw); max-width: 1500px; }}
[data-testid="stCaptionContainer"] {{ opacity: 0.78; }}
.st-key-{KEY} {{ display: none; }}
@media (max-width: 640px) {{
  [data-testid="stHorizontalBlock"] {{ row-gap: 0.6rem; }}
  [data-testid="stElementContainer"]:has(> .stMultiSelect) {{ min-width: 100%; }}
}}
"""
UNUSED_TOOLS = ["lasso2d", "select2d", "zoomIn2d", "zoomOut2d", "autoScale2d", "sendChartToCloud"]
DRAGGING_TOOLS = ["zoom2d", "pan2d", "resetScale2d"]


def mount() -> None:
    """Run the script. Only a narrow screen answers, and the page is then drawn again."""
    script = st.components.v2.component(KEY, js=SCRIPT)
    script(key=KEY, data={"narrow": is_narrow()}, on_narrow_change=lambda: None)


def is_narrow() -> bool:
    return bool(st.session_state.get(KEY, {}).get("narrow"))


def unused_tools() -> list[str]:
    return UNUSED_TOOLS + DRAGGING_TOOLS * is_narrow()


def fitted(figure: "go.Figure", table: str, generator: str) -> "go.Figure":
    """Fit a figure to the screen, and give it the layout that the script saves it with."""
    from engine.figures.phone import narrowed
    from engine.figures.picture import picture_layout

    figure = narrowed(figure) if is_narrow() else figure
    figure.layout.meta = picture_layout(figure, table, generator)
    return figure
