"""The `synthscope` command, and its exit statuses. It is light to import."""

import errno
import pkgutil
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext

from engine.api.warming import warm
from engine.cli import process
from engine.cli.parser import command_parser
from engine.errors import Failure, Refusal
from engine.importing import uncollected
from engine.terminal import printable, say

USES_RUNNER = ("compare", "generate", "evaluate", "study")
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and give its status. With `argv`, the process is another's and is left be."""
    arguments = command_parser().parse_args(argv)
    if argv is None:
        process.set_up(is_json=getattr(arguments, "json", False))
    try:
        return _run(arguments, is_own_process=argv is None)
    except Refusal as refusal:
        say(printable(f"synthscope: {refusal}"))
        return 1 if isinstance(refusal, Failure) else 2
    except KeyboardInterrupt as interrupt:
        return interrupt.status if isinstance(interrupt, process.Ended) else INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        say("synthscope: The output could not be written: the disk is full.")
        return 2
    finally:
        process.drop_unwritable()


def _run(arguments: Namespace, *, is_own_process: bool) -> int:
    if arguments.command in USES_RUNNER and not getattr(arguments, "cluster", None):
        # The workers warm up while this process reads the data.
        warm()
    with uncollected() if is_own_process else nullcontext():
        command = pkgutil.resolve_name(f"engine.cli.{arguments.command}:run")
    status = command(arguments)
    # So that a closed pipe is met here, and not as Python exits.
    print(end="", flush=True)
    return status
