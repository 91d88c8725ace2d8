"""The `synthscope` command, and its exit statuses. It is light to import."""

import io
import pkgutil
import sys
from collections.abc import Sequence

from engine.api.warming import warm
from engine.cli.parser import command_parser
from engine.errors import Failure, Refusal
from engine.terminal import printable, say

USES_RUNNER = ("compare", "generate", "evaluate", "study")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Give 0 on success, 1 if a cell failed, 2 for a refusal, 130 after Ctrl-C."""
    arguments = command_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot take every character.
        sys.stdout.reconfigure(errors="replace")
    try:
        if arguments.command in USES_RUNNER and not getattr(arguments, "cluster", None):
            # The workers warm up while this process reads the data.
            warm()
        return pkgutil.resolve_name(f"engine.cli.{arguments.command}:run")(arguments)
    except Refusal as refusal:
        say(printable(f"synthscope: {refusal}"))
        return 1 if isinstance(refusal, Failure) else 2
    except KeyboardInterrupt:
        return 130
