"""Opening the store and starting the runner, before anything heavy has been imported."""

from functools import cache

from engine.jobs.launch import wake
from engine.store.database import Store, default_home, demo_home

PRELOAD = ("engine.generators.matched", "engine.generators.cart", "engine.generators.sdv.copula")
"""What the dashboard's ready choice needs, so that its first click waits for no import."""

_store_at = cache(Store)


def open_store(*, demo: bool = False) -> Store:
    return _store_at(demo_home() if demo else default_home())


def warm(*, demo: bool = False, dashboard: bool = False) -> None:
    """Start the runner unless there is one. Cheap to repeat."""
    wake(open_store(demo=demo), PRELOAD * dashboard)
