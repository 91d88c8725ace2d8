"""Estimates of time follow what is asked for, and what a task has taken so far."""

import time

import pytest

from benchmarks.drivers.running import start
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.protection.request import ExportRequest
from engine.store import progress, queue
from engine.study.plan import plan_export, plan_raw, plan_study, work_seconds
from engine.study.spec import Study
from tests.tables import clinic


def study(generator):
    return Study(datasets=["clinic.csv"], generators=[generator], replicates=1)


@pytest.mark.parametrize("generator", ["matched", "cart", "copula", "independent"])
def test_more_rows_asked_for_take_longer(generator):
    one, dataset = study(generator), clinic(300)
    for plan in (
        lambda rows: plan_raw(one, dataset, rows),
        lambda rows: plan_export(one, dataset, one.cells()[0], ExportRequest(rows=rows)),
    ):
        assert work_seconds([plan(2_000_000)]) > 10 * work_seconds([plan(None)])


def test_more_levels_take_longer():
    def seconds(levels):
        labels, rows = tuple(map(str, range(levels))), clinic(1000).train
        columns = tuple(Column(name=f"c{i}", kind=Kind.NOMINAL, levels=labels) for i in range(60))
        dataset = Dataset(Schema(name="levels", columns=columns), rows, rows[:0])
        return work_seconds([plan_study(study("matched"), dataset)])

    assert seconds(40) > 3 * seconds(3)


def test_a_task_that_overruns_is_not_about_to_end(store, monkeypatch):
    run = start(store)
    queue.take(store, queue.LOCAL, slow=False)
    first, began = progress.status(store, run), time.monotonic()
    assert first.outlook.startswith("about")
    monkeypatch.setattr(time, "monotonic", lambda: began + 240)
    later = progress.status(store, run)
    assert later.outlook == "slower than expected, perhaps 2 min left"
    assert later.fraction < 0.7
