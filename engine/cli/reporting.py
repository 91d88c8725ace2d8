"""`--report`, which alone among the commands needs Plotly."""

from pathlib import Path

from engine.cli.arguments import write_output
from engine.cli.terminal import say
from engine.export.file import Export
from engine.store.database import Store
from engine.store.files import read_dataset
from engine.study.results import Results


def write_report(path: Path | None, results: Results, export: Export | None = None) -> None:
    if path:
        from engine.figures.report import report

        dataset = read_dataset(Store(), results.dataset)
        write_output(path, report(results, dataset, export).encode())
        say(f"Wrote the report to {path}.")
