"""The verdict and tables of scores as HTML, for pages and the report. Jinja escapes the text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from engine.figures.style import MARKERS, colour, marker
from engine.scores.family import Score
from engine.scores.privacy import PRIVACY, UNIQUE_MATCHES
from engine.study.results import CellResult, Results
from engine.verdict.decision import Assessment, Standing, Verdict
from engine.verdict.findings import checks_of
from engine.verdict.privacy_checks import Checks, Mark
from engine.verdict.scoreboard import PRIVACY_SCORES, reference, shown_scores, summary, under_five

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
    Standing.UNPROVEN: "caution",
    Standing.UNCHECKED: "caution",
    Standing.TRACEABLE: "bad",
    Standing.COPIES: "bad",
}


MARK_TONES = {
    Mark.PASS: "good",
    Mark.CANNOT_TELL: "caution",
    Mark.WARNING: "caution",
    Mark.FAIL: "bad",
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
    results: Results,
    scores: Sequence[Score],
    rows: Sequence[Row] | None = None,
    corner: str = "Generator",
) -> Markup:
    """Tabulate `rows`, by default one for each cell, above what real data gets."""
    if rows is None:
        rows = [score_row(result, scores) for result in results.cells]
    real = Row("Real data", [reference(results, score) for score in scores], is_reference=True)
    headings = [Heading(score.title, score.better, score.meaning) for score in scores]
    return table(corner, headings, [*rows, real])


def scoreboard(results: Results, scores: Sequence[Score], verdict: Verdict | None) -> Markup:
    """Tabulate the cells in the verdict's order, then those that it has not judged."""
    ranking = verdict.ranking if verdict else ()
    rows = []
    for one in ranking:
        said = {"badge": one.standing, "tone": _tone(one), "remark": " ".join(one.remarks)}
        rows.append(score_row(one.result, scores, **said))
    for result in results.cells:
        if all(one.result is not result for one in ranking):
            failure = {"badge": "failed", "tone": "bad", "remark": " ".join(result.errors.values())}
            rows.append(score_row(result, scores, **(failure if result.errors else {})))
    return score_table(results, scores, rows)


def _tone(assessment: Assessment) -> str:
    """Green reads as cleared, so the best of tables is amber while anything is in doubt."""
    tone, found = TONES[assessment.standing], assessment.findings
    return "caution" if tone == "good" and not (found.is_sure and is_clear(found.checks)) else tone


def is_clear(checks: Checks) -> bool:
    return not (checks.doubts or checks.marked(Mark.FAIL, Mark.WARNING))


def verdict_card(verdict: Verdict, *, is_provisional: bool = False) -> Markup:
    tones = {_tone(one) for one in verdict.ranking if one.result in verdict.best}
    tone = "good" if tones == {"good"} else "caution"
    template = TEMPLATES.get_template("verdict.html")
    return Markup(template.render(verdict=verdict, tone=tone, is_provisional=is_provisional))


def checks_table(checks: Checks) -> Markup:
    return Markup(TEMPLATES.get_template("checks.html").render(checks=checks.all, tones=MARK_TONES))


def privacy_table(results: Results) -> Markup:
    scores = shown_scores(results, PRIVACY_SCORES)
    rows = []
    for result in results.cells:
        if result.of(PRIVACY):
            checks = checks_of(results, result)
            said = [*checks.marked(Mark.FAIL, Mark.WARNING), *checks.doubts]
            worst = max((check.mark for check in said), key=list(Mark).index, default=Mark.PASS)
            remark = " ".join(check.sentence for check in said)
            row = score_row(result, scores, badge=worst, tone=MARK_TONES[worst], remark=remark)
            values = [_bound(results, result, score) or summary(result, score) for score in scores]
            rows.append(replace(row, values=values))
    return score_table(results, scores, rows)


def _bound(results: Results, result: CellResult, score: Score) -> str | None:
    """A report does not count the few patients whom a table matches."""
    if results.withheld is None or score is not UNIQUE_MATCHES:
        return None
    return under_five(score, result.mean(score), results.patients.train)


def making_table(results: Results) -> Markup:
    """Tabulate each generator's settings, timings, and what it said of its fit."""
    rows = []
    for result in (*results.cells, *(one.protected for one in results.exports)):
        if not (result.cell.is_generated and result.replicates):
            continue
        making = [replicate.making for replicate in result.replicates]
        sampling = sum(one.sample_seconds or 0 for one in making) / len(making)
        said = {k: v for k, v in (result.cell.settings | result.facts).items() if v is not None}
        remark = "; ".join(
            f"{name.replace('_', ' ')}: {f'{value:.3g}' if isinstance(value, float) else value}"
            for name, value in said.items()
        )
        values = [str(len(making)), f"{making[0].fit_seconds:.2f} s", f"{sampling:.2f} s"]
        badge = "export" if result.cell.export else None
        rows.append(Row(result.label, values, colour(result.cell), badge, remark=remark))
    return table("Generator", [Heading("Replicates"), Heading("Fit"), Heading("Each table")], rows)


def legend(panels: Sequence[Results]) -> Markup:
    """Make one legend for several scatter plots."""
    entries = {
        result.label: (colour(result.cell), MARKERS[marker(result.cell, panels)])
        for results in panels
        for result in results.cells
    }
    return Markup(TEMPLATES.get_template("legend.html").render(entries=entries))
