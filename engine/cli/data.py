"""`synthscope data`: write a built-in table."""

from argparse import Namespace

from engine.api.functions import write_built_in


def run(arguments: Namespace) -> int:
    write_built_in(arguments.data, arguments.out, arguments.seed)
    return 0
