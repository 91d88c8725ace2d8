"""`synthscope inspect`: how a table is read."""

from argparse import Namespace
from typing import cast

from engine.api.options import Reading, choices_of
from engine.api.review import Review, patients_of
from engine.cli.arguments import options_of
from engine.cli.printing import print_table
from engine.cli.process import print_json
from engine.errors import Refusal
from engine.terminal import printable

BLOCKS = " ▁▂▃▄▅▆▇█"
WIDEST = 32


def run(arguments: Namespace) -> int:
    """Describe the table, even one that could not be run."""
    options = options_of(arguments)
    found = Review(options.pop("data"), choices_of(cast(Reading, options))).read()
    if (description := found.description) is None:
        raise cast(Refusal, found.refusal)
    if found.choices.target is not None:
        description.find(found.choices.target, "The target")
    notes = found.remarks + [f"It cannot be run as it is. {found.refusal}"] * bool(found.refusal)
    if arguments.json:
        columns = [
            {"name": c.name, "kind": c.kind, "missing": c.missing, "used": c.used, "role": c.role}
            for c in found.columns
        ]
        counts = {"rows": description.rows, "patients": description.patient_count}
        print_json({**counts, "columns": columns, "notes": notes})
        return 0
    size = f"{description.rows:,} rows, {len(found.columns)} columns, {patients_of(description)}"
    print(printable(f"{description.name}: {size}"))
    rows = (
        (_short(c.name), c.kind, f"{c.missing:,}", _histogram(c.bars), _short(c.values), c.role)
        for c in found.columns
    )
    print_table(("Column", "Kind", "Gaps", "Shape", "Values", ""), rows)
    for note in notes:
        print(printable(f"- {note}"))
    return 0


def _histogram(bars: tuple[int, ...]) -> str:
    # Rounded up, so that only an empty bar is blank.
    return "".join(BLOCKS[-(-bar * (len(BLOCKS) - 1) // max(bars))] for bar in bars)


def _short(text: str) -> str:
    return text if len(text) <= WIDEST else text[: WIDEST - 1] + "…"
