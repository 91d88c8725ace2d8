import sqlite3
import stat

import pytest

from benchmarks.drivers.running import everything_in, scores, start, work_here
from engine.api.workspace import Workspace
from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.scores.prediction import XGBOOST
from engine.store import files, progress, queue, runs
from engine.store.database import FORMAT_VERSION, Store
from engine.store.loading import load_run
from engine.store.progress import Stage
from engine.store.recording import load_task, record
from engine.study.cells import REAL
from engine.study.making import TrainingLog
from engine.study.plan import plan_classifier, plan_study, plan_supplied
from engine.study.spec import Study
from engine.tasks.perform import perform
from tests.tables import CLINIC, clinic

STUDY = Study(datasets=["clinic.csv"], generators=["cart"], replicates=2)


def secret_clinic():
    dataset = clinic(120)
    ward = CLINIC.column("ward").model_copy(update={"levels": ("xyzzy-ward", "lung", "skin")})
    columns = tuple(ward if column.name == "ward" else column for column in CLINIC.columns)
    train, test = (
        table.assign(ward=table["ward"].cat.rename_categories(ward.levels))
        for table in (dataset.train, dataset.test)
    )
    return Dataset(CLINIC.model_copy(update={"columns": columns}), train, test)


def test_only_its_user_can_read_the_store(store):
    start(store)
    work_here(store)
    for path in (store.home, store.path, store.tables, *store.tables.iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_a_dataset_comes_back_as_it_went_in(store):
    dataset = clinic(gaps=True)
    with store.writing():
        files.write_dataset(store, dataset)
    back = files.read_dataset(store, dataset.key)
    assert back.schema == dataset.schema.bare()
    assert back.train.equals(dataset.train)
    assert back.test.equals(dataset.test)


def test_a_newer_store_is_refused_untouched(tmp_path):
    connection = sqlite3.connect(tmp_path / "synthscope.db")
    connection.executescript(f"CREATE TABLE future (x); PRAGMA user_version = {FORMAT_VERSION + 1}")
    connection.close()
    before = everything_in(tmp_path)
    with pytest.raises(Refusal, match="Upgrade Synthscope"):
        Store(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["synthscope.db"]
    assert everything_in(tmp_path) == before


def test_pressing_run_twice_gives_one_run_and_repeats_nothing(store):
    first = start(store)
    assert start(store) == first
    assert work_here(store) > 0
    assert start(store) == first
    assert work_here(store) == 0
    assert len(runs.rows_of_runs(store)) == 1


def test_equal_work_under_another_name_or_as_a_sweep_is_a_run_of_its_own(store):
    work = {"generators": ["tvae"], "epochs": [1, 2]}
    sweep = {"vary": "epochs", "values": [1, 2]}
    started = [start(store, **work, **more) for more in ({}, {"sweep": sweep}, {"name": "Paper"})]
    assert len(set(started)) == 3
    assert runs.study_of(store, started[1]).sweep
    claimed = [{key for (key,) in store.query(runs.CLAIMED, run)} for run in started]
    assert claimed[0] == claimed[1] == claimed[2]


def test_scores_depend_on_names_and_not_on_what_else_ran(store, tmp_path):
    alone = start(store, generators=["cart"], replicates=1)
    work_here(store)
    other = Store(tmp_path / "other")
    crowded = start(other, generators=["independent", "cart"], replicates=2)
    work_here(other)
    assert scores(store, alone)[0] == scores(other, crowded)[2]
    assert scores(other, crowded)[2]["pmse_logistic"] != scores(other, crowded)[3]["pmse_logistic"]


def test_a_new_classifier_generates_nothing_again(store):
    run = start(store)
    work_here(store)
    written = {path: path.stat().st_mtime_ns for path in store.tables.iterdir()}
    (results,) = load_run(store, run)
    plan = plan_classifier(results, files.read_dataset(store, results.dataset), XGBOOST)
    runs.extend(store, run, results.study, plan)
    assert work_here(store) == 3
    assert written == {path: path.stat().st_mtime_ns for path in store.tables.iterdir()}
    assert all(record["f1_xgboost"] > 0.5 for record in scores(store, run))


def test_a_cancelled_run_that_takes_a_classifier_stays_cancelled_and_resumable(store):
    run = start(store, generators=["independent", "cart"])
    keys = queue.take(store, queue.LOCAL, slow=False)
    perform(load_task(store, keys), lambda event: record(store, keys, event))
    runs.cancel(store, run)
    (results,) = load_run(store, run)
    plan = plan_classifier(results, files.read_dataset(store, results.dataset), XGBOOST)
    runs.extend(store, run, results.study, plan)
    assert progress.status(store, run).stage is Stage.RUNNING
    work_here(store)
    assert progress.status(store, run).stage is Stage.CANCELLED
    assert [(r["generator"], "f1_xgboost" in r) for r in scores(store, run)] == [
        ("independent", True)
    ] * 2
    runs.resume(store, run)
    work_here(store)
    assert progress.status(store, run).stage is Stage.FINISHED
    assert [bool(r["f1_xgboost"] and r["f1_forest"]) for r in scores(store, run)] == [True] * 4


def test_shared_work_outlives_one_runs_cancelling_and_deleting(store):
    both, one = start(store, generators=["cart", "independent"]), start(store, generators=["cart"])
    runs.cancel(store, both)
    work_here(store)
    assert progress.status(store, one).stage is Stage.FINISHED
    assert progress.status(store, both).stage is Stage.CANCELLED
    assert [record["generator"] for record in scores(store, both)] == ["cart", "cart"]
    before = scores(store, one)
    runs.delete(store, both)
    assert scores(store, one) == before
    assert len(list(store.tables.iterdir())) == 5


def test_the_newest_run_goes_first(store):
    start(store, "weak:100")
    newest = start(store, "strong:100")
    task = load_task(store, queue.take(store, queue.LOCAL, slow=False))
    assert task.dataset.key == load_run(store, newest)[0].dataset


def test_visitors_take_turns_but_a_long_run_holds_up_no_short_one(store):
    def visit(owner, data, replicates):
        study = Study(datasets=[data], generators=["cart"], replicates=replicates)
        plan = plan_study(study, study.datasets[0].load(0))
        return runs.add(store, study, [plan], owner=owner), plan.dataset.key

    visit("long", "alternating:10000", 10)
    (early, first), (late, _) = visit("early", "weak:100", 1), visit("late", "strong:100", 1)
    assert not progress.status(store, late).is_queued
    # Asking for the same work later does not send it to the back.
    visit("copycat", "weak:100", 1)
    assert load_task(store, queue.take(store, queue.LOCAL, slow=False)).dataset.key == first
    assert [progress.status(store, run).is_queued for run in (early, late)] == [False, True]
    assert progress.status(store, late).outlook.startswith("waiting for other runs, then about")


def test_deleting_leaves_nothing_of_the_data_on_disk(store):
    kept = start(store)
    run = runs.add(store, STUDY, [plan_study(STUDY, secret_clinic())])
    work_here(store)
    assert b"xyzzy" in store.path.read_bytes() + everything_in(store.home)
    runs.delete(store, run)
    for trace in (b"xyzzy", b"clinic", b"disease_state"):
        assert trace not in everything_in(store.home)
    assert len(scores(store, kept)) == 2


def test_deleting_a_supplied_table_leaves_nothing_of_it(store):
    dataset = clinic(120)
    run = runs.add(store, STUDY, [plan_study(STUDY, dataset)])
    work_here(store)
    before = set(store.tables.iterdir())
    plan = plan_supplied(STUDY, dataset, "xyzzy.csv", clinic(120, 5).train, saw_test=False)
    runs.extend(store, run, STUDY, plan)
    work_here(store)
    runs.drop_cells(store, run, 0, [plan.work[-1].cell])
    assert b"xyzzy" not in everything_in(store.home)
    assert set(store.tables.iterdir()) == before
    assert progress.status(store, run).stage is Stage.FINISHED


def test_what_a_task_makes_after_its_run_was_deleted_is_not_kept(store):
    run = start(store)
    keys = queue.take(store, queue.LOCAL, slow=False)
    task = load_task(store, keys)
    runs.delete(store, run)
    assert queue.is_abandoned(store, keys)
    perform(task, lambda event: record(store, keys, event))
    assert not list(store.tables.iterdir())
    assert not store.query("SELECT 1 FROM items")


def test_a_damaged_table_is_made_again_and_the_user_is_told(store):
    run = start(store)
    work_here(store)
    (results,) = load_run(store, run)
    path = store.tables / f"{results.cells[0].replicates[0].key}.parquet"
    whole = path.read_bytes()
    path.write_bytes(whole[:200] + bytes(40) + whole[240:])
    plan = plan_classifier(results, files.read_dataset(store, results.dataset), XGBOOST)
    runs.extend(store, run, results.study, plan)
    work_here(store)
    status = progress.status(store, run)
    assert status.stage is Stage.FINISHED
    assert "damaged" in status.notice
    assert path.read_bytes() == whole


def test_a_damaged_dataset_fails_with_the_remedy_and_running_again_mends_it(store):
    run = start(store, "weak:101")
    next(store.tables.glob("*.train.parquet")).write_bytes(b"PAR1")
    work_here(store)
    assert progress.status(store, run).stage is Stage.FAILED
    assert "run it again" in load_run(store, run)[0].cells[0].errors["cart"]
    assert start(store, "weak:101") == run
    work_here(store)
    assert progress.status(store, run).stage is Stage.FINISHED


def test_estimates_learn_from_finished_cells_and_count_nothing_finished(store):
    plan = plan_study(STUDY, clinic(120))
    assert progress.estimate(store, [plan]) > 0
    runs.add(store, STUDY, [plan])
    work_here(store)
    assert progress.estimate(store, [plan]) == 0
    assert progress.paces(store).keys() == {work.cost.method for work in plan.work} - {REAL}
    fresh = [plan_study(STUDY, clinic(120, seed=1))]
    before = progress.estimate(store, fresh)
    store.query("UPDATE paces SET measured = 10 * measured")
    assert progress.estimate(store, fresh) == pytest.approx(10 * before)


def test_a_visitor_cannot_change_anothers_run(store):
    plans = [plan_study(STUDY, clinic(120))]
    hers, his = (runs.add(store, STUDY, plans, owner=owner) for owner in ("first", "second"))
    assert hers != his
    Workspace(store, "first").run(hers).cancel()
    with pytest.raises(Refusal, match="whoever started"):
        Workspace(store, "second").run(hers).cancel()


def test_a_training_that_has_ended_does_not_promise_the_time_that_drawing_takes(store):
    run = start(store, generators=["tvae"])
    keys = queue.take(store, queue.LOCAL, slow=True)
    for epoch, outlook in ((150, "about"), (300, "drawing rows, then about")):
        record(store, keys, TrainingLog(epoch=epoch, epochs=300, updates=1, seconds=9, curve=()))
        assert progress.status(store, run).outlook.startswith(outlook)
