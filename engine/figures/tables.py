"""The verdict and tables of scores as HTML, for pages and the report alike. Jinja escapes the text."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from engine.figures.style import colour
from engine.study.glossary import Score, reference, summary
from engine.study.results import CellResult, Results
from engine.study.verdict import Standing, Verdict

TEMPLATES = Environment(
    loader=PackageLoader("engine.figures"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TONES = {
    Standing.RECOMMENDED: "good",
    Standing.TIED: "good",
    Standing.USABLE: "plain",
    Standing.NOT_GOOD_ENOUGH: "caution",
    Standing.COPIES: "bad",
}


@dataclass(frozen=True)
class Row:
    name: str
    values: Sequence[str]
    colour: str | None = None
    badge: str | None = None
    tone: str = "plain"
    remark: str = ""
    is_reference: bool = False


@dataclass(frozen=True)
class Heading:
    title: str
    hint: str = ""
    meaning: str = ""


def stylesheet() -> Markup:
    return Markup(TEMPLATES.get_template("shared.css").render())


def table(corner: str, headings: Sequence[Heading], rows: Sequence[Row]) -> Markup:
    template = TEMPLATES.get_template("table.html")
    return Markup(template.render(corner=corner, headings=headings, rows=rows))


def score_row(
    result: CellResult, scores: Sequence[Score], name: str | None = None, **more: str
) -> Row:
    values = [summary(result, score) for score in scores]
    return Row(name or result.label, values, colour(result.cell), **more)  # type: ignore[arg-type]


def score_table(
    results: Results, scores: Sequence[Score], rows: Sequence[Row] | None = None
) -> Markup:
    """`rows`, by default one for each cell, above what real data gets."""
    if rows is None:
        rows = [score_row(result, scores) for result in results.cells]
    real = Row("Real data", [reference(results, score) for score in scores], is_reference=True)
    headings = [Heading(score.title, score.better, score.meaning) for score in scores]
    return table("Generator", headings, [*rows, real])


def scoreboard(results: Results, scores: Sequence[Score], verdict: Verdict | None) -> Markup:
    """In the verdict's order, then the cells that it has not judged."""
    ranking = verdict.ranking if verdict else ()
    rows = [
        score_row(
            one.result,
            scores,
            badge=one.standing,
            tone=TONES[one.standing],
            remark=" ".join(one.remarks),
        )
        for one in ranking
    ]
    for result in results.cells:
        if all(one.result is not result for one in ranking):
            failure = {"badge": "failed", "tone": "bad", "remark": " ".join(result.errors.values())}
            rows.append(score_row(result, scores, **(failure if result.errors else {})))
    return score_table(results, scores, rows)


def verdict_card(verdict: Verdict) -> Markup:
    tone = "good" if verdict.best else "caution"
    return Markup(TEMPLATES.get_template("verdict.html").render(verdict=verdict, tone=tone))
