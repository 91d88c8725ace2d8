"""Correlation matrices as heatmaps."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.data.numeric import Floats, Integers, variables
from engine.figures.axes import names_axis
from engine.figures.labels import shortened, text
from engine.figures.style import DIVERGING, MARGIN, REAL_COLOUR, faint, figure, panel_title
from engine.study.results import CellResult, Results

MOST_SHOWN = 16
"""Unless all are asked for."""
MOST_VARIABLES = 32
"""More cannot be labelled legibly, or hit with a mouse."""
LETTER_WIDTH, TITLE_HEIGHT = 6, 26


def labels_of(results: Results) -> list[str]:
    return [variable.label for variable in variables(results.schema.correlated)]


def difference(results: Results, result: CellResult) -> Floats | None:
    """Give mean synthetic minus real; NaN where the real data cannot estimate a pair."""
    real, synthetic = results.real_matrix, result.mean_matrix()
    return None if real is None or synthetic is None else synthetic - real


def most_changed(results: Results, cells: Sequence[CellResult], most: int | None) -> Integers:
    """Choose the target and the variables whose correlations moved most, in the table's order."""
    changes = [change for result in cells if (change := difference(results, result)) is not None]
    is_target = [
        v.column.name == results.schema.target for v in variables(results.schema.correlated)
    ]
    damage = np.nansum(np.square(changes), axis=(0, 2)) if changes else np.zeros(len(is_target))
    order = np.argsort(-np.where(is_target, np.inf, damage), kind="stable")
    if results.withheld:
        order = order[~results.withheld.pairs.diagonal()[order]]
    return np.sort(order[:most])


def matrices(panels: Mapping[str, Floats], labels: list[str], height: int = 330) -> go.Figure:
    """Draw correlation matrices side by side, on one scale."""
    traces, layout = _grid(panels, labels, per_row=len(panels))
    return figure(traces, height, coloraxis=_scale(1), **layout)


def triptych(results: Results, result: CellResult, most: int | None = MOST_SHOWN) -> go.Figure:
    """Draw real, mean synthetic, and their difference on a scale of its own.

    Unless there are too many, unseen points lie over the cells so that they can be clicked; each
    carries its pair's places in the whole matrix.
    """
    real, change = results.real_matrix, difference(results, result)
    if real is None or change is None:
        raise ValueError("both matrices must have been computed")
    shown = most_changed(results, [result], most)
    part, labels = np.ix_(shown, shown), [labels_of(results)[index] for index in shown]
    panels = {"Real": real[part], "Synthetic": (real + change)[part], "Difference": change[part]}
    traces, layout = _grid(panels, labels, per_row=3)
    traces[2]["coloraxis"] = "coloraxis2"
    if len(shown) <= MOST_VARIABLES:
        pairs = [(row, column) for row in range(len(shown)) for column in range(len(shown))]
        drawn = list(zip(traces, panels.values(), strict=True))
        # Thousands of points would slow the page, so a wide table has them on one panel.
        clickable = drawn if len(shown) <= MOST_SHOWN else drawn[2:]
        traces += [
            {
                "type": "scatter",
                "mode": "markers",
                "x": [text(labels[column]) for _, column in pairs],
                "y": [text(labels[row]) for row, _ in pairs],
                "text": [f"{value:.2f}" for value in panel.ravel()],
                "customdata": [[int(shown[row]), int(shown[column])] for row, column in pairs],
                "marker": {"symbol": "square", "size": 260 / len(shown), "color": "rgba(0,0,0,0)"},
                "hovertemplate": "%{y} with %{x}: %{text}<extra></extra>",
                "showlegend": False,
                "xaxis": trace["xaxis"],
                "yaxis": trace["yaxis"],
            }
            for trace, panel in clickable
        ]
    if results.withheld:
        # An empty square would pass for a correlation of 0.
        down, across = (
            [text(labels[index]) for index in places] for places in np.isnan(real[part]).nonzero()
        )
        cross = {"type": "scatter", "mode": "text", "text": "×", "showlegend": False}
        traces += [
            cross | {"x": across, "y": down, "xaxis": trace["xaxis"], "yaxis": trace["yaxis"]}
            for trace in traces[:3]
        ]
    below = {"orientation": "h", "y": 1.06, "yanchor": "bottom", "len": 0.28, "thickness": 8}
    return figure(
        traces,
        430 if max(map(len, labels)) < 8 else 480,
        coloraxis=_scale(1, below | {"x": 1 / 3}),
        coloraxis2=_scale(_reach([change]), below | {"x": 0.84}),
        **layout,
    )


