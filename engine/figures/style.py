"""What all figures share: colours, markers and layout."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from engine.figures.labels import text, texts, wrapped
from engine.generators.registry import GENERATORS
from engine.study.cells import REAL, Cell
from engine.study.results import Results

REAL_COLOUR = "#8896A8"
SUPPLIED_COLOUR = "#E5486B"
MARKERS = {
    "circle": "●",
    "square": "■",
    "diamond": "◆",
    "triangle-up": "▲",
    "star": "★",
    "cross": "✚",
}
MARGIN = {"l": 8, "r": 30, "t": 30, "b": 8, "pad": 1}
"""The toolbar stands in the right one, where it covers nothing."""
# Zero is transparent, so that it is the page's own colour in light and in dark.
DIVERGING = [
    [0.0, "rgba(33,102,190,1)"],
    [0.5, "rgba(90,150,215,0)"],
    [0.5, "rgba(232,120,90,0)"],
    [1.0, "rgba(205,55,45,1)"],
]


def colour(cell: Cell) -> str:
    if cell.is_generated:
        return GENERATORS[cell.generator].colour
    return REAL_COLOUR if cell.generator == REAL else SUPPLIED_COLOUR


def faint(hex_colour: str, opacity: float = 0.15) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def marker(cell: Cell, panels: Sequence[Results]) -> str:
    """Choose a marker that tells apart cells of one colour, such as a network's epoch counts."""
    kin = [r.cell for one in panels for r in one.cells if r.cell.generator == cell.generator]
    labels = list(dict.fromkeys(c.label for c in sorted(kin, key=lambda c: c.epochs or 0)))
    return list(MARKERS)[labels.index(cell.label) % len(MARKERS)]


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    """Make a figure. The traces' names come as they are, to be shortened here together."""
    named = [trace for trace in traces if "name" in trace]
    for trace, name in zip(named, texts([one["name"] for one in named], 34), strict=True):
        trace["name"] = name
    defaults = {
        "height": height,
        "margin": MARGIN,
        "modebar": {"orientation": "v"},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    for name, axis in layout.items():
        if name.startswith(("xaxis", "yaxis")):
            axis.setdefault("automargin", True)
        if name == "yaxis" and "title" in axis:
            axis["title"]["text"] = wrapped(axis["title"]["text"], (height - 70) // 7)
    return go.Figure(traces, defaults | layout)


def panel_title(label: str, x: float, y: float = 1) -> dict[str, Any]:
    """Centre a panel's title above a point given in shares of the plot."""
    place = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    title = {"text": f"<b>{text(label, 34)}</b>", "font": {"size": 13}, "showarrow": False}
    return title | place | {"x": x, "y": y}
