"""Results as text or JSON on standard output."""

import textwrap
from argparse import Namespace
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

from engine.api.comparison import Comparison
from engine.cli.process import print_json
from engine.study.results import CellResult, Results
from engine.terminal import printable, say
from engine.verdict.scoreboard import headline_scores, reference, summary

WIDTH = 100


def print_results(comparisons: Sequence[Comparison], arguments: Namespace) -> int:
    """Print each one, and give the exit status: 1 if any cell failed."""
    if arguments.json:
        records = [record for one in comparisons for record in one.records()]
        print_json(records)
    for comparison in comparisons:
        if not arguments.json:
            _print_verdict(comparison)
        print_remarks(comparison, arguments)
    return int(any(comparison.failures for comparison in comparisons))


def print_remarks(comparison: Comparison, arguments: Namespace) -> None:
    for failure in comparison.failures:
        say(printable(failure))
    if getattr(arguments, "report", None):
        say(f"Wrote the report to {arguments.report}.")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table between empty lines. However wide it is, no cell is cut or wrapped."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(width=10_000, markup=False, emoji=False, highlight=False)
    # By itself, rich would meet a closed pipe by exiting with the status of a failed cell.
    with console.capture() as drawn:
        console.print("", table, "")
    print(drawn.get(), end="")


def print_scoreboard(results: Results, rows: Sequence[tuple[str, CellResult]]) -> None:
    scores = headline_scores(results)
    lines = [[name, *(summary(result, score) for score in scores)] for name, result in rows]
    real = ["real data", *(reference(results, score) for score in scores)]
    print_table(["", *(score.title for score in scores)], [*lines, real])


def paragraph(text: str, indent: str = "") -> None:
    hanging = " " * len(indent)
    print(textwrap.fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=hanging))


def _print_verdict(comparison: Comparison) -> None:
    results, verdict = comparison.results, comparison.verdict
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
