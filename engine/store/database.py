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
from typing import TYPE_CHECKING, TypeVar

import platformdirs
from filelock import FileLock

from engine.errors import Refusal

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")

FORMAT_VERSION = 3
SECONDS_FOR_LOCK = 60
LEAST_FREE_BYTES = 1_000_000
DISK_FULL = "The disk that holds Synthscope's results is full. Free some space and try again."

LIVE_CLAIMS = """CREATE VIEW live_claims AS
    SELECT item, place FROM claims JOIN runs ON id = run WHERE NOT cancelled AND NOT paused"""
SCHEMA = f"""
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
    cell TEXT NOT NULL, item TEXT NOT NULL REFERENCES items, paused INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run, point, cell, item));
CREATE TABLE paces (method TEXT PRIMARY KEY, predicted REAL NOT NULL, measured REAL NOT NULL);
CREATE INDEX runs_by_signature ON runs (signature);
CREATE INDEX items_in_turn ON items (state, slow, asked DESC, rank);
CREATE INDEX items_by_batch ON items (batch);
CREATE INDEX items_by_need ON items (needs);
CREATE INDEX items_by_dataset ON items (dataset);
CREATE INDEX claims_by_item ON claims (item);
{LIVE_CLAIMS}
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
            self._file = self._database_file()
        except OSError as error:
            raise Refusal(self._unusable(error.strerror)) from error
        with self.guarded():
            self._prepare()

    @property
    def is_gone(self) -> bool:
        """Whether its database was deleted or replaced. An open connection would never notice."""
        try:
            return not os.path.samestat(self._file, self.path.stat())
        except OSError:
            return True

    @property
    def is_whole(self) -> bool:
        return not self.is_gone and all(map(Path.is_dir, (self.tables, self.locks, self.scratch)))

    @property
    def connection(self) -> sqlite3.Connection:
        if self.is_gone:
            raise Refusal(self._deleted)
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.path, timeout=SECONDS_FOR_LOCK, isolation_level=None)
            connection.row_factory = sqlite3.Row
            # secure_delete overwrites what is deleted, so that free pages hold nothing.
            for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
                connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
        return self._local.connection

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self.guarded():
            return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction. Files are written only inside one, so it locks the whole store."""
        with self.guarded(), self.connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn what goes wrong with the store's files into a Refusal that names the remedy."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            raise Refusal(self._trouble(error)) from error

    def parsed(self, kind: type[Model], text: str) -> Model:
        """Read a stored value. SQLite has no checksums, so damage inside one shows only here."""
        try:
            return kind.model_validate_json(text)
        except ValueError as error:
            raise Refusal(self.damage_message) from error

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.home).free

    @property
    def _deleted(self) -> str:
        return f"The store in {self.home} was deleted while it was in use. Start the run again."

    @property
    def damage_message(self) -> str:
        return (
            f"The store in {self.home} is damaged. Move that folder away, or set SYNTHSCOPE_HOME "
            "to another, and run again. Your own files are not affected."
        )

    def _unusable(self, why: object) -> str:
        return (
            f"The store in {self.home} cannot be opened ({why}). "
            "Set SYNTHSCOPE_HOME to use another folder."
        )

    def _trouble(self, error: OSError | sqlite3.DatabaseError) -> str:
        if self.is_gone or isinstance(error, FileNotFoundError):
            return self._deleted
        if self.free_bytes() < LEAST_FREE_BYTES:
            return DISK_FULL
        if isinstance(error, OSError):
            return self._unusable(error.strerror)
        # Python's own error, for text that is not UTF-8, has no code, and quotes that text.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return (
                f"Another program keeps the store in {self.home} locked. "
                "Close it, or let it finish, and try again."
            )
        is_damage = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        return self.damage_message if is_damage else self._unusable(error)

    def _database_file(self) -> os.stat_result:
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        # A folder that holds other things of the user's keeps its permissions.
        if not any(self.home.iterdir()):
            self.home.chmod(0o700)
        if not self.path.exists():
            self.path.touch(0o600)
        return self.path.stat()

    def _prepare(self) -> None:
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
