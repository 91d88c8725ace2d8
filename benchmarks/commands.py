"""Every command, then the first visit to every page, on a file of each size.

They run `independent` once, since `scaling` times the generators, and the workers are warm.
"""

from functools import partial
from itertools import product

from benchmarks.browsing import dashboard
from benchmarks.drivers.browser import finished
from benchmarks.drivers.running import command, finish, start
from benchmarks.measuring import empty_store, header, row, seconds
from benchmarks.pages import DRAWN, time_visit
from benchmarks.scaling import COLUMNS, ROWS, registry
from engine.data.writers import Format, table_bytes
from engine.store import runs


def run() -> None:
    sizes = [(rows, columns) for columns, rows in product(COLUMNS, ROWS)]
    times = [_time(*size) for size in sizes]
    header("Seconds", *(f"{rows:,} × {columns}" for rows, columns in sizes))
    for step in times[0]:
        row(step, *(f"{one[step]:.1f}" for one in times))


def _time(rows: int, columns: int) -> dict[str, float]:
    with empty_store() as store, dashboard(store) as (page, url):
        finish(store, start(store))
        real, made = store.home.parent / "real.csv", store.home.parent / "made.csv"
        dataset = registry(rows, columns)
        real.write_bytes(table_bytes(dataset.train, dataset.schema, Format.CSV))
        reading = ("--target", "y", "--yes")
        commands = {
            "inspect": (real,),
            "generate": (real, *reading, "--generator", "independent", "--out", made),
            "evaluate": (real, made, *reading),
            "compare": (real, *reading, "--generators", "independent", "--replicates", 1),
        }
        times = {}
        for name, arguments in commands.items():
            times[f"`{name}`"] = seconds(partial(command, store, name, *arguments, timeout=3600))
            if name == "generate":
                # Or `compare` would find the real rows scored already.
                runs.delete(store, runs.rows_of_runs(store)[0]["id"])
        page.goto(f"{url}/?run={runs.rows_of_runs(store)[0]['id']}")
        finished(page)
        return times | {title: time_visit(page, title) for title in DRAWN}
