"""An effect's interval, and how often it is found, against the sample size."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.figures.axes import log_axis, swept_axis
from engine.figures.labels import text
from engine.figures.style import REAL_COLOUR, colour, figure
from engine.study.cells import REAL
from engine.study.effect_sweep import EffectSweep

READING = (
    "Bars are 95% intervals: the real sample's, and each generator's on average, widened as its "
    "note advises. A generator's line in the next figure is the share of its replicates that find "
    "the effect. They all come from one real sample, so they repeat its luck. The dashed line is "
    "the power to expect of a new real study, if the effect is as in the largest sample."
)
APART = 0.08
"""What the bars at one size may take up together, as a share of the axis."""


def intervals(swept: EffectSweep) -> go.Figure:
    traces, across = [], _sizes(swept)
    apart = np.log(10) * np.ptp(across["range"]) * APART / max(len(swept.curves), 5)
    for place, (name, (cell, curve)) in enumerate(swept.curves.items()):
        aside = np.exp(apart * (place - (len(swept.curves) - 1) / 2))
        found = [one.interval for one in curve]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": [one.rows * aside for one in curve],
                "y": [one.value for one in found],
                "error_y": {
                    "array": [one.high - one.value for one in found],
                    "arrayminus": [one.value - one.low for one in found],
                    "width": 0,
                },
                "marker": {"color": colour(cell), "size": 8},
                "text": list(map(str, found)),
                "hovertemplate": "%{text}",
            }
        )
    any_one = next(iter(swept.curves.values()))[1][0].interval
    line = {"color": REAL_COLOUR, "dash": "dot", "width": 1}
    ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": any_one.null, "y1": any_one.null}
    drawn = [one.interval for _, curve in swept.curves.values() for one in curve]
    limits = [any_one.null, *(end for one in drawn for end in (one.low, one.high))]
    scale = log_axis(limits) if any_one.is_ratio else {"tickformat": ",~f"}
    up = {"title": {"text": text(swept.title, 80)}, **scale}
    shapes = [{"type": "line", "line": line, **ends}]
    return figure(traces, 380, shapes=shapes, xaxis=across, yaxis=up)


def how_often_found(swept: EffectSweep) -> go.Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": "expected of real data" if cell.generator == REAL else name,
            "x": [one.rows for one in curve],
            "y": [one.found for one in curve],
            "line": {"color": colour(cell), "dash": "dash" if cell.generator == REAL else "solid"},
        }
        for name, (cell, curve) in swept.curves.items()
    ]
    up = {"title": {"text": "How often it is found"}, "tickformat": ".0%", "range": [-0.04, 1.04]}
    return figure(traces, 380, xaxis=_sizes(swept), yaxis=up)


def _sizes(swept: EffectSweep) -> dict[str, Any]:
    sizes = sorted({one.rows for _, curve in swept.curves.values() for one in curve})
    return swept_axis(sizes, "Sample size", is_log=True)
