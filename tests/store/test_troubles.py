"""A store that is locked, damaged or deleted gives a refusal that names the remedy."""

import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.drivers.running import start, work_here
from engine.api.comparison import Comparison
from engine.api.warming import open_store
from engine.api.workspace import Workspace
from engine.errors import Refusal
from engine.jobs.launch import wake
from engine.store import database, progress, runs
from engine.store.database import Store
from tests.tables import ROOT

PAGE = 4096


def test_a_locked_store_is_refused_and_works_once_it_is_free(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SECONDS_FOR_LOCK", 0.05)
    store = Store(tmp_path / "home")
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(Refusal, match="locked"):
            start(store)
    assert start(store)


def test_damage_anywhere_in_the_database_is_refused_or_harmless(store, tmp_path):
    start(store, replicates=1)
    work_here(store)
    store.query("PRAGMA wal_checkpoint(TRUNCATE)")
    whole, rng, said = store.path.read_bytes(), random.Random(0), []
    for page in range(len(whole) // PAGE):
        for at in (page * PAGE, (page + 1) * PAGE - rng.randrange(64, 600)):
            (home := tmp_path / str(at)).mkdir()
            (home / store.path.name).write_bytes(whole[:at] + b"?" * 40 + whole[at + 40 :])
            try:
                damaged = Store(home)
                for run in Workspace(damaged).runs():
                    assert run.status().total >= 0
                    Comparison.load(damaged, run.id).records()
                    run.delete()
            except Refusal as refusal:
                said.append(str(refusal))
    assert sum("is damaged. Move that folder" in one for one in said) > len(said) / 2 > 10


def test_a_store_that_is_deleted_under_a_run_says_so_and_a_new_one_opens(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(tmp_path / "home"))
    store = open_store()
    run = start(store)
    shutil.rmtree(store.home)
    for _ in ("before", "after another has taken its place"):
        for use in (wake, lambda s: progress.status(s, run), lambda s: runs.cancel(s, run)):
            with pytest.raises(Refusal, match="was deleted while it was in use"):
                use(store)
        assert Workspace(open_store()).runs() == []


def runs_page(script):
    import runpy

    from pages.parts.shell.show import frame

    with frame():
        runpy.run_path(script)


def test_a_page_shows_the_remedy_for_a_damaged_store(store, monkeypatch):
    start(store)
    store.connection.close()
    whole = store.path.read_bytes()
    store.path.write_bytes(whole[:PAGE] + b"?" * (len(whole) - PAGE))
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(store.home))
    script = str(ROOT / "pages" / "runs.py")
    app = AppTest.from_function(runs_page, args=(script,), default_timeout=60).run()
    assert not app.exception
    assert "is damaged" in app.warning[0].value


def test_no_statement_needs_a_newer_sqlite_than_debian_11_has():
    newer = re.compile(r"RETURNING|ON CONFLICT DO|DROP COLUMN|MATERIALIZED|\) STRICT|->>")
    sources = [*(ROOT / "engine" / "store").glob("*.py"), *(ROOT / "engine" / "jobs").glob("*.py")]
    assert not [path.name for path in sources if newer.search(path.read_text())]
