"""What the benchmarks share."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from benchmarks.drivers.running import stop_runner
from engine.data.dataset import Schema
from engine.data.numeric import to_matrix
from engine.store.database import Store


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def row(*cells: object) -> None:
    """Of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def numeric(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """All numbers, with the target last."""
    columns = sorted(schema.used, key=lambda column: column.name == schema.target)
    return pd.DataFrame(to_matrix(table, columns), columns=[column.name for column in columns])


@contextmanager
def empty_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store = Store(Path(folder, "home"))
        try:
            yield store
        finally:
            stop_runner(store)
