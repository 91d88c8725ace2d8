"""Curves: a score over a sweep, a training's losses, and distances to the nearest real row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.data.numeric import Floats
from engine.data.outcome import Measure
from engine.figures.axes import swept_axis
from engine.figures.labels import text
from engine.figures.scatter import LOGARITHMIC, score_axis
from engine.figures.style import REAL_COLOUR, colour, faint, figure
from engine.scores.correlation import CORRELATION
from engine.scores.family import Score
from engine.scores.prediction import Classifier
from engine.scores.privacy import PRIVACY
from engine.scores.registry import FAMILY_OF
from engine.study.cells import REAL
from engine.study.making import TrainingLog
from engine.study.results import CellResult, Results, stacked
from engine.study.sweep import TITLES, Sweep, Vary

Curve = list[tuple[float, CellResult]]

READING_SWEEPS = (
    "Lines are means, and bands one standard deviation: over a generator's replicates and, for "
    "real data, over resamples of its patients. In prediction, that is the test rows' luck alone. "
    "Real data's correlation distance is what sampling alone gives at that size."
)
READING_DISTANCES = (
    "The line of a table that copies piles up to the left of the grey bars. One that follows them "
    "can still fail another check."
)


def _lines(sweep: Sweep, series: Sequence[Results]) -> dict[str, Curve]:
    """List each line's cells along the sweep. What has no epochs lies flat across them."""
    curves: dict[str, Curve] = {}
    at = {results.point.value: results for results in series}
    for value in sweep.values:
        if (results := at.get(value) or at.get(None)) is None:
            continue
        for result in (*results.cells, results.real):
            if sweep.vary is not Vary.EPOCHS or result.cell.epochs is None:
                curves.setdefault(result.label, []).append((value, result))
            elif result.cell.epochs == value:
                curves.setdefault(result.cell.generator, []).append((value, result))
    return curves


def sweep_figure(sweep: Sweep, series: Sequence[Results], score: Score) -> go.Figure:
    """Draw means, each in a band of one standard deviation."""
    traces: list[dict[str, Any]] = []
    for name, curve in _lines(sweep, series).items():
        cell = curve[0][1].cell
        known = [(x, *found) for x, result in curve if (found := _mean_and_spread(result, score))]
        if not known:
            continue
        x, mean, spread = np.array(known, dtype=float).T
        low = np.maximum(mean - spread, mean / 4) if score in LOGARITHMIC else mean - spread
        shared = {"type": "scatter", "name": name, "legendgroup": text(name)}
        band = {"x": np.r_[x, x[::-1]], "y": np.r_[mean + spread, low[::-1]], "fill": "toself"}
        hidden = {"mode": "none", "showlegend": False, "hoverinfo": "skip"}
        line = {"color": colour(cell), "dash": "dash" if cell.generator == REAL else "solid"}
        traces.insert(0, shared | band | hidden | {"fillcolor": faint(colour(cell))})
        traces.append(shared | {"x": x, "y": mean, "mode": "lines+markers", "line": line})
    across = swept_axis(sweep.values, TITLES[sweep.vary], is_log=sweep.vary.is_count)
    up = score_axis(score, np.concatenate([[], *(trace["y"] for trace in traces)]))
    return figure(traces, 380, xaxis=across, yaxis=up)


def _mean_and_spread(result: CellResult, score: Score) -> tuple[float, float] | None:
    """Over a generator's replicates. Real rows have none, so theirs is over bootstrap resamples."""
    mean, spread = result.mean(score), result.spread(score)
    if result.cell.generator == REAL and (draws := _resampled(result, score)) is not None:
        spread = float(np.nanstd(draws))
        # The training rows lie at no distance from themselves, but at some from another sample.
        mean = float(np.nanmean(draws)) if score in CORRELATION.scores else mean
    elif result.cell.generator == REAL and score in CORRELATION.scores:
        return None
    return None if mean is None else (mean, spread or 0)


def _resampled(real: CellResult, score: Score) -> Floats | None:
    family = FAMILY_OF[score]
    if isinstance(family, Classifier):
        measure = list(Measure)[family.scores.index(score)]
        draws = stacked(one.measures[measure].resampled for one in real.of(family))
    else:
        draws = stacked(one.resampled.get(score.name) for one in real.of(CORRELATION))
    return None if draws is None or np.isnan(draws).all() else draws


def losses(log: TrainingLog, hue: str) -> go.Figure:
    names = dict.fromkeys(name for _, found in log.curve for name in found)
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [epoch for epoch, _ in log.curve],
            "y": [found.get(name) for _, found in log.curve],
            "name": name,
            "connectgaps": True,
            "line": {"color": REAL_COLOUR if index else hue, "width": 1.5},
        }
        for index, name in enumerate(names)
    ]
    axes = {"xaxis": {"title": {"text": "Epoch"}}, "yaxis": {"title": {"text": "Loss"}}}
    return figure(traces, 200, showlegend=True, **axes)


def distances(cells: Sequence[CellResult], least: float = 0) -> go.Figure:
    """Draw each cell's rows by distance to the nearest training row, over the test rows'.

    No share of the test rows under `least` is drawn, or can be had by subtraction.
    """
    traces: list[dict[str, Any]] = []
    for result in cells:
        found = [scores.distances for scores in result.of(PRIVACY) if scores.distances]
        if not found:
            continue
        edges = np.array(found[0].edges)
        shared = {"x": (edges[1:] + edges[:-1]) / 2, "hovertemplate": "%{y:.1%}"}
        if not traces and found[0].test:
            bars = {"type": "bar", "marker": {"color": faint(REAL_COLOUR, 0.4)}}
            unseen = _at_least(np.array(found[0].test), least)
            traces.append(shared | bars | {"y": unseen, "name": "unseen real rows"})
        shares = np.mean([one.synthetic for one in found], axis=0)
        line = {"type": "scatter", "mode": "lines", "line": {"color": colour(result.cell)}}
        traces.append(shared | line | {"y": shares, "name": result.label})
    return figure(
        traces,
        320,
        bargap=0.05,
        xaxis={"title": {"text": "Distance to the nearest training row (the last bin is open)"}},
        yaxis={"title": {"text": "Share of rows"}, "tickformat": ".0%"},
    )


def _at_least(shares: Floats, least: float) -> Floats:
    shares = np.where(shares < least, 0, shares)
    if 0 < round(1 - shares.sum(), 9) < least:
        shares[np.where(shares > 0, shares, np.inf).argmin()] = 0
    return shares
