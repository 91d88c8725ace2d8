"""Any figure, rearranged for a screen that is a hand wide."""

from typing import Any

import plotly.graph_objects as go

from engine.figures.heatmaps import in_a_column
from engine.figures.labels import wrapped

LETTERS_ACROSS, LETTERS_OF_A_NAME = 42, 18
LINE_HEIGHT, AROUND_ROWS = 15, 130


def narrowed(figure: go.Figure) -> go.Figure:
    """Stack heatmaps, and wrap the text that would leave other plots no room."""
    figure = go.Figure(figure)
    if figure.data and figure.data[0].type == "heatmap":
        return in_a_column(figure)
    left = _wrap_names(figure)
    for axis in figure.select_xaxes():
        start, end = axis.domain or (0, 1)
        letters = (LETTERS_ACROSS - left) * (end - start)
        axis.title.text = wrapped(axis.title.text or "", max(int(letters), 12))
    return figure


def _wrap_names(figure: go.Figure) -> int:
    """Wrap the names down the left side, make room for their lines, and count their letters."""
    axis: Any = figure.layout.yaxis
    if not axis.ticktext or axis.type == "log":
        return 0
    axis.ticktext = [wrapped(name, LETTERS_OF_A_NAME) for name in axis.ticktext]
    lines = [name.split("<br>") for name in axis.ticktext]
    needed = AROUND_ROWS + len(lines) * (LINE_HEIGHT * max(map(len, lines)) + 4)
    figure.layout.height = max(figure.layout.height, needed)
    return max(len(line) for name in lines for line in name)
