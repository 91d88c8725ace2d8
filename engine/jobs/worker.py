"""What a local worker does with a task: load it, perform it, record its events."""

from functools import cache, partial
from pathlib import Path

from engine.scores.pmse import BOOSTED
from engine.scores.prediction import FOREST
from engine.store.database import Store
from engine.store.recording import load_task, record
from engine.tasks.perform import perform

EVERY_RUN_NEEDS = (*FOREST.imports, *BOOSTED.imports)

_store = cache(Store)


def work(home: Path, keys: list[str]) -> None:
    store = _store(home)
    if task := load_task(store, keys):
        perform(task, partial(record, store, keys))
