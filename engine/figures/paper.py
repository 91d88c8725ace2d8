"""The paper study's tables, and the legend that its small panels share."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from engine.figures.style import MARKERS, colour, marker
from engine.figures.tables import TEMPLATES, Heading, Row, table
from engine.study.glossary import SCORES
from engine.study.paper.claims import Claim, Outcome
from engine.study.paper.grid import paper_cells, paper_datasets
from engine.study.results import CellResult, Results

TONES = {Outcome.HOLDS: "good", Outcome.FAILS: "bad", Outcome.NOT_TESTED: "plain"}


def claims_table(claims: Sequence[Claim]) -> Markup:
    return Markup(TEMPLATES.get_template("claims.html").render(claims=claims, tones=TONES))


def grid_table(study: Mapping[str, Results]) -> Markup:
    found = {
        (name, r.label): r
        for name, results in study.items()
        for r in (results.real, *results.cells)
    }

    def f1s(label: str) -> list[str]:
        cells: list[CellResult | None] = [found.get((name, label)) for name in paper_datasets()]
        return [
            SCORES["f1_forest"].text(cell.mean("f1_forest") if cell else None) for cell in cells
        ]

    rows = [Row(cell.label, f1s(cell.label), colour(cell)) for cell in paper_cells()]
    headings = [Heading(*name.replace(" ", ":").split(":")) for name in paper_datasets()]
    return table("Cell", headings, [*rows, Row("Real data", f1s("real"), is_reference=True)])


def legend(panels: Sequence[Results]) -> Markup:
    entries = {
        result.label: (colour(result.cell), MARKERS[marker(result, results.cells)])
        for results in panels
        for result in results.cells
    }
    return Markup(TEMPLATES.get_template("legend.html").render(entries=entries))
