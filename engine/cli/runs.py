"""`synthscope runs`: list the runs."""

from argparse import Namespace

from engine.api.listing import run_records
from engine.cli.printing import print_table
from engine.cli.process import print_json


def run(arguments: Namespace) -> int:
    records = run_records()
    if arguments.json:
        print_json(records)
    elif records:
        rows = (
            (r["id"], r["started"], r["stage"], f"{r['done']:,} of {r['total']:,}", r["name"])
            for r in records
        )
        print_table(("Run", "Started", "Stage", "Tables and scores", "Name"), rows)
    else:
        print("There are no runs.")
    return 0
