"""A store of the first release opens whole and goes on working, however its migration is cut."""

import io
import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.drivers.running import finish, scores, start, stop_runner, until, work_here
from engine.api.additions import with_classifier, with_export, with_supplied
from engine.api.comparison import Comparison
from engine.api.proposals import propose
from engine.api.workspace import Workspace
from engine.data.writers import Format
from engine.ingest.readers.raw_table import Upload
from engine.protection.request import ExportRequest
from engine.scores.prediction import XGBOOST
from engine.scores.privacy import PRIVACY
from engine.store import progress, runs
from engine.store.database import Store
from engine.store.loading import failures, points_of
from engine.store.progress import Stage
from tests.old_store import RECORDED, RUNS, unpack
from tests.tables import ROOT

RELEASE = "bfa5a8f"


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Store(unpack(tmp_path))


def tables(store):
    return {path.name: path.read_bytes() for path in store.tables.iterdir()}


def run_through(store, proposal):
    run = Workspace(store).start(proposal)
    work_here(store)
    assert failures(store, run.id) == []
    return Comparison.load(store, run.id)


def digests(view):
    made = view.results.exports[0]
    return {form: view.file(made, "x", Format(form)).sha256 for form in RECORDED["export_sha256"]}


def headline_now(name, then):
    """The choice stands, but old privacy scores can no longer pass, and membership can fail."""
    if name == "visits":
        return "Do not use cart"
    if then is None:
        return None
    best, is_tie, _ = then.removeprefix("Use ").partition(" tie:")
    return (
        f"{best} {'come' if is_tie else 'comes'} out best, but privacy could not be fully checked"
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_with_its_scores_verdict_and_report(old, name):
    expected, run = RECORDED["runs"][name], RUNS[name]
    assert progress.status(old, run).stage == expected["stage"]
    assert [name for _, name in points_of(old, run)] == [d["name"] for d in expected["datasets"]]
    for number, dataset in enumerate(expected["datasets"]):
        view = Comparison.load(old, run, number)
        for record, then in zip(view.results.records(), dataset["records"], strict=True):
            # A namesake's label now carries a number.
            assert record.pop("generator").removesuffix(" (2)") == then["generator"]
            assert {k: v for k, v in then.items() if record.get(k) != v}.keys() == {"generator"}
        assert (view.verdict and view.verdict.headline) == headline_now(name, dataset["verdict"])
        assert dataset["name"] in view.report()


def test_the_export_has_the_same_bytes(old):
    view = Comparison.load(old, RUNS["comparison"])
    assert digests(view) == RECORDED["export_sha256"]
    file = view.file(view.results.exports[0], "x.csv", Format.CSV)
    assert file.what_was_done()
    assert file.sha256 in file.note
    assert file.sha256 in view.report(file=file)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("sweep", [(50, False), (100, True)]), ("equal", [(0, True), (0.5, False)])],
)
def test_a_sweeps_datasets_keep_their_values(old, name, expected):
    assert [(point.value, point.is_source) for point, _ in points_of(old, RUNS[name])] == expected


def test_supplied_tables_of_one_name_are_both_there(old):
    view = Comparison.load(old, RUNS["supplied"])
    assert not view.table(view.cell("theirs.csv")).equals(view.table(view.cell("theirs.csv (2)")))


# Not the visits: format 1 lacked the test rows' patients, so that is another dataset now. Nor the
# sweep of sample size, whose test rows differed from size to size.
@pytest.mark.parametrize("name", ["comparison", "equal", "paper"])
def test_asking_again_shares_the_real_rows_and_leaves_the_old_run_as_it_is(old, name):
    before, scored = tables(old), scores(old, RUNS[name])
    study = runs.study_of(old, RUNS[name]).model_copy(update={"generators": ("cart",)})
    Workspace(old).start(propose(study))
    waiting = old.query(
        """SELECT method FROM items JOIN live_claims ON key = item
        WHERE needs IS NULL AND state != 'done'"""
    )
    assert {method for (method,) in waiting} == {"cart"}
    assert (tables(old), scores(old, RUNS[name])) == (before, scored)


def test_the_half_done_run_resumes_and_keeps_what_it_had(old):
    run = RUNS["cancelled"]
    before = scores(old, run)
    runs.resume(old, run)
    work_here(old)
    assert progress.status(old, run).stage is Stage.FINISHED
    for now, then in zip(scores(old, run), before, strict=True):
        assert {(k, v) for k, v in then.items() if v is not None} <= set(now.items())
        assert None not in (now["f1_forest"], now["copying"])
    assert Comparison.load(old, run).verdict


def test_an_old_run_takes_a_new_classifier_and_a_new_export(old):
    view, before = Comparison.load(old, RUNS["comparison"]), tables(old)
    view = run_through(old, with_classifier(view, XGBOOST))
    assert view.scores["f1_xgboost"].notna().tolist() == [True] * 6
    assert tables(old) == before
    view = run_through(old, with_export(view, view.cell("matched").cell, ExportRequest(rows=150)))
    assert view.file(view.results.exports[1], "x.csv", Format.CSV).content.count(b"\n") == 151
    assert digests(view) == RECORDED["export_sha256"]


def test_asking_again_for_an_old_export_leaves_it_as_it_is(old):
    view = Comparison.load(old, RUNS["comparison"])
    view = run_through(old, with_export(view, view.cell("matched").cell, ExportRequest(rows=200)))
    assert [len(made.protected.replicates) for made in view.results.exports] == [1, 1]
    assert digests(view) == RECORDED["export_sha256"]


