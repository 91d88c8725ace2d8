"""`synthscope data`: write a built-in table."""

from argparse import Namespace
from pathlib import Path

from engine.cli.arguments import check_output, write_output
from engine.data.writers import format_of, table_bytes
from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset


def run(arguments: Namespace) -> int:
    if Path(arguments.data).is_file():
        raise Refusal(
            "data writes built-in tables only. For a synthetic copy of a file, use generate."
        )
    file_format = format_of(arguments.out)
    check_output(arguments.out, arguments)
    dataset = load_dataset(arguments.data, Choices(), arguments.seed, split=False)
    write_output(arguments.out, table_bytes(dataset.train, dataset.schema, file_format))
    return 0
