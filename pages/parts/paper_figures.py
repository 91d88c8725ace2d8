"""The paper's figures 2 to 13 and its appendix, drawn by the code that draws any run."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from engine.data.catalogue import CATALOGUE
from engine.data.simulation import Structure
from engine.figures import bars, heatmaps
from engine.figures.paper import legend
from engine.figures.scatter import scatter
from engine.metrics.classifiers import CLASSIFIERS
from engine.study.paper.grid import paper_cells
from engine.study.results import CellResult, Results
from pages.parts import show
from pages.parts.paper_grid import Paper, run_button

REAL = [entry.title for entry in CATALOGUE.values()]
NOTABLE = "alternating:10000"
SYNTHPOP, CTGAN, LANGUAGE = "synthpop", "ctgan, 300 epochs", "tabula, distilgpt2, epochs 1000"
STAND_INS = {SYNTHPOP: "cart", LANGUAGE: "tabula, compact"}


def paper_figures(paper: Paper) -> None:
    FIGURES[st.selectbox("Figure", FIGURES, 2, key="figure", bind="query-params", width=560)](paper)


def _simulated(rows: int) -> list[str]:
    return [f"{structure}:{rows}" for structure in Structure]


def _each(
    paper: Paper, names: list[str], draw: Callable[[Results], None], width: int = 260
) -> None:
    grid = st.grid(len(names), min_column_width=width)
    for name in names:
        with grid.container():
            st.markdown(f"**{name}**")
            if name in paper.study and paper.study[name].real.family("correlation"):
                draw(paper.study[name])
            else:
                st.caption("Not run. It can be run under *What was run*, if you have the table.")


def _matrices(names: list[str], width: int, paper: Paper) -> None:
    def figure(results: Results) -> go.Figure:
        return heatmaps.matrices({"": results.real_matrix}, heatmaps.labels_of(results), width + 30)  # type: ignore[dict-item]

    _each(
        paper, names, lambda r: show.chart(paper.once(figure, r), f"matrix-{r.schema.name}"), width
    )


def _scatters(
    names: list[str], paper: Paper, scores: tuple[str, ...] = ("f1_forest", "pmse")
) -> None:
    def draw(results: Results) -> None:
        for score in scores:
            figure = paper.once(scatter, results, across, score, legend=False, height=290)
            show.chart(figure, f"{score}-{results.schema.name}")

    choices = {
        "Correlation distance": "correlation_distance",
        "Target agreement": "target_agreement",
    }
    across = choices[
        st.segmented_control(
            "Across",
            choices,
            default="Correlation distance",
            required=True,
            key="across",
            bind="query-params",
        )
    ]
    st.html(legend([paper.study[name] for name in names if name in paper.study]))
    _each(paper, names, draw)


def _appendix(paper: Paper) -> None:
    groups = {f"{rows:,} rows": _simulated(rows) for rows in (500, 5000, 10_000)} | {
        "Real tables": REAL
    }
    group = st.segmented_control(
        "Tables", groups, default="500 rows", required=True, key="tables", bind="query-params"
    )
    st.caption("A panel is empty where that classifier was not run.")
    _scatters(groups[group], paper, tuple(f"f1_{name}" for name in CLASSIFIERS))


def _notable(draw: Callable[[Results, CellResult], go.Figure], label: str, paper: Paper) -> None:
    results = paper.study.get(NOTABLE)
    found = (
        {r.label: r for r in results.cells if r.family("correlation") and r.family("forest")}
        if results
        else {}
    )
    result = found.get(label) or found.get(STAND_INS.get(label, ""))
    if label not in found:
        with st.container(horizontal=True, vertical_alignment="center"):
            instead = f" This shows {result.label} in its place." if result else ""
            st.info(f"The paper's cell, {label}, has not been run on {NOTABLE}.{instead}")
            run_button(NOTABLE, next(cell for cell in paper_cells() if cell.label == label))
    if results and result:
        show.chart(paper.once(draw, results, result), "notable")


def _importance(results: Results, result: CellResult) -> go.Figure:
    return bars.importance(results, (result,))


FIGURES: dict[str, Callable[[Paper], None]] = {
    "2. Correlations of the real tables": partial(_matrices, REAL, 460),
    "3. Correlations of the simulated tables": partial(_matrices, _simulated(10_000), 280),
    "4. Scores at 500 rows": partial(_scatters, _simulated(500)),
    "5. Scores at 5,000 rows": partial(_scatters, _simulated(5000)),
    "6. Scores at 10,000 rows": partial(_scatters, _simulated(10_000)),
    "7. Scores on the real tables": partial(_scatters, REAL),
    "8. Correlations kept by synthpop": partial(_notable, heatmaps.triptych, SYNTHPOP),
    "9. Correlations kept by ctgan": partial(_notable, heatmaps.triptych, CTGAN),
    "10. Correlations kept by the language model": partial(_notable, heatmaps.triptych, LANGUAGE),
    "11. Importances from synthpop": partial(_notable, _importance, SYNTHPOP),
    "12. Importances from ctgan": partial(_notable, _importance, CTGAN),
    "13. Importances from the language model": partial(_notable, _importance, LANGUAGE),
    "Appendix. The three classifiers": _appendix,
}
