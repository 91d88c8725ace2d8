"""The store as a queue of work. A place is who does it: a local runner, or one cluster run."""

from collections.abc import Sequence

from engine.installation import stamp
from engine.store.database import Store, marks

LOCAL = f"runner-{stamp()}"
"""Each installation has a runner of its own: other code would store its results under our keys."""

IS_WANTED = "EXISTS (SELECT 1 FROM live_claims AS live WHERE item = items.key AND live.place = ?)"
NEXT = f"""
    SELECT batch FROM items WHERE state = 'pending' AND slow = ? AND {IS_WANTED}
    AND (needs IS NULL OR (SELECT state FROM items AS t WHERE t.key = items.needs) = 'done')
    ORDER BY asked DESC, rank LIMIT 1"""


def take(store: Store, place: str, *, slow: bool) -> list[str]:
    """Mark the next task's items as running and give their keys. `asked` is their run's turn."""
    if not store.query(NEXT, slow, place):
        return []
    with store.writing():
        rows = store.query(
            f"SELECT key FROM items WHERE batch = ({NEXT}) AND +state = 'pending' AND {IS_WANTED}",
            *(slow, place, place),
        )
        keys = [row["key"] for row in rows]
        store.query(
            f"""UPDATE items SET state = 'running', place = ?, log = NULL
            WHERE key IN ({marks(keys)})""",
            *(place, *keys),
        )
    return keys


def is_abandoned(store: Store, keys: Sequence[str]) -> bool:
    """Whether a task has items left to make, and no run wants any of them."""
    rows = store.query(
        f"""SELECT state, EXISTS (SELECT 1 FROM live_claims AS live WHERE item = key) AS wanted
        FROM items WHERE key IN ({marks(keys)})""",
        *keys,
    )
    left = [row["wanted"] for row in rows if row["state"] == "running"]
    return not any(left) and (bool(left) or len(rows) < len(keys))


def put_back(store: Store, keys: Sequence[str]) -> None:
    """Whatever of a stopped task is unfinished waits for another turn."""
    _put_back(store, f"key IN ({marks(keys)})", *keys)


def recover(store: Store, place: str) -> None:
    """Put back all that a place was doing when it died."""
    _put_back(store, "place = ?", place)


def fail(store: Store, keys: Sequence[str], reason: str) -> None:
    """Whatever of a task is unfinished fails, and so do the scores that were waiting for it."""
    unfinished = f"SELECT key FROM items WHERE +state = 'running' AND key IN ({marks(keys)})"
    with store.writing():
        store.query(
            f"""UPDATE items SET state = 'failed'
            WHERE needs IN ({unfinished}) AND +state = 'pending'""",
            *keys,
        )
        store.query(
            f"UPDATE items SET state = 'failed', error = ? WHERE key IN ({unfinished})",
            *(reason, *keys),
        )


def take_over(store: Store, place: str) -> None:
    """Make an earlier installation's runs ours."""
    with store.writing():
        store.query("UPDATE runs SET place = ? WHERE place = ?", LOCAL, place)


def cancel_place(store: Store, place: str, notice: str) -> None:
    """Nobody will do that place's work any more: stop its unfinished runs, and say why."""
    with store.writing():
        store.query(
            """UPDATE runs SET cancelled = 1, notice = iif(EXISTS (
                SELECT 1 FROM claims JOIN items ON key = item
                WHERE run = id AND +state IN ('pending', 'running')), ?, notice) WHERE place = ?""",
            *(notice, place),
        )


def _put_back(store: Store, which: str, *values: object) -> None:
    with store.writing():
        store.query(
            f"UPDATE items SET state = 'pending', log = NULL WHERE state = 'running' AND {which}",
            *values,
        )
