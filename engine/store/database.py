"""The store's folder and its SQLite database. Light to import: the runner needs nothing else."""

import os
import pkgutil
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

import platformdirs
from filelock import FileLock

from engine.errors import Refusal

FORMAT_VERSION = 2
LEAST_FREE_BYTES = 1_000_000
DISK_FULL = "The disk that holds Synthscope's results is full. Free some space and try again."

SCHEMA = """
CREATE TABLE datasets (
    key TEXT PRIMARY KEY, schema TEXT NOT NULL, train_rows INTEGER NOT NULL,
    test_rows INTEGER NOT NULL);
CREATE TABLE runs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, study TEXT NOT NULL, signature TEXT NOT NULL,
    opened REAL NOT NULL, place TEXT NOT NULL, cancelled INTEGER NOT NULL DEFAULT 0, notice TEXT,
    owner TEXT);
CREATE TABLE items (
    key TEXT PRIMARY KEY, dataset TEXT NOT NULL REFERENCES datasets, state TEXT NOT NULL,
    batch TEXT NOT NULL, needs TEXT, asked REAL NOT NULL, rank REAL NOT NULL, slow INTEGER NOT NULL,
    method TEXT NOT NULL, seconds REAL NOT NULL, place TEXT, spec TEXT NOT NULL, error TEXT,
    log TEXT, result TEXT);
CREATE TABLE points (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL,
    dataset TEXT NOT NULL REFERENCES datasets, schema TEXT NOT NULL, spec TEXT NOT NULL,
    PRIMARY KEY (run, number));
CREATE TABLE claims (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, point INTEGER NOT NULL,
    cell TEXT NOT NULL, item TEXT NOT NULL REFERENCES items, UNIQUE (run, point, cell, item));
CREATE TABLE paces (method TEXT PRIMARY KEY, predicted REAL NOT NULL, measured REAL NOT NULL);
CREATE INDEX runs_by_signature ON runs (signature);
CREATE INDEX items_in_turn ON items (state, slow, asked DESC, rank);
CREATE INDEX items_by_batch ON items (batch);
CREATE INDEX items_by_need ON items (needs);
CREATE INDEX items_by_dataset ON items (dataset);
CREATE INDEX claims_by_item ON claims (item);
CREATE VIEW live_claims AS
    SELECT item, place FROM claims JOIN runs ON id = run WHERE NOT cancelled
"""


class ItemState(StrEnum):
    """Of an item. A done one changes only if its file is found damaged; a failed one, on retry."""

    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


def default_home() -> Path:
    home = os.environ.get("SYNTHSCOPE_HOME") or platformdirs.user_data_dir("synthscope")
    return Path(home).expanduser()


def demo_home() -> Path:
    """Beside the user's own store, not in it."""
    home = default_home().resolve()
    return home.with_name(f"{home.name}-demo")


class Store:
    """One user's runs, tables and scores. Any number of threads and processes may share it."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = (home or default_home()).resolve()
        self.path = self.home / "synthscope.db"
        self.tables = self.home / "tables"
        self.locks = self.home / "locks"
        self.scratch = self.home / "scratch"
        self._local = threading.local()
        try:
            self._prepare()
        except (OSError, sqlite3.DatabaseError) as error:
            raise Refusal(
                f"The store in {self.home} cannot be opened ({error}). "
                "Set SYNTHSCOPE_HOME to use another folder."
            ) from error

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            connection.row_factory = sqlite3.Row
            # secure_delete overwrites what is deleted, so that free pages hold nothing.
            for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
                connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
        return self._local.connection

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction. Files are written only inside one, so it locks the whole store."""
        try:
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield self.connection
        except (OSError, sqlite3.OperationalError) as error:
            if self.free_bytes() < LEAST_FREE_BYTES:
                raise Refusal(DISK_FULL) from error
            raise

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.home).free

    def _prepare(self) -> None:
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        # A folder that holds other things of the user's keeps its permissions.
        if not any(self.home.iterdir()):
            self.home.chmod(0o700)
        if not self.path.exists():
            self.path.touch(0o600)
        version = self._version()
        if version > FORMAT_VERSION:
            raise Refusal(
                f"The store in {self.home} has format {version}, and this Synthscope reads up to "
                f"{FORMAT_VERSION}. It was left untouched. Upgrade Synthscope, or set "
                "SYNTHSCOPE_HOME to another folder."
            )
        for folder in (self.tables, self.locks, self.scratch):
            folder.mkdir(0o700, exist_ok=True)
        if version == 0:
            self._create()
        if self._version() < FORMAT_VERSION:
            # By name, so that an up-to-date store needs neither pandas nor the rest.
            pkgutil.resolve_name("engine.store.migration:migrate")(self)

    def _create(self) -> None:
        with FileLock(self.locks / "create"):
            if self._version() == 0:
                self.query("PRAGMA journal_mode = WAL")
                self.connection.executescript(
                    f"BEGIN IMMEDIATE; {SCHEMA}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
                )

    def _version(self) -> int:
        return self.query("PRAGMA user_version")[0][0]


def private(path: str, flags: int) -> int:
    """An `opener` whose files their user alone can read."""
    return os.open(path, flags, 0o600)


def marks(values: Sequence[object]) -> str:
    """Placeholders for `IN (...)`."""
    return ",".join("?" * len(values))
