"""Run Synthscope and its peers side by side on this machine, and print the ratios."""

import argparse
import pkgutil

from engine.cores import workers
from engine.tasks.machine import machine

BENCHMARKS = {
    "generators": "cart and matched against synthpop",
    "networks": "the three SDV networks against a plain SDV script",
    "trainings": "great against plain be-great, and diffusion against CTGAN",
    "visits": "whole patients against SDV's PAR, and up to 1,000,000 visits",
    "dashboard": "a click in the dashboard against a plain script",
    "cold": "a command from cold against that script without R",
    "learning": "the paper's study, a slider, and a sweep against a plain script",
    "pages": "repeats, page changes and selections, as tables and stores grow",
    "scaling": "every step at 500, 10,000 and 100,000 rows, and 10 and 100 columns",
    "commands": "every command and page at those sizes",
    "estimates": "estimates of time against the time taken, on random shapes",
    "features": "analyses, cohorts, visits, tracing and each format, from Python",
}


def main() -> None:
    listed = "\n".join(f"  {name:11} {summary}" for name, summary in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=f"{__doc__}\n\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="(default: all of them)")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    print(f"{workers()} cores;", ", ".join(f"{name} {value}" for name, value in machine().items()))
    for name in names:
        print(f"\n## {BENCHMARKS[name]}\n", flush=True)
        pkgutil.resolve_name(f"benchmarks.{name}:run")()


main()
