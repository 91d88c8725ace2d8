"""`synthscope evaluate`: score a synthetic table that was made elsewhere."""

from argparse import Namespace

from engine.api.functions import evaluate
from engine.cli.arguments import options_of
from engine.cli.printing import print_results


def run(arguments: Namespace) -> int:
    return print_results([evaluate(**options_of(arguments))], arguments)
