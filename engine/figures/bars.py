"""Real beside synthetic, predictor by predictor: importances, and correlations with the target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.data.numeric import Floats
from engine.data.outcome import Outcome
from engine.figures.axes import names_axis
from engine.figures.heatmaps import labels_of
from engine.figures.labels import text
from engine.figures.style import colour, figure
from engine.methods.correlation import target_pairs
from engine.study.results import CellResult, Results
from engine.verdict.predictors import ImportanceKind, importances

MOST_BARS = 15
WHISKERS = "#4F5E6B"
TRUE_MARK = "★ "
KINDS: tuple[ImportanceKind, ...] = ("gini", "permutation")


def importance_words(outcome: Outcome) -> tuple[str, str]:
    """Name the importance that comes from splits, and what a shuffled predictor costs."""
    if outcome.is_classified:
        return "Gini", "the accuracy lost"
    return "Impurity", "the rise in squared error"


def importance(
    results: Results, cells: Sequence[CellResult], most: int | None = MOST_BARS
) -> go.Figure:
    """Draw the predictors that matter most in any of the tables, in the real data's order."""
    tables = [r for r in (results.real, *cells) if importances(r, "gini") is not None]
    found = {kind: np.array([importances(table, kind) for table in tables]) for kind in KINDS}
    means = found["permutation"][:, 0]
    shown = np.argsort(-means.max(axis=0), kind="stable")
    if results.withheld and results.withheld.predictors:
        hidden = results.withheld.predictors
        kept = np.array([column.name not in hidden for column in results.schema.predictors])
        shown = shown[kept[shown]]
        # Gini importances sum to 1, so what is missing from that sum would be the withheld ones'.
        found["gini"] /= found["gini"][:, :1, kept].sum(axis=2, keepdims=True).clip(1e-9)
    shown = shown[:most]
    shown = shown[np.argsort(-means[0, shown], kind="stable")]
    names = [results.schema.predictors[index].name for index in shown]
    labels = [
        TRUE_MARK + name if name in results.schema.true_predictors else name for name in names
    ]
    traces = [
        _bars(table, labels, *found[kind][index][:, shown])
        | {"xaxis": axis, "showlegend": axis == "x"}
        for kind, axis in zip(KINDS, ("x", "x2"), strict=True)
        for index, table in enumerate(tables)
    ]
    splitting, _ = importance_words(results.schema.needed_outcome())
    # Below a list that is taller than the screen, the axes would be out of sight.
    shared = {"showgrid": True, "side": "top" if len(labels) > 2 * MOST_BARS else "bottom"}
    return figure(
        traces,
        _height(len(labels), len(tables)),
        xaxis={"title": {"text": f"{splitting} importance"}, "domain": [0, 0.47], **shared},
        xaxis2={"title": {"text": "Permutation importance"}, "domain": [0.53, 1], **shared},
        yaxis=names_axis(labels, 28, autorange="reversed"),
        bargap=0.25,
    )


def target_correlations(results: Results, result: CellResult, most: int = MOST_BARS) -> go.Figure:
    """Draw the strongest of the real feature–target correlations."""
    real, made = results.real_matrix, result.matrices()
    if real is None or made is None:
        raise ValueError("both matrices must have been computed")
    rows, columns = np.nonzero(target_pairs(results.schema) & ~np.isnan(real))
    shown = np.argsort(-np.abs(real[rows, columns]), kind="stable")[:most]
    rows, columns, names = rows[shown], columns[shown], labels_of(results)
    outcome, several = results.schema.needed_outcome(), len(set(columns)) > 1
    labels = [
        names[r] + (f" · {names[c]}" if several else "") for r, c in zip(rows, columns, strict=True)
    ]
    values = np.nan_to_num(made[:, rows, columns])
    traces = [
        _bars(results.real, labels, real[rows, columns], None),
        _bars(result, labels, values.mean(axis=0), values.std(axis=0)),
    ]
    title = f"Correlation with {text(outcome.name, 40)}"
    return figure(
        traces,
        _height(len(labels), 2),
        xaxis={"title": {"text": title}, "showgrid": True},
        yaxis=names_axis(labels, 40, autorange="reversed"),
        bargap=0.25,
    )


def _bars(
    result: CellResult, labels: list[str], values: Floats, spread: Floats | None
) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "y": [text(label) for label in labels],
        "x": values,
        "error_x": {"array": spread, "color": WHISKERS, "thickness": 1.2, "width": 2},
        "name": result.label,
        "legendgroup": text(result.label),
        "offsetgroup": text(result.label),
        "marker": {"color": colour(result.cell)},
        "hovertemplate": "%{y}: %{x:.3f}",
    }


def _height(predictors: int, tables: int) -> int:
    return 110 + predictors * (8 + 10 * tables)
