"""From an earlier store format, in one transaction: an interrupted migration changes nothing.

Format 1 keyed a dataset by its name and notes too, and kept scores as loose values and arrays.
Format 2 could stop a run only as a whole.
"""

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np

from engine.data.dataset import Schema
from engine.data.outcome import Measure
from engine.protection.request import Changes
from engine.scores.registry import FAMILIES
from engine.store import files, runs
from engine.store.database import FORMAT_VERSION, LIVE_CLAIMS, SCHEMA, ItemState, Store, marks
from engine.study.cells import REAL, Item, Point
from engine.study.making import Making
from engine.study.plan import scores_key, table_keys
from engine.study.spec import Study
from engine.study.sweep import SUFFIXES, Vary

OLD_TABLES = ("claims", "items", "runs", "datasets", "paces")


def migrate(store: Store) -> None:
    _from_format_1(store)
    _from_format_2(store)


def _from_format_2(store: Store) -> None:
    with store.writing():
        if store.query("PRAGMA user_version")[0][0] == 2:
            store.query("ALTER TABLE claims ADD COLUMN paused INTEGER NOT NULL DEFAULT 0")
            for statement in ("DROP VIEW live_claims", LIVE_CLAIMS, "PRAGMA user_version = 3"):
                store.query(statement)


def _from_format_1(store: Store) -> None:
    with store.writing():
        if store.query("PRAGMA user_version")[0][0] != 1:
            return
        old = {name: store.query(f"SELECT * FROM {name} ORDER BY rowid") for name in OLD_TABLES}
        datasets = {row["key"]: _rekeyed(store, row["key"]) for row in old["datasets"]}
        # Without its view, a runner of the earlier release stops before it can write anything.
        drops = ["DROP VIEW wanted", *(f"DROP TABLE {name}" for name in OLD_TABLES)]
        for statement in (*drops, *SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT_VERSION}"):
            store.query(statement)
        schemas = {row["key"]: Schema.model_validate_json(row["schema"]) for row in old["datasets"]}
        for key, _, *sizes in old["datasets"]:
            _insert(store, "datasets", datasets[key], schemas[key].bare().model_dump_json(), *sizes)
        for name in ("runs", "paces"):
            for row in old[name]:
                _insert(store, name, *row)
        keys = _items(store, old["items"], datasets)
        items = {row["key"]: row for row in old["items"]}
        for run, *_ in old["runs"]:
            claimed = [items[item] for of, item in old["claims"] if of == run and item in keys]
            held = list(dict.fromkeys(row["dataset"] for row in claimed))
            points = _points(runs.study_of(store, run), [schemas[key].name for key in held])
            for number, key in enumerate(held):
                described = schemas[key].model_dump_json(), next(points, Point()).model_dump_json()
                _insert(store, "points", run, number, datasets[key], *described)
            for row in claimed:
                cell = runs.claimant(_item(row).cell)
                point = held.index(row["dataset"])
                _insert(store, "claims", run, point, cell, keys[row["key"]], False)
            runs.sign(store, run)
    # The old files go only once the new keys are safely on the disk.
    store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    with store.writing():
        files.sweep(store)


def _rekeyed(store: Store, key: str) -> str:
    """Copy a dataset's files to its new key. A damaged one keeps the old."""
    with suppress(files.Damaged):
        new = replace(files.read_dataset(store, key)).key
        for part in ("train", "test", "patients"):
            _copy(store, f"{key}.{part}", f"{new}.{part}")
        return new
    return key


def _items(store: Store, rows: list[sqlite3.Row], datasets: dict[str, str]) -> dict[str, str]:
    """Give each item's new key. What today's code would compute otherwise keeps its old one."""
    keys: dict[str, str] = {}
    # Tables before their scores and, where two become one, the finished one first.
    for row in sorted(rows, key=lambda row: (bool(row["needs"]), row["state"] != ItemState.DONE)):
        item, dataset, key, batch = _item(row), datasets[row["dataset"]], row["key"], row["batch"]
        item = item.model_copy(update={"cell": item.cell.bare()})
        if item.family and item.cell.generator == REAL and not FAMILIES[item.family].of_real:
            continue
        if item.family and key == scores_key(row["needs"], item):
            key = batch = scores_key(keys[row["needs"]], item)
        elif not item.family and (item.cell.supplied or key == table_keys(row["dataset"], item)[0]):
            key, batch = table_keys(dataset, item)
            with suppress(FileNotFoundError):
                _copy(store, row["key"], key)
        keys[row["key"]] = key
        new = dict(row) | {"key": key, "dataset": dataset, "batch": batch}
        new |= {"needs": keys.get(row["needs"]), "spec": item.model_dump_json()}
        new |= {"state": row["state"].replace(ItemState.RUNNING, ItemState.PENDING)}
        new |= {"result": row["result"] and _result(item, json.loads(row["result"]), row["arrays"])}
        del new["arrays"]
        _insert(store, "items", *new.values())
    return keys


def _item(row: sqlite3.Row) -> Item:
    spec = json.loads(row["spec"])
    spec["cell"]["export"] = spec["cell"].pop("release")
    return Item.model_validate(spec)


def _result(item: Item, old: dict[str, Any], packed: bytes | None) -> str:
    if item.family is None:
        counts = {f.name: old["facts"].pop(f.name) for f in fields(Changes) if item.cell.export}
        return Making(**old, changes=counts or None).model_dump_json()
    arrays, family = dict(np.load(io.BytesIO(packed))) if packed else {}, FAMILIES[item.family]
    values, details = old["values"], old["details"]
    more = {
        "resampled": {name: arrays[name] for name in values if name in arrays},
        "measures": {
            one: {"value": values.get(f"{one}_{family.name}"), "resampled": arrays.get(one)}
            for one in (Measure.F1, Measure.AUC)
        },
        "predicted": arrays.get("probabilities"),
        **{
            kind: {"means": arrays[kind], "errors": arrays[f"{kind}_error"]}
            for kind in arrays.keys() & {"gini", "permutation"}
        },
    }
    everything = arrays | details | details.get("scores", {}) | values | more
    return family.result(**everything, notes=old["notes"]).model_dump_json()


def _points(study: Study, names: list[str]) -> Iterator[Point]:
    """Tell a run's datasets by their order and names, as format 1 did.

    The values that left a source unchanged shared one dataset, which had the source's name.
    """
    sweep = study.sweep
    if sweep is None or sweep.vary is Vary.EPOCHS:
        yield from (Point(source=number) for number in range(len(names)))
        return
    left, suffix = list(names), SUFFIXES[sweep.vary].format
    for number, source in enumerate(study.datasets):
        is_source_seen = False
        for value in sweep.values:
            if not left:
                return
            if source.simulation and sweep.vary.is_count:
                is_source = value == getattr(source.simulation, sweep.vary)
            else:
                is_source = not left[0].endswith(suffix(value))
            if not (is_source and is_source_seen):
                is_source_seen |= is_source
                del left[0]
                yield Point(source=number, value=value, is_source=is_source)


def _copy(store: Store, old: str, new: str) -> None:
    """By a link where the disk has them: it needs no room, and a power cut cannot empty it."""
    path = store.tables / f"{old}.parquet"
    try:
        (store.tables / f"{new}.parquet").hardlink_to(path)
    except FileExistsError:
        pass
    except OSError:
        files.write(store, new, path.read_bytes())


def _insert(store: Store, table: str, *values: object) -> None:
    store.query(f"INSERT OR IGNORE INTO {table} VALUES ({marks(values)})", *values)
