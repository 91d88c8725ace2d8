"""`synthscope study`: run a study file or the paper's grid, here or on a cluster."""

from argparse import Namespace

from engine.api.functions import run_study
from engine.cli.arguments import options_of
from engine.cli.printing import print_results


def run(arguments: Namespace) -> int:
    return print_results(run_study(**options_of(arguments)), arguments)
