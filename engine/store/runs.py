"""Adding, changing and deleting runs. A run is a name and its claims on shared work."""

import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import replace

from engine.errors import Refusal
from engine.keys import derive_key
from engine.store import files
from engine.store.database import ItemState, Store, marks
from engine.store.queue import LOCAL
from engine.study.cells import Cell
from engine.study.plan import Plan, work_seconds
from engine.study.spec import Study

CLAIMED = "SELECT item FROM claims WHERE run = ?"
GONE = "This run has been deleted."


def add(
    store: Store, study: Study, plans: Sequence[Plan], place: str = LOCAL, owner: str | None = None
) -> str:
    """Start a run and give its id. Asking again for the very same thing resumes that run."""
    signature = _signature(
        {(number, claimant(w.cell), w.key) for number, plan in enumerate(plans) for w in plan.work},
        study,
        [p.dataset.schema.name for p in plans],
    )
    with store.writing():
        alike = store.query(
            "SELECT id FROM runs WHERE signature = ? AND owner IS ?", signature, owner
        )
        run = alike[0]["id"] if alike else secrets.token_hex(4)
        store.query(
            """INSERT INTO runs (id, name, study, signature, opened, place, owner)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET opened = excluded.opened, place = excluded.place""",
            *(
                run,
                _name(study, plans),
                study.model_dump_json(),
                signature,
                time.time(),
                place,
                owner,
            ),
        )
        turn = _turn(store, run, plans)
        for number, plan in enumerate(plans):
            _claim(store, run, number, plan, turn)
            store.query(
                "INSERT OR REPLACE INTO points VALUES (?, ?, ?, ?, ?)",
                *(run, number, plan.dataset.key),
                *(plan.dataset.schema.model_dump_json(), plan.point.model_dump_json()),
            )
        _resume(store, run)
    return run


def extend(store: Store, run: str, study: Study, plan: Plan, point: int = 0) -> None:
    """Add work to a run: a classifier, a supplied table, an export. `study` replaces its own."""
    with store.writing():
        if not store.query("SELECT 1 FROM runs WHERE id = ?", run):
            raise Refusal(GONE)
        # What the user cancelled stays so, until they resume the run.
        store.query(
            """UPDATE claims SET paused = 1 WHERE run = ?
            AND (SELECT cancelled FROM runs WHERE id = run)
            AND (SELECT state FROM items WHERE key = item) != 'done'""",
            run,
        )
        plan = _without_rivals(store, run, point, plan)
        _claim(store, run, point, plan, _turn(store, run, [plan]))
        store.query(
            f"""DELETE FROM claims WHERE run = ?
            AND (SELECT coalesce(needs, key) FROM items WHERE key = item) NOT IN ({CLAIMED})""",
            *(run, run),
        )
        # So do the new scores of a table that nothing will make until then.
        store.query(
            f"""UPDATE claims SET paused = 1 WHERE run = ? AND EXISTS (
                SELECT 1 FROM items AS i JOIN items AS t ON t.key = i.needs WHERE i.key = item
                AND t.state != 'done' AND t.key NOT IN ({CLAIMED} AND NOT paused))""",
            *(run, run),
        )
        store.query(
            "UPDATE runs SET study = ?, cancelled = 0, place = ? WHERE id = ?",
            *(study.model_dump_json(), LOCAL, run),
        )
        sign(store, run)


def cancel(store: Store, run: str, notice: str | None = None) -> None:
    """Work that another run claims goes on. Whatever is finished stays."""
    with store.writing():
        store.query("UPDATE runs SET cancelled = 1, notice = ? WHERE id = ?", notice, run)


def resume(store: Store, run: str) -> None:
    """Take up, on this machine, whatever was cancelled or failed."""
    with store.writing():
        store.query("UPDATE runs SET place = ? WHERE id = ?", LOCAL, run)
        _resume(store, run)


def rename(store: Store, run: str, name: str) -> None:
    with store.writing():
        store.query("UPDATE runs SET name = ? WHERE id = ?", name, run)


def delete(store: Store, run: str) -> None:
    """Its data, tables and scores leave the disk, except those that another run claims."""
    with store.writing():
        store.query("DELETE FROM runs WHERE id = ?", run)
    _collect(store)


def drop_cells(store: Store, run: str, point: int, cells: Sequence[Cell]) -> None:
    """Delete some of a run's cells, with their tables and scores."""
    with store.writing():
        store.query(
            f"DELETE FROM claims WHERE run = ? AND point = ? AND cell IN ({marks(cells)})",
            *(run, point, *map(claimant, cells)),
        )
        sign(store, run)
    _collect(store)


def claimant(cell: Cell) -> str:
    """Spell a cell as its claims hold it, the same whatever fields a later version adds."""
    return cell.model_dump_json(exclude_defaults=True)


def rows_of_runs(store: Store) -> list[sqlite3.Row]:
    """List each run's id, name, time of opening and owner, the newest first."""
    return store.query("SELECT id, name, opened, owner FROM runs ORDER BY opened DESC")