def differences(
    results: Results, most: int | None = MOST_SHOWN, reach: float | None = None
) -> go.Figure:
    """Draw every cell's difference from the real matrix, on one scale."""
    shown = most_changed(results, results.cells, most)
    panels = {
        result.label: change[np.ix_(shown, shown)]
        for result in results.cells
        if (change := difference(results, result)) is not None
    }
    labels = [labels_of(results)[index] for index in shown]
    per_row = min(len(panels), 4)
    traces, layout = _grid(panels, labels, per_row)
    height = ceil(len(panels) / per_row) * (260 if per_row > 3 else 320) + 70
    scale = _scale(reach or _reach(list(panels.values())))
    return figure(traces, height, coloraxis=scale, **layout)


def in_a_column(drawn: go.Figure) -> go.Figure:
    """Put a figure's heatmaps one below another, each with its labels and its scale beside it."""
    maps = [trace for trace in drawn.data if trace.type == "heatmap"]
    names = drawn.layout.xaxis.ticktext
    is_labelled = len(names) <= MOST_VARIABLES
    side = int(np.clip(16 * len(names), 200, 360))
    below = 12 + LETTER_WIDTH * max(map(len, names)) * is_labelled
    step = side + below + TITLE_HEIGHT
    height = step * (len(maps) - 1) + side
    shared = {"showticklabels": is_labelled, "tickfont": {"size": 10 if len(names) <= 16 else 8}}
    for index, (trace, title) in enumerate(zip(maps, drawn.layout.annotations, strict=True)):
        top = 1 - index * step / height
        drawn.layout[f"xaxis{trace.xaxis[1:]}"].update(domain=[0, 1], automargin=False, **shared)
        down = [max(top - side / height, 0), top]
        drawn.layout[f"yaxis{trace.yaxis[1:]}"].update(domain=down, **shared)
        title.update(x=0.5, y=top)
        bar = drawn.layout[trace.coloraxis].colorbar
        # A scale stands by the last of its panels, clear of the toolbar.
        bar.update(orientation="v", x=1, xpad=3, y=down[0], yanchor="bottom", thickness=6)
        bar.update(len=0.6 * side / height, tickfont={"size": 10})
    return drawn.update_layout(height=height + below + MARGIN["t"], margin={"b": below})


def _reach(changes: list[Floats]) -> float:
    """At least 0.1, so that differences which do not matter do not look as if they did."""
    return max(float(np.abs(np.nan_to_num(changes)).max()), 0.1)


def _scale(reach: float, bar: dict[str, Any] | None = None) -> dict[str, Any]:
    bar = {"thickness": 10, "outlinewidth": 0, "nticks": 5} | (bar or {})
    return {"colorscale": DIVERGING, "cmin": -reach, "cmax": reach, "colorbar": bar}


def _grid(
    panels: Mapping[str, Floats], labels: list[str], per_row: int
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    rows = ceil(len(panels) / per_row)
    names, size = [text(label) for label in labels], len(labels)
    ticks = {"tickfont": {"size": 11 if size <= 16 else 9}, "fixedrange": size <= MOST_VARIABLES}
    labelled = size <= (MOST_VARIABLES if per_row < 4 else 20)
    titles = shortened(list(panels), 34 if per_row < 4 else 24)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "plot_bgcolor": faint(REAL_COLOUR, 0.07)}
    for index, matrix in enumerate(panels.values()):
        row, column = divmod(index, per_row)
        number = str(index + 1) if index else ""
        left, right = column / per_row + 0.008, (column + 1) / per_row - 0.008
        top = 1 - row / rows
        bottom = top - (0.88 if rows > 1 else 1) / rows
        traces.append(
            {
                "type": "heatmap",
                "z": matrix.astype(np.float32),
                "x": names,
                "y": names,
                "coloraxis": "coloraxis",
                "xgap": int(size <= MOST_VARIABLES),
                "ygap": int(size <= MOST_VARIABLES),
                "hovertemplate": "%{y} with %{x}: %{z:.2f}<extra></extra>",
                "hoverongaps": False,
                "xaxis": f"x{number}",
                "yaxis": f"y{number}",
            }
        )
        layout[f"xaxis{number}"] = names_axis(
            labels,
            18,
            domain=[left, right],
            anchor=f"y{number}",
            range=[-0.5, size - 0.5],
            showticklabels=labelled and row == rows - 1,
            tickangle=-90,
            **ticks,
        )
        layout[f"yaxis{number}"] = names_axis(
            labels,
            22,
            domain=[max(bottom, 0), top],
            anchor=f"x{number}",
            range=[size - 0.5, -0.5],
            showticklabels=labelled and column == 0,
            **ticks,
        )
        layout["annotations"].append(panel_title(titles[index], (left + right) / 2, top))
    return traces, layout
