"""`synthscope cancel`: stop runs."""

from argparse import Namespace

from engine.api.listing import cancel


def run(arguments: Namespace) -> int:
    if stopped := cancel(*arguments.runs):
        print(f"Cancelled {', '.join(stopped)}. Finished results are kept.")
    else:
        print("Nothing was running, so nothing was cancelled.")
    return 0
