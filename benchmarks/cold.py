"""One command on an empty store with no runner, against a plain script in a new process.

Both score ten tables of the copula, and both sides' imports count.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.drivers.running import command
from benchmarks.measuring import empty_store, header, numeric, row, seconds
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset

TABLE = "alternating:10000"
RUNS = 3


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = _script_seconds(Path(folder))
        with patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
            first, *later = (_command_seconds() for _ in range(1 + RUNS))
    header("Table", "Script", "`compare`", "The first after installing, which compiles")
    times = (f"{ours:.1f} s, {script / ours:.1f}×" for ours in (median(later), first))
    row(f"`{TABLE}`", f"{script:.1f} s", *times)


def _script_seconds(folder: Path) -> float:
    dataset = load_dataset(TABLE, Choices(), 0)
    paths = folder / "train.parquet", folder / "test.parquet"
    for table, path in zip((dataset.train, dataset.test), paths, strict=True):
        numeric(table, dataset.schema).to_parquet(path)
    script = [sys.executable, "-m", "benchmarks.peers.scripts", *map(str, paths)]
    return seconds(lambda: subprocess.run(script, check=True, capture_output=True))


def _command_seconds() -> float:
    with empty_store() as store:
        return seconds(lambda: command(store, "compare", TABLE, "--generators", "copula"))
