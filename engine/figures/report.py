"""The report: one HTML file that opens offline. It shows scores, never rows."""

from datetime import date
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.export.file import ExportedFile
from engine.figures import bars, curves, heatmaps, tables
from engine.figures.export_tables import export_section
from engine.figures.scatter import scatter
from engine.scores.correlation import DISTANCE
from engine.scores.pmse import PMSE
from engine.scores.privacy import UNIQUE_MATCHES
from engine.study.results import Results
from engine.tasks.machine import machine
from engine.verdict.decision import Verdict, decide
from engine.verdict.disclosure import disclosable
from engine.verdict.predictors import picks
from engine.verdict.scoreboard import PRIVACY_SCORES, headline_scores

WIDTH = 700
"""Of a figure, in pixels: it fits A4 and Letter paper as it is."""
CORRELATIONS = ("z", "cmin", "cmax")
"""Plotly's names for a heatmap's values and the ends of its scale."""


def report(results: Results, dataset: Dataset, export: ExportedFile | None = None) -> str:
    """Render the report. `dataset` serves only to withhold what rests on too few patients."""
    results = disclosable(results, dataset)
    verdict, scores = decide(results), headline_scores(results)
    made = [r.making.machine for result in results.others for r in result.replicates]
    waived = export.made.request.waived_rules if export else ()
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
        figures=[
            (*words, _embedded(figure, n))
            for n, (*words, figure) in enumerate(_figures(results, verdict, export))
        ],
        rules=[rule for rule in results.rules if rule.key not in waived],
        scores=dict.fromkeys([*scores, *PRIVACY_SCORES]),
        machines=list({str(one): one for one in made if one}.values()) or [machine()],
    )


def _figures(
    results: Results, verdict: Verdict | None, export: ExportedFile | None
) -> list[tuple[str, str, go.Figure]]:
    subject = export.protected if export else verdict.ranking[0].result if verdict else None
    if subject is None or (withheld := results.withheld) is None:
        return []
    name = "the exported file" if export else subject.label
    figures = []
    if results.shows(DISTANCE):
        caption = (
            "The paler the difference, the better. A wide table shows the columns that changed "
            "most. A cross stands where too few patients are behind a number."
        )
        figures.append((f"Correlations in {name}", caption, heatmaps.triptych(results, subject)))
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
    if has_predictors and (picked := picks(results, subject)):
        caption = f"What a random forest relies on. {picked.sentence}"
        figures.append((f"Predictors in {name}", caption, bars.importance(results, (subject,), 12)))
    if results.shows(UNIQUE_MATCHES):
        least = withheld.fewest_test_rows / max(results.test_rows, 1)
        distances = curves.distances([subject] if export else results.cells, least)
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
