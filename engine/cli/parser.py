"""The commands and their arguments."""

import argparse
import csv
from pathlib import Path

LAST_PORT = 65535
DATA = "a file, breast-cancer, body-performance, or a simulation: strong:500, trial:600, visits:300"


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="synthscope",
        description="Find out which synthetic-data generator you can trust with a table, and get "
        "the data. With no command, opens the dashboard.",
    )
    parser.add_argument("--port", type=_port, help="the dashboard's port (default: 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--demo", action="store_true", help="for a class: a store of its own, and no patient data"
    )
    parser.add_argument("--host", metavar="ADDRESS", help="with --demo, serve other machines there")
    parser.add_argument(
        "--clear", action="store_true", help="with --demo, delete all its runs, and exit"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    parser.set_defaults(command="dashboard")

    def command(name: str, summary: str, *shared: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        for argument in shared:
            sub.add_argument(argument, **SHARED[argument])
        return sub

    reading: tuple[str, ...] = (
        "--target",
        "--positive",
        "--time",
        "--patient",
        "--visit",
        "--columns",
    )
    command("data", "write a built-in table", "data", "--out", "--seed")
    command("inspect", "show how a table is read", "data", *reading, "--json")

    reading += ("--exposure", "--adjust", "--known", "--sensitive")
    grid = ("--generators", "--epochs", "--classifiers", "--replicates")
    command(
        "compare",
        "score generators on a table, and say which to use",
        *("data", *reading, *grid, "--set", "--seed", "--report", "--json", "--yes"),
    )

    generate = command(
        "generate",
        "write a synthetic table that is protected and checked, with a note for its recipient",
        *("data", "--out", *reading, "--set", "--seed", "--report", "--json", "--yes"),
    )
    generate.add_argument(
        "--generator", type=str.lower, default="matched", metavar="G", help="(default: matched)"
    )
    generate.add_argument("--epochs", type=_count, metavar="N", help="(default: 300)")
    generate.add_argument(
        "--rows", type=_count, metavar="N", help="(default: as many as the real table has)"
    )
    generate.add_argument(
        "--share",
        action="append",
        default=[],
        metavar="[COL:]LEVEL=SHARE",
        help="a level's share of the rows, such as diabetes:yes=0.4, or yes=0.5 for the target; "
        "levels that you do not name divide the rest in proportion",
    )
    generate.add_argument(
        "--mean",
        action="append",
        default=[],
        metavar="COL=MEAN",
        help="a number's mean, such as age=70; the other columns follow, as they do for --share",
    )
    generate.add_argument(
        "--plain",
        action="store_true",
        help="write commas, points, ISO dates and empty gaps, however the real file is spelled",
    )
    generate.add_argument(
        "--raw",
        action="store_true",
        help="for research on methods: fit on all rows, and write the output unprotected",
    )

    evaluate = command(
        "evaluate",
        "score a synthetic table that was made elsewhere",
        *(*reading, "--classifiers", "--seed", "--report", "--json", "--yes"),
    )
    evaluate.add_argument("real", metavar="REAL", help="the rows that it was made from")
    evaluate.add_argument("synthetic", type=Path, metavar="SYNTHETIC")
    evaluate.add_argument(
        "--test", type=Path, metavar="FILE", help="real rows that its maker never saw"
    )

    study = command("study", "run a grid of datasets and generators", *grid, "--json", "--yes")
    study.add_argument(
        "--datasets", type=_names, metavar="A,B", help="built-in tables to run instead"
    )
    study.add_argument("file", type=Path, metavar="FILE.toml|paper")
    study.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler; the data travels to it"
    )

    command("runs", "list the runs, the newest first", "--json")
    command("cancel", "stop runs, and keep their finished results").add_argument(
        "runs", nargs="+", metavar="RUN|all", help="an id, as `synthscope runs` lists it"
    )
    return parser


def _names(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("expected one or more values, separated by commas")
    return names


def _columns(text: str) -> tuple[str, ...]:
    """As a line of CSV, so that a name with a comma can stand in quotation marks."""
    return tuple(name.strip() for name in next(csv.reader([text]), []) if name.strip())


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= LAST_PORT):
        raise argparse.ArgumentTypeError(f"expected a port from 1 to {LAST_PORT}, not {text!r}")
    return int(text)


SHARED: dict[str, dict] = {
    "data": {"metavar": "DATA", "help": DATA},
    "--out": {
        "type": Path,
        "required": True,
        "metavar": "FILE",
        "help": ".csv, .xlsx, .parquet, .sav, .dta or .xpt",
    },
    "--target": {
        "metavar": "COL",
        "help": "the outcome: classes, a number, or with --time an event",
    },
    "--positive": {"metavar": "CLASS", "help": "the target's class that counts as the event"},
    "--time": {"metavar": "COL", "help": "the follow-up time, until the event or its censoring"},
    "--exposure": {
        "metavar": "COL",
        "help": "the treatment or risk factor whose effect you will report",
    },
    "--adjust": {"type": _columns, "metavar": "A,B", "help": "the columns that you adjust it for"},
    "--patient": {
        "metavar": "COL|none",
        "help": "the column that tells patients apart, or none if each row is another patient "
        "(default: found from the data)",
    },
    "--visit": {
        "metavar": "COL|none",
        "help": "the number or date that orders a patient's rows, or none if they have no order "
        "(default: found from the data)",
    },
    "--known": {
        "type": _columns,
        "metavar": "A,B",
        "help": "columns that an outsider could know of a patient (default: any)",
    },
    "--sensitive": {
        "type": _columns,
        "metavar": "A,B",
        "help": "columns that they must not learn (default: any)",
    },
    "--columns": {"type": Path, "metavar": "FILE", "help": "saved choices about the columns"},
    "--generators": {
        "type": _names,
        "metavar": "A,B",
        "help": "from matched, cart, synthpop, copula, copulagan, ctgan, tvae, tabula, great, "
        "diffusion and independent (default: matched,cart,copula,independent)",
    },
    "--epochs": {
        "type": lambda text: [_count(part) for part in _names(text)],
        "metavar": "N,N",
        "help": "for copulagan, ctgan and tvae (default: 300)",
    },
    "--replicates": {"type": _count, "metavar": "N", "help": "(default: 10)"},
    "--classifiers": {"type": _names, "metavar": "A,B", "help": "from forest, xgboost and gate"},
    "--set": {
        "action": "append",
        "default": [],
        "metavar": "G.NAME=VALUE",
        "help": "a generator's setting, such as tabula.size=distilgpt2",
    },
    "--seed": {"type": int, "default": 0, "metavar": "S", "help": "(default: 0)"},
    "--report": {"type": Path, "metavar": "FILE.html", "help": "also write a report"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--yes": {"action": "store_true", "help": "do not ask before work of over ten minutes"},
}
