"""A figure as a saved picture, which has no page around it to say what it shows."""

from typing import Any

import plotly.graph_objects as go

from engine.figures.labels import text, wrapped

# A picture is drawn without the page's fonts. Text that was measured in one would be cut off.
FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
WIDTH, WIDER = 760, 300
"""A picture is wider for panels side by side, and for a legend beside it."""
LETTERS_ACROSS, LINE_HEIGHT, LEAST_HEIGHT = 70, 22, 360
BESIDE = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top", "tracegroupgap": 0}


def picture_layout(figure: go.Figure, table: str, generator: str = "") -> dict[str, Any]:
    """Give what changes in the layout: a heading, the size, the font and the legend."""
    layout = figure.layout
    heading = wrapped(text(f"{generator} on {table}" if generator else table, 200), LETTERS_ACROSS)
    room = LINE_HEIGHT * (heading.count("<br>") + 3)
    has_panels = (layout.xaxis.domain or (0, 1))[1] < 0.9
    changes = {
        "title": {
            "text": heading,
            "font": {"family": FONT, "size": 15},
            "x": 0,
            "y": 1,
            "yanchor": "top",
            # Above a horizontal colour scale, Plotly lifts the heading by 20.
            "pad": {"l": 10, "t": 30},
        },
        "font": {"family": FONT},
        "margin": layout.margin.to_plotly_json() | {"t": layout.margin.t + room},
        "width": WIDTH + WIDER * has_panels,
        "height": max(layout.height, LEAST_HEIGHT) + room,
    }
    names = {trace.name for trace in figure.data if trace.name}
    # Also where the page drew one legend for several figures.
    is_left_to_page = layout.showlegend is False and not generator
    if is_left_to_page or sum(map(len, names)) > LETTERS_ACROSS:
        changes |= {"showlegend": True, "legend": BESIDE, "width": WIDTH + WIDER}
        changes["height"] += max(LINE_HEIGHT * (len(names) + 4) - LEAST_HEIGHT, 0)
    return changes
