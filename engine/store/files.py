"""Datasets and tables as Parquet files. Whoever writes or sweeps holds `Store.writing`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.errors import Refusal
from engine.store.database import DISK_FULL, LEAST_FREE_BYTES, Store, private

OUR_FILE = re.compile(r"([0-9a-f]{32})(\.\w+)?\.(parquet|npz|partial)")


class Damaged(Refusal):
    """A stored file is missing, or is not what was written."""


class State(NamedTuple):
    path: Path
    size: int
    written: int


def to_parquet(table: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    arrow = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    categories = [field.name for field in arrow.schema if pa.types.is_dictionary(field.type)]
    pq.write_table(arrow, sink, write_page_checksum=True, use_dictionary=categories)
    return sink.getvalue().to_pybytes()


def has_room(store: Store, size: int) -> bool:
    """Stop short of a full disk, which leaves the database the room to record why."""
    return store.free_bytes() >= size + 2 * LEAST_FREE_BYTES


def write(store: Store, name: str, content: bytes, suffix: str = ".parquet") -> None:
    """By atomic rename, so that no reader meets half a file."""
    if not has_room(store, len(content)):
        raise Refusal(DISK_FULL)
    partial = store.tables / f"{name}.partial"
    with open(partial, "wb", opener=private) as file:
        file.write(content)
    partial.replace(store.tables / f"{name}{suffix}")


def state(store: Store, name: str) -> State | None:
    """Give what changes whenever a table's file does; None if there is no such file."""
    path = store.tables / f"{name}.parquet"
    try:
        found = path.stat()
    except OSError:
        return None
    return State(path, found.st_size, found.st_mtime_ns)


def read(store: Store, name: str, columns: Sequence[Column]) -> pd.DataFrame:
    try:
        path = store.tables / f"{name}.parquet"
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read(use_threads=False).to_pandas(use_threads=False)
        for column in columns:
            if column.is_category:
                values = table[column.name].astype("category")
                table[column.name] = values.cat.set_categories(list(column.levels))
            elif column.kind is Kind.DATE:
                table[column.name] = table[column.name].astype("datetime64[s]")
    except (OSError, pa.ArrowException, ValueError, KeyError) as error:
        raise Damaged(
            "A table in the store is damaged. Choose the same data and run it again: "
            "finished results are kept."
        ) from error
    return table


def write_dataset(store: Store, dataset: Dataset) -> None:
    """Does nothing if it is already there, whole."""
    try:
        read_dataset(store, dataset.key)
    except Damaged:
        is_linked = dataset.patients is not None or dataset.test_patients is not None
        owners = np.r_[dataset.train_owners, dataset.test_owners] if is_linked else []
        patients = pd.DataFrame({"patient": owners})
        for part, table in (
            ("train", dataset.train),
            ("test", dataset.test),
            ("patients", patients),
        ):
            write(store, f"{dataset.key}.{part}", to_parquet(table))
        bare = dataset.schema.bare()
        store.query(
            "INSERT OR IGNORE INTO datasets VALUES (?, ?, ?, ?)",
            *(dataset.key, bare.model_dump_json(), len(dataset.train), len(dataset.test)),
        )


def read_dataset(store: Store, key: str) -> Dataset:
    """Read a dataset with its bare schema."""
    rows = store.query("SELECT schema FROM datasets WHERE key = ?", key)
    if not rows:
        raise Damaged("This run's data has been deleted.")
    schema = store.parsed(Schema, rows[0]["schema"])
    train, test = (read(store, f"{key}.{part}", schema.used) for part in ("train", "test"))
    patients = read(store, f"{key}.patients", ())["patient"].to_numpy(int)
    owners = (part if len(part) else None for part in np.split(patients, [len(train)]))
    dataset = Dataset(schema, train, test, *owners)
    # It keeps the key that it was stored under, whatever a later version would derive.
    vars(dataset)["key"] = key
    return dataset


def sweep(store: Store) -> None:
    """Delete the files that nothing in the database names."""
    named = """SELECT key FROM items UNION SELECT key FROM datasets
        UNION SELECT batch FROM items WHERE state != 'done'"""
    kept = {row[0] for row in store.query(named)}
    for path in store.tables.iterdir():
        ours = OUR_FILE.fullmatch(path.name)
        if ours and (ours[1] not in kept or ours[3] == "partial"):
            path.unlink()
