"""`synthscope compare`: score generators on one table."""

from argparse import Namespace

from engine.api.functions import compare
from engine.cli.arguments import options_of
from engine.cli.printing import print_results


def run(arguments: Namespace) -> int:
    return print_results([compare(**options_of(arguments))], arguments)
