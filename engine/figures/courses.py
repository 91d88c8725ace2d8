"""Real and synthetic courses side by side, and the tables that sum them up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup

from engine.data.columns import FEWEST_PATIENTS, Column
from engine.data.courses import Courses, log_offset
from engine.data.dataset import Dataset
from engine.data.numeric import Floats
from engine.data.profiles import in_courses
from engine.figures.axes import log_axis, named_ticks
from engine.figures.labels import text
from engine.figures.style import REAL_COLOUR, colour, faint, figure, panel_title
from engine.figures.tables import Heading, Row, table
from engine.methods.course_study import CourseFigures, Timeline
from engine.scores.courses import COURSES, SLOPE_SHIFT
from engine.study.results import CellResult, Results
from engine.verdict.courses import mean_of, slopes

MOST_LINES = 60
PERIODS = 10
METHOD = (
    "A linear mixed model, with an intercept and a slope of each patient's own, fitted by REML. "
    "Intervals are 95%. Synthetic figures are the mean over the replicates."
)
PERSISTING = (
    "Persistence is the rank correlation of a value with the same patient's at the visit before. "
    "These slopes come from a quicker form of the mixed model."
)


def side_by_side(
    dataset: Dataset, synthetic: pd.DataFrame, result: CellResult, column: Column
) -> go.Figure:
    """Draw some patients' lines in each table, and the middle of all who were seen at each time."""
    schema, at = dataset.schema, dataset.schema.used.index(column)
    real = in_courses(schema, dataset.train, dataset.train_owners)
    timeline = Timeline.of(schema.column(schema.visit) if schema.visit else None, real[1])
    edges = np.unique(np.quantile(timeline.times(real[1]), np.arange(PERIODS) / PERIODS))
    panels = (
        ("Real", REAL_COLOUR, real),
        (result.label, colour(result.cell), in_courses(schema, synthetic)),
    )
    traces = []
    for number, (_, hue, (rows, courses)) in enumerate(panels, 1):
        times, shared = timeline.times(courses), {"type": "scatter", "xaxis": f"x{number}"}
        traces.append(shared | _lines(rows[:, at], times, courses, hue))
        middle = _middle(
            rows[:, at], times, courses, edges, "mean" if column.is_category else "median"
        )
        traces.append(shared | middle | {"line": {"color": hue, "width": 4}})
    up: dict[str, Any] = {"title": {"text": text(column.name, 30)}}
    if column.is_category:
        up |= named_ticks(column.levels, 16)
    elif log_offset(real[0][:, at]) == 0:
        up |= log_axis(real[0][:, at])
    across = {"title": {"text": text(timeline.title, 40)}, "zeroline": False}
    return figure(
        traces,
        380,
        showlegend=False,
        xaxis=across | {"domain": [0, 0.48]},
        xaxis2=across | {"domain": [0.52, 1], "matches": "x"},
        yaxis=up,
        annotations=[
            panel_title(panel[0], x) for panel, x in zip(panels, (0.24, 0.76), strict=True)
        ],
    )


def _lines(values: Floats, times: Floats, courses: Courses, hue: str) -> dict[str, Any]:
    rows = np.flatnonzero(courses.some(MOST_LINES) & ~np.isnan(values))
    breaks = np.flatnonzero(np.diff(courses.owners[rows])) + 1
    x, y = (np.insert(one[rows], breaks, np.nan) for one in (times, values))
    looks = {"line": {"color": faint(hue, 0.35), "width": 1}, "marker": {"size": 3}}
    return {"x": x, "y": y, "mode": "lines+markers", "hoverinfo": "skip"} | looks


def _middle(
    values: Floats, times: Floats, courses: Courses, edges: Floats, how: str
) -> dict[str, Any]:
    rows = pd.DataFrame({"x": times, "y": values, "patient": courses.owners}).dropna()
    periods = rows.groupby(np.searchsorted(edges, rows["x"], side="right"))
    middle = periods[["x", "y"]].agg(how)[periods["patient"].nunique() >= FEWEST_PATIENTS]
    return {"x": middle["x"], "y": middle["y"], "mode": "lines", "name": how}


def visit_counts(result: CellResult) -> go.Figure:
    """Draw the shares of patients by their number of visits."""
    real, tables = _figures(result)
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": np.arange(len(shares := _shares(found))) + 1,
            "y": shares,
            "marker": {"color": hue},
        }
        for name, hue, found in (
            ("Real", REAL_COLOUR, [real]),
            (result.label, colour(result.cell), tables),
        )
    ]
    axes = {
        "xaxis": {"title": {"text": "Visits"}},
        "yaxis": {"title": {"text": "Share of patients"}, "tickformat": ".0%"},
    }
    return figure(traces, 280, **axes)


def summary_table(result: CellResult) -> Markup:
    """Tabulate the mixed model and the visits. Nothing in it rests on fewer than 5 patients."""
    (real, tables), question = _figures(result), result.of(COURSES)[0].question
    rows = []
    if question and real.model and (pairs := slopes(question, real, tables)):
        rows = [Row(name, [str(theirs), str(ours)]) for name, theirs, ours in pairs]
        for name, title in (
            ("between", "between patients, at the start"),
            ("slope_spread", "of the patients' slopes"),
            ("within", "within a patient"),
        ):
            made = np.mean([getattr(one.model, name) for one in tables if one.model])
            values = [f"{value:.3g}" for value in (getattr(real.model, name), made)]
            rows.append(Row(f"Standard deviation {title}", values))
    means = (shares @ np.arange(1, len(shares) + 1) for shares in map(_shares, ([real], tables)))
    rows.append(Row("Visits a patient, on average", [f"{mean:.1f}" for mean in means]))
    return table("", [Heading("Real"), Heading(result.label)], rows)


def columns_table(result: CellResult) -> Markup:
    """Tabulate each changing column that 5 patients have at two visits running."""
    (real, tables), rows = _figures(result), []
    for name, course in real.columns.items():
        if course.patients < FEWEST_PATIENTS or course.persistence is None:
            continue
        made = [one.columns[name] for one in tables]
        found = [one.slope for one in made if one.slope]
        values = [
            f"{course.persistence:z.2f}",
            f"{np.mean([one.persistence or 0 for one in made]):z.2f}",
        ]
        values += [str(course.slope or "–"), str(mean_of(found)) if found and course.slope else "–"]
        rows.append(Row(f"log {name}" if course.is_logged else name, values))
    whose = ("real", result.label)
    headings = [Heading(title, one) for title in ("Persistence", "Slope") for one in whose]
    return table("Column", headings, rows)


def report_section(results: Results, result: CellResult, name: str) -> dict[str, str] | None:
    """Gather the summaries, and no patient's line. `results` have been through `disclosable`."""
    if not (has_courses(result) and results.shows(SLOPE_SHIFT)):
        return None
    tables = {"summary": summary_table(result), "columns": columns_table(result)}
    return {"name": name, "method": METHOD, "reading": PERSISTING, **tables}


def has_courses(result: CellResult) -> bool:
    return any(one.table for one in result.of(COURSES))


def _figures(result: CellResult) -> tuple[CourseFigures, list[CourseFigures]]:
    scored = result.of(COURSES)
    return scored[0].real, [one.table for one in scored if one.table]


def _shares(tables: Sequence[CourseFigures]) -> Floats:
    tallies = pd.DataFrame([one.visits for one in tables]).sum().to_numpy(float)
    return tallies / tallies.sum()
