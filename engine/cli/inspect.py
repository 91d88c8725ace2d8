"""`synthscope inspect`: how a table is read."""

import json
from argparse import Namespace

from engine.cli.arguments import choices_of
from engine.cli.terminal import printable
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.overview import Overview, overview, patients_of
from engine.ingest.preparation import prepare
from engine.ingest.sources import describe_source

BLOCKS = " ▁▂▃▄▅▆▇█"
WIDEST = 32


def run(arguments: Namespace) -> int:
    inspect(arguments.data, choices_of(arguments), as_json=arguments.json)
    return 0


def inspect(data: str, choices: Choices, *, as_json: bool, seed: int = 0) -> None:
    """Describe the table, even one that could not be run."""
    description, choices = describe_source(data, choices, seed)
    if choices.target is not None:
        description.find(choices.target, "The target")
    try:
        prepared = prepare(description, choices, seed)
        notes = list(map(str, prepared.remarks))
    except Refusal as refusal:
        prepared = None
        notes = [*map(str, description.remarks), f"It cannot be run as it is. {refusal}"]
    columns = overview(description, prepared)
    if as_json:
        listed = [
            {"name": c.name, "kind": c.kind, "missing": c.missing, "used": c.used, "role": c.role}
            for c in columns
        ]
        counts = {"rows": description.rows, "patients": description.patient_count}
        print(json.dumps({**counts, "columns": listed, "notes": notes}, indent=1))
        return
    size = f"{description.rows:,} rows, {len(columns)} columns, {patients_of(description)}"
    title = f"{description.name}: {size}"
    lines = [title, "", *_table(columns), *([""] if notes else []), *(f"- {n}" for n in notes)]
    print("\n".join(map(printable, lines)))


def _table(columns: list[Overview]) -> list[str]:
    rows = [("Column", "Kind", "Gaps", "Shape", "Values", "")]
    rows += [
        (_short(c.name), c.kind, f"{c.missing:,}", _histogram(c.bars), _short(c.values), c.role)
        for c in columns
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<><<<", widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def _histogram(bars: tuple[int, ...]) -> str:
    # Rounded up, so that only an empty bar is blank.
    return "".join(BLOCKS[-(-bar * (len(BLOCKS) - 1) // max(bars))] for bar in bars)


def _short(text: str) -> str:
    return text if len(text) <= WIDEST else text[: WIDEST - 1] + "…"
