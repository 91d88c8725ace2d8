"""Real and synthetic rows themselves. These figures show patients, so no report holds them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.data.columns import Column, Kind
from engine.data.numeric import from_numbers, to_numbers
from engine.figures.axes import named_ticks, names_axis
from engine.figures.labels import text
from engine.figures.style import REAL_COLOUR, colour, faint, figure, panel_title
from engine.study.cells import Cell

MOST_POINTS = 1000
BINS = 30


def pair(
    real: pd.DataFrame, synthetic: pd.DataFrame, cell: Cell, x: Column, y: Column
) -> go.Figure:
    """Draw up to `MOST_POINTS` rows of each table, side by side on the same axes."""
    rng = np.random.default_rng(0)
    traces = []
    for table, hue, axis in ((real, REAL_COLOUR, "x"), (synthetic, colour(cell), "x2")):
        rows = table.iloc[np.sort(rng.permutation(len(table))[:MOST_POINTS])]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": _positions(rows, x, rng),
                "y": _positions(rows, y, rng),
                "marker": {"color": faint(hue, 0.55), "size": 5},
                "hoverinfo": "skip",
                "xaxis": axis,
            }
        )
    return figure(
        traces,
        340,
        showlegend=False,
        xaxis=_axis(x) | {"domain": [0, 0.48]},
        xaxis2=_axis(x) | {"domain": [0.52, 1], "matches": "x"},
        yaxis=_axis(y),
        annotations=[panel_title("Real", 0.24), panel_title(cell.label, 0.76)],
    )


def distribution(
    real: pd.DataFrame, synthetic: pd.DataFrame, cell: Cell, column: Column
) -> go.Figure:
    """Draw shares of all rows, by level or by bin; the legend gives each table's gaps."""
    numbers = [to_numbers(table[column.name], column) for table in (real, synthetic)]
    places: Any
    if column.is_category:
        edges = np.arange(len(column.levels) + 1) - 0.5
        places, axis = [text(level) for level in column.levels], names_axis(list(column.levels))
    else:
        edges = _edges(np.concatenate(numbers), column)
        middles = (edges[1:] + edges[:-1]) / 2
        places = from_numbers(middles, column) if column.kind is Kind.DATE else middles
        axis = {}
    traces = []
    for values, name, hue in zip(
        numbers, ("Real", cell.label), (REAL_COLOUR, colour(cell)), strict=True
    ):
        gaps = np.isnan(values)
        traces.append(
            {
                "type": "bar",
                "x": places,
                "y": np.histogram(values[~gaps], edges)[0] / len(values),
                "name": name + (f" ({gaps.mean():.0%} missing)" if gaps.any() else ""),
                "marker": {"color": hue},
                "hovertemplate": "%{y:.1%}<extra></extra>",
            }
        )
    title = {"title": {"text": text(column.name, 50)}}
    return figure(traces, 250, bargap=0.15, xaxis=axis | title, yaxis={"tickformat": ".0%"})


def _edges(numbers: np.ndarray, column: Column) -> np.ndarray:
    """Bins hold equally many of the values that the column's precision allows."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if column.precision is None:
        return np.histogram_bin_edges([low, high], BINS)
    step = 10.0**-column.precision
    width = max(np.ceil((high - low) / step / BINS), 1) * step
    return low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)


def _positions(table: pd.DataFrame, column: Column, rng: np.random.Generator) -> Any:
    if not column.is_category:
        return table[column.name]
    return to_numbers(table[column.name], column) + rng.uniform(-0.25, 0.25, len(table))


def _axis(column: Column) -> dict[str, Any]:
    axis: dict[str, Any] = {"title": {"text": text(column.name, 40)}, "zeroline": False}
    if column.is_category:
        axis |= named_ticks(column.levels, 20)
    return axis
