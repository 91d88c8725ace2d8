"""Results as text or JSON on standard output."""

import json
import textwrap
from collections.abc import Sequence

from engine.cli.terminal import printable, say
from engine.study.results import CellResult, Results
from engine.verdict.decision import decide
from engine.verdict.scoreboard import headline_scores, reference, summary

WIDTH = 100


def print_results(everything: Sequence[Results], *, as_json: bool) -> int:
    """Gives the exit status: 1 if any cell failed."""
    if as_json:
        print(json.dumps([record for r in everything for record in r.records()], indent=1))
    for results in everything:
        if not as_json:
            _print_verdict(results)
        print_notes(results)
    return int(sum(print_failures(results) for results in everything) > 0)


def print_notes(results: Results) -> None:
    for text in (*results.schema.notes, *results.notes()):
        note(text)


def note(text: str) -> None:
    say(printable(f"Note: {text}"))


def print_failures(results: Results) -> int:
    failures = [
        f"{result.label} failed: {reason}"
        if method == result.cell.generator
        else f"{method} on {result.label} failed: {reason}"
        for result in (results.real, *results.others)
        for method, reason in result.errors.items()
    ]
    for failure in failures:
        say(printable(failure))
    return len(failures)


def print_scoreboard(results: Results, rows: Sequence[tuple[str, CellResult]]) -> None:
    scores = headline_scores(results)
    table = [
        ["", *(score.title for score in scores)],
        *([printable(name), *(summary(result, s) for s in scores)] for name, result in rows),
        ["real data", *(reference(results, score) for score in scores)],
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print()
    for row in table:
        print(
            "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
        )
    print()


def paragraph(text: str, indent: str = "") -> None:
    hanging = " " * len(indent)
    print(textwrap.fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=hanging))


def _print_verdict(results: Results) -> None:
    verdict = decide(results)
    ranking = verdict.ranking if verdict else ()
    if verdict:
        paragraph(f"{verdict.headline}.")
        for reason in verdict.reasons:
            paragraph(reason, "  ")
        for caution in verdict.cautions:
            paragraph(caution, "  ! ")
        print()
    paragraph(
        f"{results.schema.name}: {results.train_rows:,} training rows, {results.test_rows:,} test "
        "rows. Means ± the standard deviation over replicates."
    )
    ranked = [one.result for one in ranking]
    ranked += [result for result in results.cells if result.replicates and result not in ranked]
    print_scoreboard(results, [(result.label, result) for result in ranked])
    for one in ranking:
        paragraph(" ".join([f"{one.result.label}: {one.standing}.", *one.remarks]), "- ")
    if any(result.cell.generator == "matched" for result in ranked):
        print("matched aims at the clear training correlations, so that distance favours it.")
    print()
