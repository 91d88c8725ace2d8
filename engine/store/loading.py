"""A run's results, out of the store."""

import json

from engine.data.dataset import Schema
from engine.errors import Refusal
from engine.store.database import State, Store
from engine.store.runs import GONE, study_of
from engine.study.cells import Item
from engine.study.results import CellResult, Replicate, Results
from engine.tasks.events import Making, Scores, TrainingLog


def datasets_of(store: Store, run: str) -> dict[str, str]:
    """The run's datasets in order: their names, by key."""
    rows = store.query(
        """SELECT dataset, json_extract(schema, '$.name') FROM claims JOIN items ON items.key = item
        JOIN datasets ON datasets.key = dataset WHERE run = ? AND method = 'real'
        ORDER BY claims.rowid""",
        run,
    )
    return dict(map(tuple, rows))


def load_run(store: Store, run: str) -> list[Results]:
    return [load_results(store, run, dataset) for dataset in datasets_of(store, run)]


def load_results(store: Store, run: str, dataset: str) -> Results:
    """All that is known so far of one run on one dataset."""
    study, names = study_of(store, run), list(datasets_of(store, run))
    found = store.query("SELECT * FROM datasets WHERE key = ?", dataset)
    rows = store.query(
        """SELECT key, needs, state, method, spec, error, log, result, arrays FROM claims
        JOIN items ON key = item WHERE run = ? AND +dataset = ? ORDER BY claims.rowid""",
        *(run, dataset),
    )
    if not (found and rows and dataset in names):
        raise Refusal(GONE)
    cells: dict[str, CellResult] = {}
    tables: dict[str, tuple[CellResult, Replicate]] = {}
    for key, needs, state, method, spec, error, log, result, arrays in rows:
        if needs is None:
            item = Item.model_validate_json(spec)
            cell = cells.setdefault(item.cell.model_dump_json(), CellResult(item.cell))
            making = Making.model_validate_json(result or "{}")
            tables[key] = cell, Replicate(key, item.replicate, making)
            cell.tables[key] = item.replicate
            if state == State.DONE:
                cell.replicates.append(tables[key][1])
            if log and not cell.log:
                cell.log = TrainingLog.model_validate_json(log)
        else:
            cell, replicate = tables[needs]
            if state == State.DONE:
                fields = json.loads(result)
                fields["notes"] = tuple(fields["notes"])
                replicate.scores[method] = Scores(**fields, packed=arrays)
        if state in (State.PENDING, State.RUNNING):
            cell.awaited.add(method)
        if error:
            cell.errors.setdefault(method, error)
    real, *others = cells.values()
    schema = Schema.model_validate_json(found[0]["schema"])
    sizes = found[0]["train_rows"], found[0]["test_rows"]
    return Results(study, dataset, schema, *sizes, real, others, names.index(dataset))


def failures(store: Store, run: str) -> list[tuple[str, str]]:
    """Each generator or family of scores that failed, with the reason."""
    rows = store.query(
        """SELECT DISTINCT method, error FROM claims JOIN items ON key = item
        WHERE run = ? AND error IS NOT NULL""",
        run,
    )
    return [(row["method"], row["error"]) for row in rows]
