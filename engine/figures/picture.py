"""A figure as a saved picture, which has no page around it to say what it shows."""

from typing import Any

import plotly.graph_objects as go

from engine.figures.labels import text, wrapped

# A picture is drawn without the page's fonts. Text that was measured in one would be cut off.
FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
LEAST_WIDTH, LETTERS_ACROSS, LINE_HEIGHT, LEGEND_HEIGHT = 640, 66, 22, 70


def picture_layout(figure: go.Figure, table: str, generator: str = "") -> dict[str, Any]:
    """Give what changes in the layout: a heading, a legend if the page drew it, and the font."""
    heading = wrapped(text(f"{generator} on {table}" if generator else table, 200), LETTERS_ACROSS)
    room = LINE_HEIGHT * (heading.count("<br>") + 1) + 12
    needs_legend = figure.layout.showlegend is False and not generator
    return {
        "title": {
            "text": heading,
            "font": {"family": FONT, "size": 15},
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"l": 10, "t": 12, "b": 12},
            "automargin": True,
        },
        "font": {"family": FONT},
        "width": LEAST_WIDTH,
        "height": figure.layout.height + room + LEGEND_HEIGHT * needs_legend,
    } | ({"showlegend": True} if needs_legend else {})
