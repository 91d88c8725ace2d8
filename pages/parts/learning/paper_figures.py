"""The paper's figures 2 to 13 and its appendix, drawn by the code that draws any run."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.api.offers import CATALOGUE
from engine.api.teaching import Paper, paper_cells
from engine.data.outcome import Measure
from engine.data.simulation import Structure
from engine.figures import bars, heatmaps
from engine.figures.scatter import scatter
from engine.figures.tables import legend
from engine.scores.correlation import AGREEMENT, CORRELATION, DISTANCE
from engine.scores.family import Score
from engine.scores.pmse import PMSE
from engine.scores.prediction import CLASSIFIERS, FOREST, Classifier
from engine.scores.registry import FAMILY_OF
from engine.study.results import CellResult, Results
from pages.parts.learning.paper_grid import choose_cell, run_button
from pages.parts.shell import captions, fields, show
from pages.parts.shell.hosting import is_offered
from pages.parts.shell.state import linked

REAL = [entry.title for entry in CATALOGUE.values()]
NOTABLE = "alternating:10000"
SYNTHPOP, CTGAN, LANGUAGE = "synthpop", "ctgan, 300 epochs", "tabula, paper, 1,000 epochs"
STAND_IN = "tabula, compact"
"""For the language model, the one cell of these figures that is not shipped."""


def paper_figures(paper: Paper) -> None:
    choices = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with choices:
        name = fields.select("Figure", FIGURES, linked("figure"), list(FIGURES)[2], width=360)
    FIGURES[name](paper, choices)


def _simulated(rows: int) -> list[str]:
    return [f"{structure}:{rows}" for structure in Structure]


def _each(paper: Paper, names: list[str], draw: Callable[[Results], None], width: int) -> None:
    found = [n for n in names if n in paper.study and paper.study[n].real.of(CORRELATION)]
    grid = st.grid(max(len(found), 2), min_column_width=width)
    for name in found:
        with grid.container(gap=None):
            st.markdown(f"**{name}**")
            draw(paper.study[name])
    # Only Pima can be absent.
    for name in (name for name in names if name not in found and is_offered(name)):
        _not_run(f"{name} has not been run, and needs your own copy of the table.", name)


def _not_run(what: str, dataset: str, classifier: str = FOREST.name) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(what, width="content")
        if st.button("Choose a cell to run", key=f"choose-{dataset}-{classifier}"):
            choose_cell(dataset, classifier)


def _matrices(names: list[str], width: int, paper: Paper, _: DeltaGenerator) -> None:
    def figure(results: Results) -> go.Figure:
        return heatmaps.matrices({"": results.real_matrix}, heatmaps.labels_of(results), width + 30)  # type: ignore[dict-item]

    def draw(results: Results) -> None:
        name = results.schema.name
        show.chart(paper.once(figure, results), f"matrix-{name}", name)

    st.caption(f"Of the training rows. {captions.COLOURS}")
    _each(paper, names, draw, width)


def _scatters(
    names: list[str],
    paper: Paper,
    choices: DeltaGenerator,
    scores: tuple[Score, ...] = (FOREST.score(Measure.F1), PMSE),
) -> None:
    titles = {score.title: score for score in (DISTANCE, AGREEMENT)}
    across = titles[_segments(choices, "Plotted against", list(titles), "across")]
    panels = tuple(paper.study[name] for name in names if name in paper.study)
    # The real tables differ in their columns and outcomes, so their scores do not compare.
    options = {"legend": False, "height": 290, "beside": panels, "own_axes": names == REAL}

    def draw(results: Results) -> None:
        for score in scores:
            if any(result.mean(score) is not None for result in results.cells):
                figure = paper.once(scatter, results, across, score, **options)
                show.chart(figure, f"{score.name}-{results.schema.name}", results.schema.name)
            elif isinstance(family := FAMILY_OF[score], Classifier):
                _not_run(f"{family.title} has not been run.", results.schema.name, family.name)

    st.caption(captions.SCATTER)
    st.html(legend(panels))
    _each(paper, names, draw, 260)
    show.explain(*scores, across)


def _appendix(paper: Paper, choices: DeltaGenerator) -> None:
    groups = {f"{rows:,} rows": _simulated(rows) for rows in (500, 5000, 10_000)} | {"Real": REAL}
    names = groups[_segments(choices, "Tables", list(groups), "tables")]
    _scatters(names, paper, choices, tuple(one.score(Measure.F1) for one in CLASSIFIERS.values()))


def _segments(place: DeltaGenerator, label: str, options: list[str], key: str) -> str:
    with place:
        return fields.segments(label, options, linked(key))


def _notable(
    draw: Callable[[Paper, Results, CellResult], None], label: str, paper: Paper, _: DeltaGenerator
) -> None:
    results = paper.study[NOTABLE]
    found = {r.label: r for r in results.cells if r.of(FOREST) if r.of(CORRELATION)}
    result = found.get(label) or found[STAND_IN]
    if label not in found:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"The paper's **{label}** has not been run. **{result.label}** stands in.")
            run_button(NOTABLE, next(cell for cell in paper_cells() if cell.label == label))
    st.markdown(f"**{result.label}** on **{NOTABLE}**")
    draw(paper, results, result)


def _heatmaps(paper: Paper, results: Results, result: CellResult) -> None:
    show.chart(paper.once(heatmaps.triptych, results, result), "notable", NOTABLE, result.label)
    st.caption(captions.HEATMAPS)


def _importance(paper: Paper, results: Results, result: CellResult) -> None:
    show.chart(paper.once(bars.importance, results, (result,)), "notable", NOTABLE, result.label)
    st.caption(captions.importance(results))


FIGURES: dict[str, Callable[[Paper, DeltaGenerator], None]] = {
    "2. Correlations of the real tables": partial(_matrices, REAL, 460),
    "3. Correlations of the simulated tables": partial(_matrices, _simulated(10_000), 280),
    "4. Scores at 500 rows": partial(_scatters, _simulated(500)),
    "5. Scores at 5,000 rows": partial(_scatters, _simulated(5000)),
    "6. Scores at 10,000 rows": partial(_scatters, _simulated(10_000)),
    "7. Scores on the real tables": partial(_scatters, REAL),
    "8. Correlations kept by synthpop": partial(_notable, _heatmaps, SYNTHPOP),
    "9. Correlations kept by ctgan": partial(_notable, _heatmaps, CTGAN),
    "10. Correlations kept by the language model": partial(_notable, _heatmaps, LANGUAGE),
    "11. Importances from synthpop": partial(_notable, _importance, SYNTHPOP),
    "12. Importances from ctgan": partial(_notable, _importance, CTGAN),
    "13. Importances from the language model": partial(_notable, _importance, LANGUAGE),
    "Appendix. The three classifiers": _appendix,
}
