"""`synthscope generate`: write a synthetic table, protected and scored unless it is `--raw`."""

import json
from argparse import Namespace
from pathlib import Path

from engine.api.export import UNPROTECTED, note_path
from engine.api.functions import generate
from engine.cli.arguments import options_of
from engine.cli.printing import paragraph, print_remarks, print_scoreboard
from engine.errors import Refusal
from engine.export.file import ExportedFile
from engine.terminal import say


def run(arguments: Namespace) -> int:
    export = generate(**options_of(arguments), shares=_shares(arguments.share))
    if arguments.json:
        print(json.dumps({"file": str(arguments.out), **export.summary()}, indent=1))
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
    for check in found.checks.all:
        paragraph(f"{check.title}: {check.mark}. {check.sentence}", "  ")
    for sentence in file.what_was_done():
        paragraph(sentence, "  ")
    for warning in (*found.faults, *found.warnings):
        paragraph(warning, "  ! ")
    print_scoreboard(
        file.results, [("this file", file.protected), ("before protection", file.made.untouched)]
    )
    print(f"SHA-256 {file.sha256}")


def _shares(texts: list[str]) -> dict[str, float]:
    try:
        return {label: float(share) for label, share in (text.rsplit("=", 1) for text in texts)}
    except ValueError as error:
        raise Refusal("--share takes a class and a number from 0 up, such as yes=0.5.") from error
