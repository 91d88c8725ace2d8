"""Odds ratios and subgroups, real against synthetic."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup

from engine.analyses.conclusions import Conclusions, Effect, OddsRatio
from engine.analyses.group_scores import GroupRow
from engine.data.outcome import Measure
from engine.figures.style import REAL_COLOUR, colour, figure, text
from engine.figures.tables import Heading, Row, table
from engine.study.results import CellResult


def forest_plot(found: Conclusions, result: CellResult) -> go.Figure:
    real = [(index - 0.16, effect.real) for index, effect in enumerate(found.effects)]
    made = [(i + 0.16, e.synthetic.widened) for i, e in enumerate(found.effects) if e.synthetic]
    count = len(found.effects)
    labels = [text(effect.label, 36) for effect in found.effects]
    line = {"color": REAL_COLOUR, "dash": "dot", "width": 1}
    no_effect = {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1, "line": line}
    hue = colour(result.cell)
    return figure(
        [_intervals(real, "real", REAL_COLOUR), _intervals(made, result.label, hue)],
        110 + 34 * count,
        shapes=[no_effect],
        xaxis={
            "type": "log",
            "title": {"text": f"Odds ratio that {text(found.outcome, 60)}"},
            "tickformat": "~g",
            "dtick": "D2",
            "showgrid": True,
        },
        yaxis={
            "tickvals": list(range(count)),
            "ticktext": labels,
            "range": [count - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
    )


def effects_table(found: Conclusions) -> Markup:
    headings = [*map(Heading, ["Counted", "Real", "Synthetic"]), Heading("Overlap", "1 is best")]
    return table("Predictor", headings, [_effect_row(effect) for effect in found.effects])


def subgroup_table(rows: Sequence[GroupRow], leading: Measure | None) -> Markup:
    """Tabulate each group. Without a target nothing leads, and only the shares are shown."""
    headings = ["Share of rows", *(["Rate of the outcome", leading.heading] if leading else [])]
    return table("Group", list(map(Heading, headings)), [_group_row(r, leading) for r in rows])


def _group_row(row: GroupRow, leading: Measure | None) -> Row:
    values = [_pair(row.group.real_share, row.group.synthetic_share, ".1%")]
    if leading:
        values.append(_pair(row.group.real_rate, row.group.synthetic_rate, ".1%"))
        values.append(_pair(row.real_score, row.synthetic_score, ".3f"))
    return Row(row.group.label, values)


def _intervals(ratios: list[tuple[float, OddsRatio]], name: str, hue: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": text(name, 34),
        "x": [ratio.value for _, ratio in ratios],
        "y": [place for place, _ in ratios],
        "error_x": {
            "array": [ratio.high - ratio.value for _, ratio in ratios],
            "arrayminus": [ratio.value - ratio.low for _, ratio in ratios],
            "width": 0,
        },
        "marker": {"color": hue, "size": 9},
        "text": [_ratio(ratio) for _, ratio in ratios],
        "hovertemplate": "%{text}",
    }


def _effect_row(effect: Effect) -> Row:
    made = effect.synthetic
    if made is None:
        return Row(effect.label, [effect.comparison, _ratio(effect.real), "–", "–"])
    badge = None
    if made.sign_changed:
        badge = "sign changed"
    elif made.significance_changed:
        badge = "significance lost" if effect.real.significant else "became significant"
    values = [effect.comparison, _ratio(effect.real), _ratio(made.widened), f"{made.overlap:.2f}"]
    return Row(effect.label, values, badge=badge, tone="bad" if made.sign_changed else "caution")


def _ratio(ratio: OddsRatio) -> str:
    return f"{ratio.value:.3g} ({ratio.low:.3g} to {ratio.high:.3g})"


def _pair(real: float | None, synthetic: float | None, digits: str) -> str:
    if real is None and synthetic is None:
        return "–"
    return " → ".join(
        "–" if value is None else format(value, digits) for value in (real, synthetic)
    )
