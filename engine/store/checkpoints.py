"""The last checkpoint of each unfinished training, named by its batch. It goes with its items."""

import io
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from engine.store import files
from engine.store.database import Store
from engine.study.cells import Item
from engine.study.making import TrainingLog
from engine.study.plan import table_keys
from engine.tasks.events import Checkpointed

SECONDS = 120
LABELS = ("log", "fit")
"""The arrays that are no part of the state."""


def interval() -> float:
    return float(os.environ.get("SYNTHSCOPE_CHECKPOINT_SECONDS", SECONDS))


def write(store: Store, key: str, checkpoint: Checkpointed) -> None:
    """Keep it for this item's training, unless that has been deleted or the disk has no room."""
    packed, log, fit = io.BytesIO(), checkpoint.log.model_dump_json(), _fit(store, key)
    np.savez(packed, allow_pickle=False, log=log, fit=fit, **checkpoint.state)
    with store.writing():
        if (path := _path(store, key)) and files.has_room(store, packed.tell()):
            files.write(store, path.stem, packed.getvalue(), path.suffix)


def read(store: Store, key: str, *, with_state: bool = True) -> Checkpointed | None:
    """Give None too for one that is damaged, or another version's: its training starts again."""
    if not (path := _path(store, key)):
        return None
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if arrays["fit"].item() != _fit(store, key):
                return None
            state = {name: arrays[name] for name in arrays if with_state and name not in LABELS}
            return Checkpointed(TrainingLog.model_validate_json(arrays["log"].item()), state)
    except (OSError, EOFError, ValueError, KeyError, BadZipFile):
        return None


def as_kept(store: Store, key: str, log: TrainingLog) -> TrainingLog:
    """Count as kept only what is on the disk, which may have had no room for all handed over."""
    saved = read(store, key, with_state=False) if log.kept_seconds else None
    seconds = min(log.kept_seconds, saved.log.seconds) if saved else 0
    return log.model_copy(update={"kept_seconds": seconds})


def discard(store: Store, key: str) -> None:
    """Delete that of this item's training, and any half-written one, once no item waits for it."""
    waiting = """SELECT 1 FROM items WHERE +state != 'done'
        AND batch = (SELECT batch FROM items WHERE key = ?) LIMIT 1"""
    if (path := _path(store, key)) and not store.query(waiting, key):
        path.unlink(missing_ok=True)
        path.with_suffix(".partial").unlink(missing_ok=True)


def _fit(store: Store, key: str) -> str:
    """Name the fit with this code's versions. Its batch has those of the code that planned it."""
    rows = store.query("SELECT dataset, spec FROM items WHERE key = ?", key)
    return table_keys(rows[0]["dataset"], store.parsed(Item, rows[0]["spec"]))[1] if rows else ""


def _path(store: Store, key: str) -> Path | None:
    rows = store.query("SELECT batch FROM items WHERE key = ?", key)
    return store.tables / f"{rows[0]['batch']}.npz" if rows else None