def is_owner(store: Store, run: str, visitor: str | None) -> bool:
    return bool(store.query("SELECT 1 FROM runs WHERE id = ? AND owner IS ?", run, visitor))


def of_study(store: Store, name: str | None) -> list[str]:
    """The runs whose study has this name, whatever they have been renamed to; newest first."""
    rows = store.query(
        "SELECT id FROM runs WHERE json_extract(study, '$.name') = ? ORDER BY opened DESC", name
    )
    return [row["id"] for row in rows]


def study_of(store: Store, run: str) -> Study:
    rows = store.query("SELECT study FROM runs WHERE id = ?", run)
    if not rows:
        raise Refusal(GONE)
    return store.parsed(Study, rows[0]["study"])


def _signature(claims: set[tuple[int, str, str]], study: Study, names: Sequence[str]) -> str:
    """Equal work is another run if it has another name or sweep: pages know it by those."""
    return derive_key(sorted(claims), study.name, study.sweep and study.sweep.model_dump(), names)


def _name(study: Study, plans: Sequence[Plan]) -> str:
    data = plans[0].dataset.schema.name if len(plans) == 1 else f"{len(plans)} datasets"
    seed = f", seed {study.seed}" if study.seed else ""
    return study.name or f"{data}{seed} · {', '.join(study.generators)}"


def _turn(store: Store, run: str, plans: Sequence[Plan]) -> float:
    """Higher goes first. One user wants what they asked for last.

    Visitors go by when their work would end on an idle machine, so that none waits for ever
    behind later arrivals, and a long run holds up no short one.
    """
    now = time.time()
    return now if is_owner(store, run, None) else -(now + work_seconds(plans))


def _without_rivals(store: Store, run: str, point: int, plan: Plan) -> Plan:
    """A cell keeps the tables that an earlier version made: its export may have been sent."""
    held = store.query("SELECT cell, item FROM claims WHERE run = ? AND point = ?", run, point)
    cells, claims = {cell for cell, _ in held}, set(map(tuple, held))
    work = [
        w
        for w in plan.work
        if (cell := claimant(w.cell)) not in cells or (cell, w.needs or w.key) in claims
    ]
    supplied = {w.key: plan.supplied[w.key] for w in work if w.key in plan.supplied}
    return replace(plan, work=work, supplied=supplied)


def _claim(store: Store, run: str, point: int, plan: Plan, turn: float) -> None:
    files.write_dataset(store, plan.dataset)
    for key, table in plan.supplied.items():
        files.write(store, key, files.to_parquet(table))
    store.connection.executemany(
        """INSERT INTO items (key, dataset, state, batch, needs, asked, rank, slow, method, seconds,
            spec) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (key) DO UPDATE SET asked = max(asked, excluded.asked), error = NULL,
            state = iif(state = 'failed', excluded.state, state) WHERE state != 'done'""",
        [
            (
                *(w.key, plan.dataset.key),
                ItemState.PENDING if w.needs or w.item.cell.is_generated else ItemState.DONE,
                *(w.batch, w.needs, turn, w.rank, w.cost.slow, w.cost.method, w.cost.seconds),
                w.item.model_dump_json(),
            )
            for w in plan.work
        ],
    )
    store.connection.executemany(
        """INSERT INTO claims (run, point, cell, item) VALUES (?, ?, ?, ?)
        ON CONFLICT (run, point, cell, item) DO UPDATE SET paused = 0""",
        [(run, point, claimant(work.cell), work.key) for work in plan.work],
    )


def _resume(store: Store, run: str) -> None:
    store.query("UPDATE runs SET cancelled = 0, notice = NULL WHERE id = ?", run)
    store.query("UPDATE claims SET paused = 0 WHERE run = ? AND paused", run)
    store.query(
        "UPDATE items SET state = 'pending', error = NULL WHERE +state = "
        f"'failed' AND key IN ({CLAIMED})",
        run,
    )


def sign(store: Store, run: str) -> None:
    names = store.query(
        "SELECT json_extract(schema, '$.name') FROM points WHERE run = ? ORDER BY number", run
    )
    claims = store.query("SELECT point, cell, item FROM claims WHERE run = ?", run)
    signature = _signature(
        set(map(tuple, claims)), study_of(store, run), [name for (name,) in names]
    )
    store.query("UPDATE runs SET signature = ? WHERE id = ?", signature, run)


def _collect(store: Store) -> None:
    with store.writing():
        store.query("DELETE FROM items WHERE key NOT IN (SELECT item FROM claims)")
        store.query("DELETE FROM datasets WHERE key NOT IN (SELECT dataset FROM items)")
    # Files go only once the database has let go of them for good.
    with store.writing():
        files.sweep(store)
    # The write-ahead log holds old copies of pages until it is emptied.
    store.query("PRAGMA wal_checkpoint(TRUNCATE)")
