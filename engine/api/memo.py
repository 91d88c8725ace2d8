"""What has been read or worked out already, kept in memory."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import pandas as pd

from engine.data.dataset import Dataset
from engine.store import files
from engine.store.database import Store
from engine.store.recording import load_table
from engine.study.cells import Cell

T = TypeVar("T")
MOST_REMEMBERED = 200


@dataclass(eq=False)
class Memo:
    """Whatever is derived from one unchanging thing, worked out once."""

    _found: dict[Hashable, Any] = field(default_factory=dict, kw_only=True, repr=False)

    def once(self, function: Callable[..., T], *arguments: Hashable, **options: Hashable) -> T:
        # A page's script makes its lambdas anew each time, and all have one name.
        code = getattr(function, "__code__", function)
        key = (function.__module__, code, arguments, tuple(options.items()))
        if key not in self._found:
            if len(self._found) > MOST_REMEMBERED:
                self._found.clear()
            self._found[key] = function(*arguments, **options)
        return self._found[key]


@lru_cache(maxsize=4)
def stored_dataset(store: Store, key: str) -> Dataset:
    return files.read_dataset(store, key)


@lru_cache(maxsize=12)
def stored_table(store: Store, dataset: str, key: str, cell: str) -> pd.DataFrame:
    return load_table(store, stored_dataset(store, dataset), key, Cell.model_validate_json(cell))


def forget_tables() -> None:
    """Let deleted data leave memory as it left the disk."""
    stored_dataset.cache_clear()
    stored_table.cache_clear()