def test_an_old_supplied_table_that_is_added_again_gets_todays_privacy_checks(old):
    view = Comparison.load(old, RUNS["supplied"])
    file = Upload("theirs.csv", Path("theirs1.csv").read_bytes())
    again = run_through(old, with_supplied(view, file, None, print, saw_test=False))
    assert again.scores.generator.equals(view.scores.generator)
    assert again.table(again.cell("theirs.csv")).equals(view.table(view.cell("theirs.csv")))
    then, now = (one.cell("theirs.csv").of(PRIVACY)[0] for one in (view, again))
    assert then.membership_attack is None
    assert now.membership_attack


def test_a_damaged_dataset_holds_up_no_other_run(tmp_path):
    home = unpack(tmp_path)
    min((home / "tables").glob("*.train.parquet")).write_bytes(b"damaged")
    store = Store(home)
    assert all(scores(store, run) for run in RUNS.values())


def test_deleting_every_old_run_leaves_no_table(old):
    for run in RUNS.values():
        runs.delete(old, run)
    assert tables(old) == {}


def test_a_store_of_format_2_keeps_its_scores_and_its_cancelled_runs(store):
    finished = start(store, replicates=1)
    work_here(store)
    before, cancelled = scores(store, finished), start(store, "weak:100", replicates=1)
    runs.cancel(store, cancelled)
    store.connection.executescript(
        """DROP VIEW live_claims; ALTER TABLE claims RENAME TO newer;
        CREATE TABLE claims (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, point INTEGER NOT NULL,
            cell TEXT NOT NULL, item TEXT NOT NULL REFERENCES items,
            UNIQUE (run, point, cell, item));
        INSERT INTO claims SELECT run, point, cell, item FROM newer ORDER BY rowid;
        DROP TABLE newer;
        CREATE VIEW live_claims AS
            SELECT item, place FROM claims JOIN runs ON id = run WHERE NOT cancelled;
        UPDATE runs SET place = 'local'; PRAGMA user_version = 2"""
    )
    store = Store(store.home)
    assert scores(store, finished) == before
    assert progress.status(store, cancelled).stage is Stage.CANCELLED
    runs.resume(store, cancelled)
    work_here(store)
    assert progress.status(store, cancelled).stage is Stage.FINISHED


def contents(home):
    with closing(sqlite3.connect(home / "synthscope.db")) as connection:
        version, rows = connection.execute("PRAGMA user_version").fetchone(), connection.iterdump()
        stored = {path.name: path.read_bytes() for path in (home / "tables").iterdir()}
        return (version, list(rows)), stored


def migrate_until(home, last, log):
    """In a process of its own: log each statement, and die as the one of this number starts."""
    connect, count = sqlite3.connect, iter(range(10**9))

    def trace(statement):
        with log.open("a") as file:
            print(" ".join(statement.split()), file=file)
        if next(count) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced
    Store(home)


@pytest.mark.parametrize("everywhere", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_migration_that_is_killed_loses_nothing(tmp_path, everywhere):
    pristine, home, log = unpack(tmp_path), tmp_path / "copy", tmp_path / "log"

    def killed_at(last):
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(pristine, home)
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=migrate_until, args=(home, last, log))
        process.start()
        process.join()
        assert process.exitcode == (0 if last is None else -signal.SIGKILL)
        return contents(home)

    before, after = contents(pristine), killed_at(None)
    statements = log.read_text().splitlines()
    kinds = {re.match(r"INSERT OR IGNORE INTO \w+|\w+", s)[0]: n for n, s in enumerate(statements)}
    commit = statements.index("COMMIT")
    moments = {*kinds.values(), *range(commit, len(statements))}
    for last in range(len(statements)) if everywhere else sorted(moments):
        database, stored = killed_at(last)
        expected = before if last <= commit else after
        assert database == expected[0], statements[last]
        assert stored.items() >= expected[1].items()
        Store(home).connection.close()
        database, stored = contents(home)
        assert database == after[0]
        assert stored.items() >= after[1].items()


@pytest.fixture
def released(tmp_path):
    """The first release's engine, out of the history."""
    made = subprocess.run(["git", "archive", RELEASE, "engine"], cwd=ROOT, capture_output=True)
    if made.returncode:
        pytest.skip("the first release is not in this checkout's history")
    with tarfile.open(fileobj=io.BytesIO(made.stdout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_warm_runner_of_the_first_release_does_no_harm(tmp_path, released, is_busy):
    calm, home, run = Store(unpack(tmp_path / "calm")), unpack(tmp_path), RUNS["cancelled"]
    runs.resume(calm, run)
    work_here(calm)
    theirs = subprocess.Popen(
        [sys.executable, "-m", "engine.jobs.runner", home],
        env=os.environ | {"PYTHONPATH": str(released)},
        cwd=released,
        stderr=subprocess.DEVNULL,
    )
    try:
        until(lambda: list(home.glob("scratch/worker-*")))
        if is_busy:
            with closing(sqlite3.connect(home / "synthscope.db", isolation_level=None)) as database:
                count = "SELECT count(*) FROM items WHERE state = 'done'"
                done = database.execute(count).fetchone()
                database.execute("UPDATE runs SET cancelled = 0")
                until(lambda: database.execute(count).fetchone() > done)
        store = Store(home)
        theirs.wait(60)
    finally:
        theirs.kill()
    try:
        runs.resume(store, run)
        assert finish(store, run).stage is Stage.FINISHED
    finally:
        stop_runner(store)
    for one in set(RUNS.values()) - {run}:
        assert scores(store, one) == scores(calm, one)
    found, expected = ([r["f1_forest"] for r in scores(one, run)] for one in (store, calm))
    assert len(found) == len(expected)
    assert None not in found
    # What a busy runner finished has that release's trees.
    assert is_busy or found == expected
    assert digests(Comparison.load(store, RUNS["comparison"])) == RECORDED["export_sha256"]
