"""The last checkpoint of each unfinished training, named by its batch. It goes with its items."""

import io
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from engine.store import files
from engine.store.database import Store
from engine.study.making import TrainingLog
from engine.tasks.events import Checkpointed

SECONDS = 120


def interval() -> float:
    return float(os.environ.get("SYNTHSCOPE_CHECKPOINT_SECONDS", SECONDS))


def write(store: Store, key: str, checkpoint: Checkpointed) -> None:
    """Keep it for this item's training, unless that has been deleted or the disk has no room."""
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, log=checkpoint.log.model_dump_json(), **checkpoint.state)
    with store.writing():
        if (path := _path(store, key)) and files.has_room(store, packed.tell()):
            files.write(store, path.stem, packed.getvalue(), path.suffix)


def read(store: Store, key: str) -> Checkpointed | None:
    """Give None too for one that fails its checksums: its training starts again."""
    if not (path := _path(store, key)):
        return None
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            state = dict(arrays)
        return Checkpointed(TrainingLog.model_validate_json(state.pop("log").item()), state)
    except (OSError, EOFError, ValueError, KeyError, BadZipFile):
        return None


def discard(store: Store, key: str) -> None:
    """Delete that of this item's training, once no item waits for it."""
    waiting = """SELECT 1 FROM items WHERE +state != 'done'
        AND batch = (SELECT batch FROM items WHERE key = ?) LIMIT 1"""
    if (path := _path(store, key)) and path.exists() and not store.query(waiting, key):
        path.unlink()


def _path(store: Store, key: str) -> Path | None:
    rows = store.query("SELECT batch FROM items WHERE key = ?", key)
    return store.tables / f"{rows[0]['batch']}.npz" if rows else None
