"""A run's results, out of the store."""

from collections import Counter

from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.scores.registry import FAMILIES
from engine.store.database import ItemState, Store
from engine.store.runs import CLAIMED, GONE, study_of
from engine.study.cells import Cell, Point
from engine.study.making import Making, TrainingLog
from engine.study.results import CellResult, Replicate, Results


def points_of(store: Store, run: str) -> list[tuple[Point, str]]:
    """List the run's datasets in order, each with its name."""
    rows = store.query(
        "SELECT spec, json_extract(schema, '$.name') FROM points WHERE run = ? ORDER BY number", run
    )
    return [(store.parsed(Point, spec), name) for spec, name in rows]


def load_run(store: Store, run: str) -> list[Results]:
    return [load_results(store, run, point) for point in range(len(points_of(store, run)))]


def load_results(store: Store, run: str, point: int) -> Results:
    """Load all that is known so far of one run on one of its datasets."""
    found = store.query(
        """SELECT dataset, points.schema, spec, train_rows, test_rows FROM points
        JOIN datasets ON key = dataset WHERE run = ? AND number = ?""",
        *(run, point),
    )
    if not (found and (cells := _cells(store, run, point))):
        raise Refusal(GONE)
    dataset, schema, spec, train, test = found[0]
    described, place = store.parsed(Schema, schema), store.parsed(Point, spec)
    return Results(
        study_of(store, run), dataset, described, train, test, cells[0], cells[1:], place
    )


def failures(store: Store, run: str) -> list[tuple[str, str]]:
    """List each generator or family of scores that failed, with the reason."""
    rows = store.query(
        f"SELECT DISTINCT method, error FROM items WHERE key IN ({CLAIMED}) AND error NOT NULL", run
    )
    return [(row["method"], row["error"]) for row in rows]


def _cells(store: Store, run: str, point: int) -> list[CellResult]:
    rows = store.query(
        """SELECT cell, key, needs, state, method, json_extract(spec, '$.replicate'), error, log,
        result FROM claims JOIN items ON key = item WHERE run = ? AND point = ?
        ORDER BY claims.rowid""",
        *(run, point),
    )
    cells: dict[str, CellResult] = {}
    tables: dict[tuple[str, str], Replicate] = {}
    for spec, key, needs, state, method, number, error, log, result in rows:
        if spec not in cells:
            cells[spec] = CellResult(store.parsed(Cell, spec))
        cell = cells[spec]
        if needs is None:
            tables[spec, key] = Replicate(key, number, store.parsed(Making, result or "{}"))
            cell.tables[key] = number
            if state == ItemState.DONE:
                cell.replicates.append(tables[spec, key])
            if log and not cell.log:
                cell.log = store.parsed(TrainingLog, log)
        elif (spec, needs) not in tables:
            raise Refusal(store.damage_message)
        elif state == ItemState.DONE and method in FAMILIES:
            family = FAMILIES[method]
            tables[spec, needs].scores[family] = store.parsed(family.result, result)
        if state in (ItemState.PENDING, ItemState.RUNNING):
            cell.awaited.add(method)
        if error:
            cell.errors.setdefault(method, error)
    seen: Counter[str] = Counter()
    for cell in (one for one in cells.values() if not one.cell.export):
        cell.namesakes = seen[cell.cell.label]
        seen[cell.cell.label] += 1
    return list(cells.values())
