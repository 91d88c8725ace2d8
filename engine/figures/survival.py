"""Kaplan-Meier curves, real beside synthetic, above their numbers at risk."""

from typing import Any

import plotly.graph_objects as go

from engine.analyses.survival import Curve, Curves
from engine.figures.axes import named_ticks
from engine.figures.labels import text
from engine.figures.style import MARGIN, figure, panel_title

ARM_COLOURS = ("#2F7FD1", "#E0762B", "#1A9E77", "#A66BD4", "#D1497E", "#9A8F2B")
CURVES_HEIGHT, LINE_HEIGHT, AXIS_HEIGHT = 270, 20, 78
DOMAINS = ([0, 0.48], [0.52, 1])


def kaplan_meier(found: Curves, label: str) -> go.Figure:
    """Draw a panel for the whole file, and one for the table called `label`."""
    arms, ticks = len(found.real), found.ticks
    height = CURVES_HEIGHT + AXIS_HEIGHT + LINE_HEIGHT * arms
    counts_end, curves_start = LINE_HEIGHT * arms / height, 1 - CURVES_HEIGHT / height
    step = ticks[1] if len(ticks) > 1 else 1
    traces, axes = [], {}
    for side, domain, curves in zip(("", "2"), DOMAINS, (found.real, found.synthetic), strict=True):
        for place, (curve, hue) in enumerate(zip(curves, ARM_COLOURS, strict=False)):
            shared = {"xaxis": f"x{side}", "legendgroup": str(place)}
            traces.append(_line(curve, hue, found.is_coarse) | shared | {"showlegend": not side})
            traces.append(_counts(curve, found, place, hue) | shared)
        axes[f"xaxis{side}"] = {
            "domain": domain,
            "anchor": "y",
            "range": [-0.3 * step, ticks[-1] + step],
            "tickvals": ticks,
            "tickformat": ",~f",
            "title": {"text": text(found.outcome.time.name, 40), "standoff": 4},
            "zeroline": False,
        }
    at_risk = {"text": "Number at risk", "showarrow": False, "xref": "paper", "yref": "paper"}
    return figure(
        traces,
        height + 90,
        margin=MARGIN | {"t": 64},
        legend={
            "orientation": "h",
            "x": 0,
            "y": 1 + 26 / height,
            "yanchor": "bottom",
            "title": {"text": text(found.by or "", 30)},
        },
        annotations=[
            panel_title("Real, the whole file", 0.24),
            panel_title(label, 0.76),
            at_risk | {"x": 0, "xanchor": "left", "y": counts_end, "yanchor": "bottom"},
        ],
        yaxis={
            "domain": [curves_start, 1],
            "range": [0, 1.02],
            "tickformat": ".0%",
            "title": {"text": "Without the event", "standoff": 6},
        },
        yaxis2={
            "domain": [0, counts_end],
            "range": [arms - 0.5, -0.5],
            **named_ticks([curve.arm for curve in found.real], 20),
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        **axes,
    )


def _line(curve: Curve, hue: str, is_coarse: bool) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": curve.arm,
        "x": curve.times,
        "y": curve.shares,
        "line": {"shape": "linear" if is_coarse else "hv", "color": hue, "width": 2},
        "hovertemplate": "%{y:.1%} at %{x:,~f}",
    }


def _counts(curve: Curve, found: Curves, place: int, hue: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "text",
        "x": found.ticks,
        "y": [place] * len(found.ticks),
        "yaxis": "y2",
        "text": ["–" if count is None else f"{count:,}" for count in curve.at_risk],
        "textfont": {"color": hue},
        "cliponaxis": False,
        "showlegend": False,
        "hoverinfo": "skip",
    }
