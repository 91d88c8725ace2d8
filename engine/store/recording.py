"""The two ends of a task: its inputs out of the store, and its events into it."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from engine.data.dataset import Dataset
from engine.store import checkpoints, files, queue
from engine.store.database import Store, marks
from engine.study.cells import REAL, Cell, Item
from engine.study.making import TrainingLog
from engine.tasks.events import Checkpointed, Delivered, Event, Failed, Finished, Scored, Task

MEMORY = 0.8
"""The weight that earlier timings of a method keep when a new one arrives."""

MOST_KEPT_TABLES, MOST_KEPT_BYTES = 32, 1_000_000

_dataset = lru_cache(maxsize=2)(files.read_dataset)
_kept: dict[files.State, pd.DataFrame] = {}


class Requeued(files.Damaged):
    """A generated table was found damaged, and waits to be made again."""


def load_task(store: Store, keys: Sequence[str]) -> Task | None:
    """None if there is nothing to do: the items were deleted, failed or put back."""
    rows = store.query(
        f"SELECT key, dataset, needs, spec FROM items WHERE key IN ({marks(keys)})", *keys
    )
    if not rows:
        return None
    items = {row["key"]: store.parsed(Item, row["spec"]) for row in rows}
    needs, cell = rows[0]["needs"], items[rows[0]["key"]].cell
    try:
        dataset = _dataset(store, rows[0]["dataset"])
        if needs:
            return Task(dataset, items, _table_to_score(store, dataset, needs, cell))
        return Task(dataset, items, None, checkpoints.read(store, keys[0]), checkpoints.interval())
    except Requeued:
        queue.put_back(store, keys)
    except files.Damaged as damage:
        queue.fail(store, keys, str(damage))
    return None


def _table_to_score(store: Store, dataset: Dataset, key: str, cell: Cell) -> pd.DataFrame:
    """Each family asks for every table in turn, so small ones are kept while their files stand."""
    state = files.state(store, key)
    if state is None or state.size > MOST_KEPT_BYTES:
        return load_table(store, dataset, key, cell)
    if state not in _kept:
        _kept[state] = load_table(store, dataset, key, cell)
        if len(_kept) > MOST_KEPT_TABLES:
            del _kept[next(iter(_kept))]
    return _kept[state]


def load_table(store: Store, dataset: Dataset, key: str, cell: Cell) -> pd.DataFrame:
    """A finished table. A generated one that is found damaged is queued again."""
    if cell.generator == REAL:
        return dataset.train
    try:
        return files.read(store, key, dataset.schema.used)
    except files.Damaged as damage:
        if not cell.is_generated:
            raise
        with store.writing():
            store.query("UPDATE items SET state = 'pending' WHERE key = ? AND state = 'done'", key)
            store.query(
                "UPDATE runs SET notice = ? WHERE id IN (SELECT run FROM claims WHERE item = ?)",
                *("A stored table was found damaged, and was queued to be made again.", key),
            )
        raise Requeued("A stored table was damaged, and is being made again.") from damage


def record(store: Store, keys: Sequence[str], event: Event) -> None:
    """Keep one event of the task that has these items. One for a deleted item is dropped."""
    match event:
        case TrainingLog():
            log = checkpoints.as_kept(store, keys[0], event)
            with store.writing():
                store.query(
                    f"UPDATE items SET log = ? WHERE +state = 'running' AND key IN ({marks(keys)})",
                    *(log.model_dump_json(), *keys),
                )
        case Checkpointed():
            checkpoints.write(store, keys[0], event)
        case Delivered(key, table, making):
            parquet = files.to_parquet(table)
            with store.writing():
                if _finish(store, key, making.model_dump_json()):
                    files.write(store, key, parquet)
                    checkpoints.discard(store, key)
        case Scored(key, scores):
            result = scores.model_dump_json()
            with store.writing():
                _finish(store, key, result)
        case Finished(seconds):
            with store.writing():
                store.query(
                    f"""INSERT INTO paces SELECT method, max(seconds), ? FROM items
                    WHERE key IN ({marks(keys)}) AND seconds > 0 GROUP BY method
                    ON CONFLICT (method) DO UPDATE
                    SET predicted = {MEMORY} * predicted + excluded.predicted,
                        measured = {MEMORY} * measured + excluded.measured""",
                    *(seconds, *keys),
                )
        case Failed(reason):
            queue.fail(store, keys, reason)


def _finish(store: Store, key: str, result: str) -> bool:
    changed = store.connection.execute(
        """UPDATE items SET state = 'done', error = NULL, result = ?
        WHERE key = ? AND state != 'done'""",
        (result, key),
    )
    return bool(changed.rowcount)
