"""`synthscope generate`: write a synthetic table, protected and scored unless it is `--raw`."""

from argparse import Namespace
from pathlib import Path

from engine.api.export import HEADINGS, UNPROTECTED, following, note_path
from engine.api.functions import generate
from engine.cli.arguments import options_of
from engine.cli.printing import paragraph, print_remarks, print_scoreboard, print_table
from engine.cli.process import print_json
from engine.errors import Refusal
from engine.export.file import ExportedFile
from engine.terminal import say


def run(arguments: Namespace) -> int:
    shares = _numbers(arguments.share, "--share", "a level and a number, such as yes=0.5")
    means = _numbers(arguments.mean, "--mean", "a column and a number, such as age=70")
    export = generate(**options_of(arguments), shares=shares, means=means)
    if arguments.json:
        print_json({"file": str(arguments.out), **export.summary()})
    elif export.file:
        _print_file(export.file, arguments.out)
    print_remarks(export.comparison, arguments)
    if export.file is None:
        say(f"Wrote {export.rows:,} rows to {arguments.out}. {UNPROTECTED}")
    return 0


def _print_file(file: ExportedFile, path: Path) -> None:
    found = file.clearance
    rows = f"{len(file.table):,} {'protected ' * found.is_checked}rows"
    paragraph(f"{found.headline}. Wrote {rows} to {path}. Send {note_path(path).name} with it.")
    for sentence in filter(None, [found.finding, found.basis]):
        paragraph(sentence, "  ")
    for check in found.checks.all:
        paragraph(f"{check.title}: {check.mark}. {check.sentence}", "  ")
    for sentence in file.what_was_done():
        paragraph(sentence, "  ")
    for warning in (*found.faults, *found.warnings):
        paragraph(warning, "  ! ")
    if lines := following(file):
        print_table(["", "", *HEADINGS], [[line.name, line.role, *line.texts] for line in lines])
    print_scoreboard(file.results, file.parts.named)
    print(f"SHA-256 {file.sha256}")


def _numbers(texts: list[str], flag: str, takes: str) -> dict[str, float]:
    try:
        found = {name: float(number) for name, number in (text.rsplit("=", 1) for text in texts)}
    except ValueError as error:
        raise Refusal(f"{flag} takes {takes}.") from error
    if len(found) < len(texts):
        raise Refusal(f"{flag} sets the same thing twice.")
    return found
