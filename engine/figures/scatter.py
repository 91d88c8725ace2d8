"""One score against another: each replicate, each cell's mean, and what real data gets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from engine.data.numeric import Floats
from engine.figures.axes import linear_axis, log_axis
from engine.figures.labels import text
from engine.figures.style import REAL_COLOUR, colour, faint, figure, marker
from engine.scores.correlation import DISTANCE, TEST_DISTANCE
from engine.scores.family import Score
from engine.study.results import CellResult, Results

LOGARITHMIC = {DISTANCE, TEST_DISTANCE}
LEAST_DISTANCE = 1e-6
"""Where a logarithmic axis shows a distance of 0."""
MARGINS = np.array([-1, 1]) / 14
LEAST_SPAN = 0.02
"""Of a score's linear axis."""


def points(result: CellResult, x: Score, y: Score) -> np.ndarray:
    """Give a row for each replicate that has both scores."""
    pairs = [(r.values.get(x), r.values.get(y)) for r in result.replicates]
    return np.array([pair for pair in pairs if None not in pair], dtype=float).reshape(-1, 2)


def scatter(
    results: Results,
    x: Score,
    y: Score,
    *,
    legend: bool = True,
    height: int = 400,
    beside: tuple[Results, ...] = (),
    own_axes: bool = False,
) -> go.Figure:
    """Plot `y` against `x`, sharing markers and axes with the results in the panels `beside`."""
    panels = (*beside, results)
    traces: list[dict[str, Any]] = []
    hover = f"{x.title} %{{x:.4~g}}<br>{y.title} %{{y:.3f}}"
    for result in results.cells:
        found = points(result, x, y)
        if not len(found):
            continue
        if x in LOGARITHMIC:
            found[:, 0] = np.maximum(found[:, 0], LEAST_DISTANCE)
        hue, symbol = colour(result.cell), marker(result.cell, panels)
        shared = {
            "type": "scatter",
            "mode": "markers",
            "name": result.label,
            "legendgroup": text(result.label),
            "hovertemplate": hover,
        }
        small = {"color": faint(hue, 0.4), "size": 6, "symbol": symbol}
        large = {"color": hue, "size": 13, "symbol": symbol, "line": {"color": "white", "width": 1}}
        mean = found.mean(axis=0, keepdims=True)
        traces.insert(
            0, shared | {"x": found[:, 0], "y": found[:, 1], "marker": small, "showlegend": False}
        )
        traces.append(shared | {"x": mean[:, 0], "y": mean[:, 1], "marker": large})
    shapes = []
    if (real := results.real.mean(y)) is not None:
        line = {"color": REAL_COLOUR, "dash": "dash", "width": 1.5}
        level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": real, "y1": real}
        shapes.append(level | {"line": line, "name": "real data", "showlegend": True})
    if band := results.band(x):
        shapes.append(
            {"type": "rect", "yref": "paper", "x0": band[0], "x1": band[1], "y0": 0, "y1": 1}
            | {"fillcolor": faint(REAL_COLOUR), "line": {"width": 0}, "layer": "below"}
            | {"name": "real data's noise", "showlegend": True}
        )
    shown = panels if beside and not own_axes else (results,)
    xs = _values(shown, x, [edge for one in shown for edge in one.band(x) or ()])
    ys = _values(shown, y, [real for one in shown for real in one.real.values(y)])
    across, up = score_axis(x, xs), score_axis(y, ys)
    if len(shown) > 1:
        across, up = _holding(across, xs), _holding(up, ys)
    else:
        across, up = _clear_of(across, xs, band), _clear_of(up, ys, results.real.values(y))
    return figure(traces, height, shapes=shapes, showlegend=legend, xaxis=across, yaxis=up)


def _values(panels: Sequence[Results], score: Score, marks: list[float]) -> Floats:
    """Every replicate's score, and the real data's marks."""
    values = np.concatenate([marks, *(r.values(score) for one in panels for r in one.cells)])
    return np.maximum(values, LEAST_DISTANCE) if score in LOGARITHMIC else values


def _holding(axis: dict[str, Any], values: Floats) -> dict[str, Any]:
    """Fix its range around the values, so that every panel has the same."""
    ends = np.r_[values, axis.get("autorangeoptions", {}).get("include", [])]
    if not len(ends):
        return axis
    ends = np.log10(ends) if axis.get("type") == "log" else ends
    return axis | {"range": (np.array([ends.min(), ends.max()]) + np.ptp(ends) * MARGINS).tolist()}


def _clear_of(axis: dict[str, Any], values: Floats, marks: ArrayLike | None) -> dict[str, Any]:
    """Leave a margin around the real data's marks. Plotly would put a shape on the plot's edge."""
    if marks is None or not np.size(marks):
        return axis
    if axis.get("type") == "log":
        ends = np.multiply.outer(marks, np.exp(np.ptp(np.log(values)) * MARGINS))
    else:
        ends = np.add.outer(marks, np.ptp(values) * MARGINS)
    held = axis.get("autorangeoptions", {}).get("include", [])
    return axis | {"autorangeoptions": {"include": [*held, *ends.ravel().tolist()]}}


def score_axis(score: Score, values: Floats) -> dict[str, Any]:
    scale = log_axis(values) if score in LOGARITHMIC else linear_axis(values, LEAST_SPAN)
    return {"title": {"text": f"{score.title} ({score.better})"}, "zeroline": False, **scale}
