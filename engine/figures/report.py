"""The report: one HTML file that opens offline. It shows scores, never rows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.export.file import ExportedFile
from engine.figures import bars, courses, curves, heatmaps, tables
from engine.figures.analysis_report import analysis_section
from engine.figures.export_tables import export_section
from engine.figures.scatter import scatter
from engine.scores.correlation import DISTANCE
from engine.scores.pmse import PMSE
from engine.scores.privacy import UNIQUE_MATCHES
from engine.study.results import CellResult, Results
from engine.tasks.machine import machine
from engine.verdict.decision import Verdict, decide
from engine.verdict.disclosure import disclosable
from engine.verdict.predictors import picks
from engine.verdict.scoreboard import PRIVACY_SCORES, headline_scores

WIDTH = 700
"""Of a figure, in pixels: it fits A4 and Letter paper as it is."""
CORRELATIONS = ("z", "cmin", "cmax")
"""Plotly's names for a heatmap's values and the ends of its scale."""


@dataclass(frozen=True)
class Subject:
    """The table that the figures show."""

    name: str
    result: CellResult
    own: Results
    """With the rows that it was made from as the real ones."""
    tested_name: str
    tested: CellResult
    """What the test rows judged in its place."""


def report(
    results: Results,
    dataset: Dataset,
    export: ExportedFile | None = None,
    table_of: Callable[[CellResult], pd.DataFrame] | None = None,
) -> str:
    """Render the report. Without `table_of` it has no survival curves and no baseline table."""
    results = disclosable(results, dataset)
    verdict, scores = decide(results), headline_scores(results)
    made = [r.making.machine for result in results.others for r in result.replicates]
    waived = export.made.request.waived_rules if export else ()
    subject = _subject(results, verdict, export)
    analysis = followed = None
    # A changed cohort is meant to give other figures than the real rows.
    if subject and not (export and export.made.request.cohort):
        table = table_of(subject.result) if table_of else None
        analysis = analysis_section(subject.own, subject.result, subject.name, dataset, table)
        followed = courses.report_section(subject.own, subject.result, subject.name)
    figures = [*(analysis.figures if analysis else []), *_figures(results, subject, export)]
    # The user's choices about columns may quote rare values, so the study file is not included.
    return tables.TEMPLATES.get_template("report.html").render(
        results=results,
        today=date.today(),
        fewest=FEWEST_PATIENTS,
        stylesheet=tables.stylesheet(),
        plotly=Markup(get_plotlyjs()),
        verdict=tables.verdict_card(verdict) if verdict else None,
        scoreboard=tables.scoreboard(results, scores, verdict),
        privacy=tables.privacy_table(results),
        making=tables.making_table(results),
        export=export and export_section(results, export),
        analysis=analysis,
        courses=followed,
        figures=[(*words, _embedded(figure, n)) for n, (*words, figure) in enumerate(figures)],
        rules=[rule for rule in results.rules if rule.key not in waived],
        scores=dict.fromkeys([*scores, *PRIVACY_SCORES]),
        machines=list({str(one): one for one in made if one}.values()) or [machine()],
    )


def _subject(
    results: Results, verdict: Verdict | None, export: ExportedFile | None
) -> Subject | None:
    if export:
        own = disclosable(export.own, export.learnt)
        name = "the exported file"
        return Subject(name, export.protected, own, export.tested_name, export.tested)
    if verdict is None:
        return None
    first = verdict.ranking[0].result
    return Subject(first.label, first, results, first.label, first)


def _figures(
    results: Results, subject: Subject | None, export: ExportedFile | None
) -> list[tuple[str, str, go.Figure]]:
    if subject is None or (withheld := results.withheld) is None:
        return []
    figures = []
    if subject.own.shows(DISTANCE):
        caption = (
            "The paler the difference, the better. A wide table shows the columns that changed "
            "most. A cross stands where too few patients are behind a number."
        )
        triptych = heatmaps.triptych(subject.own, subject.result)
        figures.append((f"Correlations in {subject.name}", caption, triptych))
    if len(results.cells) > 1 and results.shows(DISTANCE):
        ups = [PMSE, results.utility] if results.schema.outcome else [PMSE]
        figures += [
            (
                f"{up.title} against correlation distance",
                "Small points are replicates, and large ones their mean.",
                scatter(results, DISTANCE, up, height=340),
            )
            for up in reversed(ups)
            if results.shows(up)
        ]
    has_predictors = len(withheld.predictors) < len(results.schema.predictors)
    if has_predictors and (picked := picks(results, subject.tested)):
        caption = f"What a random forest relies on. {picked.sentence}"
        importance = bars.importance(results, (subject.tested,), 12)
        figures.append((f"Predictors in {subject.tested_name}", caption, importance))
    if results.shows(UNIQUE_MATCHES):
        least = withheld.fewest_test_rows / max(results.test_rows, 1)
        distances = curves.distances([subject.tested] if export else results.cells, least)
        figures.append(("Distance to real patients", curves.READING_DISTANCES, distances))
    return figures


def _embedded(figure: go.Figure, number: int) -> Markup:
    figure.update_layout(
        template="plotly_white", width=WIDTH, font={"family": "inherit", "size": 11}
    )
    drawn = {
        "data": [_rounded(trace.to_plotly_json()) for trace in figure.data],
        "layout": _rounded(figure.layout.to_plotly_json()),
    }
    config = {"staticPlot": True}
    return Markup(
        to_html(drawn, config, include_plotlyjs=False, full_html=False, div_id=f"figure-{number}")
    )


def _rounded(value: Any, name: str = "") -> Any:
    """No more digits than can be seen: the rest would let one patient's part be worked out."""
    if isinstance(value, dict):
        return {key: _rounded(one, key) for key, one in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_rounded(one, name) for one in value]
    if isinstance(value, float | np.floating):
        return float(format(value, ".2f" if name in CORRELATIONS else ".3g"))
    return value
