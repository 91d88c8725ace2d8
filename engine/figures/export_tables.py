"""An exported file's verdict, labels and scores as HTML, for pages and the report."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from engine.export.clearance import Clearance
from engine.export.file import ExportedFile
from engine.export.following import FOLLOWS, HEADINGS, following
from engine.figures.tables import (
    TEMPLATES,
    Heading,
    Row,
    checks_table,
    is_clear,
    score_row,
    score_table,
    table,
)
from engine.scores.correlation import DISTANCE
from engine.scores.effects import EFFECTS, MEAN_SHIFT
from engine.scores.pmse import PMSE
from engine.scores.privacy import COPYING, MEMBERSHIP
from engine.scores.rules import IMPOSSIBLE_ROWS
from engine.study.results import Results
from engine.verdict.scoreboard import shown_scores


def clearance_card(clearance: Clearance) -> Markup:
    is_clean = is_clear(clearance.checks) and clearance.is_sure and not clearance.faults
    tone = "good" if is_clean else "caution" if clearance.passes else "bad"
    template, checks = TEMPLATES.get_template("clearance.html"), checks_table(clearance.checks)
    return Markup(template.render(clearance=clearance, checks=checks, tone=tone))


def labels_table(labels: Mapping[str, Sequence[str]]) -> Markup:
    return Markup(TEMPLATES.get_template("labels.html").render(labels=labels))


def export_table(results: Results, export: ExportedFile) -> Markup:
    """Tabulate the file's own scores, above those of its rehearsal and the untouched draw."""
    scores = [results.utility] if results.schema.outcome else []
    scores += [MEAN_SHIFT] if export.protected.of(EFFECTS) else []
    scores = shown_scores(results, [*scores, DISTANCE, PMSE, COPYING, MEMBERSHIP, IMPOSSIBLE_ROWS])
    rows = [score_row(result, scores, name.capitalize()) for name, result in export.parts.named]
    return score_table(results, scores, rows, "Table")


def export_section(results: Results, export: ExportedFile) -> Markup:
    """Render the report's part about the file."""
    card, scores = clearance_card(export.clearance), export_table(results, export)
    template = TEMPLATES.get_template("export.html")
    return Markup(template.render(export=export, clearance=card, export_table=scores))


def following_table(export: ExportedFile) -> Markup:
    """Tabulate how a changed cohort's columns, outcome and analysis follow."""
    rows = [
        Row(line.name, line.texts, badge=None if line.role == FOLLOWS else line.role)
        for line in following(export)
    ]
    return table("", list(map(Heading, HEADINGS)), rows)
