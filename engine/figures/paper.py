"""The paper study's tables."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from engine.data.outcome import Measure
from engine.figures.style import colour
from engine.figures.tables import TEMPLATES, Heading, Row, table
from engine.scores.prediction import Classifier
from engine.study.results import Results
from engine.teaching.paper.claims import Claim, Ruling
from engine.teaching.paper.grid import paper_cells, paper_datasets

NOT_RUN = Markup("<small>not run</small>")
TONES = {Ruling.HOLDS: "good", Ruling.FAILS: "bad", Ruling.NOT_TESTED: "plain"}


def claims_table(claims: Sequence[Claim]) -> Markup:
    return Markup(TEMPLATES.get_template("claims.html").render(claims=claims, tones=TONES))


def grid_table(study: Mapping[str, Results], classifier: Classifier) -> Markup:
    score = classifier.score(Measure.F1)
    found = {
        (name, result.label): score.text(mean)
        for name, results in study.items()
        for result in (results.real, *results.cells)
        if (mean := result.mean(score)) is not None
    }

    def f1s(label: str) -> list[str]:
        return [found.get((name, label), NOT_RUN) for name in paper_datasets()]

    rows = [Row(cell.label, f1s(cell.label), colour(cell)) for cell in paper_cells()]
    headings = [Heading(*name.replace(" ", ":").split(":")) for name in paper_datasets()]
    return table("Cell", headings, [*rows, Row("Real data", f1s("real"), is_reference=True)])
