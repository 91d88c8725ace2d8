"""Effects, the baseline table and subgroups, real against synthetic."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from engine.analyses.baseline import Baseline, Line, Summary
from engine.analyses.conclusions import Conclusions, Effect
from engine.analyses.group_scores import GroupRow
from engine.data.numeric import Floats
from engine.figures.axes import log_axis
from engine.figures.labels import text, texts
from engine.figures.style import REAL_COLOUR, colour, figure
from engine.figures.tables import Heading, Row, table
from engine.methods.estimates import Interval, decimals_for
from engine.study.results import CellResult, Results

WHOLE, TRAINING = "Whole file", "Training rows"


def forest_plot(found: Conclusions, result: CellResult) -> go.Figure:
    effects, outcome = found.effects, found.outcome
    series: list[tuple[str, str, str, Sequence[Interval | None]]] = [
        (WHOLE, REAL_COLOUR, "diamond", [e.whole for e in effects]),
        *[(TRAINING, REAL_COLOUR, "circle-open", [e.real for e in effects])] * (not found.is_whole),
        (
            result.label,
            colour(result.cell),
            "circle",
            [e.synthetic.interval if e.synthetic else None for e in effects],
        ),
    ]
    traces = [
        _intervals(effects, intervals, 0.25 * (place - (len(series) - 1) / 2))
        | {"name": name, "marker": {"color": hue, "size": 9, "symbol": symbol}}
        for place, (name, hue, symbol, intervals) in enumerate(series)
    ]
    null, line = int(outcome.is_ratio), {"color": REAL_COLOUR, "dash": "dot", "width": 1}
    title = f"{outcome.effect.capitalize()} {'that' if outcome.is_ratio else 'in'} "
    ends = [null, *(end for trace in traces for end in _ends(trace))]
    scale = log_axis(ends) if outcome.is_ratio else {"tickformat": ",~f", "zeroline": False}
    names = texts([effect.label for effect in effects], 36)
    steps = texts([effect.term.drawn for effect in effects], 36)
    return figure(
        traces,
        110 + (14 + 10 * len(series)) * len(effects),
        shapes=[
            {
                "type": "line",
                "x0": null,
                "x1": null,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": line,
            }
        ],
        xaxis={"title": {"text": title + text(outcome.words, 60)}, "showgrid": True, **scale},
        yaxis={
            "tickvals": list(range(len(effects))),
            "ticktext": [f"{name}<br>{step}" for name, step in zip(names, steps, strict=True)],
            "range": [len(effects) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
    )


def effects_table(found: Conclusions, label: str, *, is_rounded: bool = False) -> Markup:
    """Tabulate each effect. Rounded, the numbers of rows count no few patients with gaps."""
    sides = [(WHOLE, found.whole_rows), (TRAINING, found.real_rows), (label, found.synthetic_rows)]
    if found.is_whole:
        del sides[1]
    headings = [
        *(Heading(name, _rows([rows], is_rounded) if rows else "") for name, rows in sides),
        Heading("Shift", "standard errors"),
        Heading("Overlap", "1 is best"),
    ]
    rows = [_effect_row(effect, found.is_whole) for effect in found.effects]
    return table(f"{found.outcome.effect.capitalize()} (95% interval)", headings, rows)


def baseline_table(found: Baseline, *, is_rounded: bool = False) -> Markup:
    """Tabulate each arm. Every cell is real → synthetic."""
    sizes = zip(found.arms, found.real_rows, found.synthetic_rows, strict=True)
    headings = [Heading(arm, _rows(counts, is_rounded)) for arm, *counts in sizes]
    hint = "the largest of any two" if len(found.arms) > 2 else ""
    rows = [_baseline_row(line) for line in found.lines]
    return table(f"By {found.by}", [*headings, Heading("Standardised difference", hint)], rows)


def subgroup_table(rows: Sequence[GroupRow], results: Results) -> Markup:
    """Tabulate each group. Without a target, only the shares are shown."""
    headings, outcome = ["Share of rows"], results.schema.outcome
    columns = [[_pair(r.group.real_share, r.group.synthetic_share, ".1%") for r in rows]]
    if outcome:
        headings += [outcome.average, results.leading.heading]
        means = [row.group.real_rate or 0 for row in rows]
        digits = ".1%" if outcome.classes else _digits(max(map(abs, means), default=0) / 10)
        columns.append([_pair(r.group.real_rate, r.group.synthetic_rate, digits) for r in rows])
        columns.append([_pair(r.real_score, r.synthetic_score, ".3f") for r in rows])
    lines = [Row(row.group.label, values) for row, *values in zip(rows, *columns, strict=True)]
    return table("Group", list(map(Heading, headings)), lines)


def _intervals(
    effects: Sequence[Effect], intervals: Sequence[Interval | None], offset: float
) -> dict[str, Any]:
    drawn = {
        place + offset: one.stretched(effect.term.stretch)
        for place, (effect, one) in enumerate(zip(effects, intervals, strict=True))
        if one
    }
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [one.value for one in drawn.values()],
        "y": list(drawn),
        "error_x": {
            "array": [one.high - one.value for one in drawn.values()],
            "arrayminus": [one.value - one.low for one in drawn.values()],
            "width": 0,
        },
        "text": list(map(str, drawn.values())),
        "hovertemplate": "%{text}",
    }


def _ends(trace: dict[str, Any]) -> Floats:
    values, errors = np.array(trace["x"]), trace["error_x"]
    return np.r_[values - errors["arrayminus"], values + errors["array"]]


def _effect_row(effect: Effect, is_whole: bool) -> Row:
    values, made = [str(effect.whole), *[str(effect.real)] * (not is_whole)], effect.synthetic
    if made is None:
        return Row(effect.term.words, [*values, "–", "–", "–"])
    badge, tone = None, "caution"
    if made.is_moved and effect.is_erased:
        badge, tone = "erased", "bad"
    elif made.is_moved:
        badge, tone = "reversed" if effect.is_reversed else "clearly moved", "bad"
    elif made.sign_changed:
        badge = "sign changed"
    elif made.significance_changed:
        badge = "significance lost" if effect.real.significant else "became significant"
    values += [str(made.interval), f"{made.shift:.1f}", _number(made.overlap, ".2f")]
    return Row(effect.term.words, values, badge=badge, tone=tone)


def _baseline_row(line: Line) -> Row:
    digits = _digits(np.nan_to_num(line.real.spreads).max())

    def spelt(side: Summary, arm: int) -> str:
        if line.is_share:
            return _number(side.means[arm], ".0%")
        return f"{_number(side.means[arm], digits)} ({_number(side.spreads[arm], digits)})"

    arms = range(len(line.real.means))
    values = [f"{spelt(line.real, arm)} → {spelt(line.synthetic, arm)}" for arm in arms]
    return Row(line.label, [*values, _pair(line.real.difference, line.synthetic.difference, ".2f")])


def _rows(counts: Sequence[int], is_rounded: bool) -> str:
    shown = [round(count, -1) or 10 * bool(count) for count in counts] if is_rounded else counts
    spelt = " → ".join(f"{count:,}" for count in shown)
    return f"{'about ' * is_rounded}{spelt} rows"


def _digits(scale: float) -> str:
    return f",.{max(decimals_for(scale), 0)}f"


def _number(value: float | None, digits: str) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return format(value, f"z{digits}").replace("-", "−")


def _pair(real: float | None, synthetic: float | None, digits: str) -> str:
    if real is None and synthetic is None:
        return "–"
    return f"{_number(real, digits)} → {_number(synthetic, digits)}"
