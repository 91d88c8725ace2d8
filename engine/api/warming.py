"""Opening the store and starting the runner, before anything heavy has been imported."""

from pathlib import Path

from engine.jobs.launch import wake
from engine.store.database import Store, default_home, demo_home

PRELOAD = ("engine.generators.matched", "engine.generators.cart", "engine.generators.sdv.copula")
"""What the dashboard's ready choice needs, so that its first click waits for no import."""

_stores: dict[Path, Store] = {}


def open_store(*, demo: bool = False) -> Store:
    """Give the store, or a new one if it has been deleted since it was opened."""
    home = demo_home() if demo else default_home()
    if home not in _stores or not _stores[home].is_whole:
        _stores[home] = Store(home)
    return _stores[home]


def warm(*, demo: bool = False, dashboard: bool = False) -> None:
    """Start the runner unless there is one. Cheap to repeat."""
    wake(open_store(demo=demo), PRELOAD * dashboard)
