"""A sweep of sample size changes the number of training rows, and nothing else."""

import numpy as np
import pytest

from benchmarks.drivers.running import start, work_here
from engine.data.dataset import digest
from engine.figures.curves import sweep_figure
from engine.store.loading import load_run
from engine.study.spec import Study
from engine.study.sweep import TEST_PATIENTS


def swept(data, *values):
    study = Study(datasets=[data], sweep={"vary": "rows", "values": values})
    return list(study.variants(0, study.datasets[0].load(0)).values())


@pytest.mark.parametrize("kind", ["weak", "trial", "visits"])
def test_samples_are_nested_and_share_one_large_test_set(kind):
    sizes = (42, 43, 100, 150, 2500)
    series = swept(f"{kind}:100", *sizes)
    assert [one.schema.name for one in series] == [f"{kind}:{size}" for size in sizes]
    assert [len(set(one.train_owners)) for one in series] == list(sizes)
    assert len({digest(one.test) for one in series}) == 1
    largest = series[-1]
    assert len(set(largest.test_owners)) == TEST_PATIENTS
    assert all(one.train.equals(largest.train.iloc[: len(one.train)]) for one in series)
    assert largest.train.merge(largest.test).shape[0] < len(largest.test) / 100
    assert series[2].train.equals(Study(datasets=[f"{kind}:100"]).datasets[0].load(0).train)
    assert swept(f"{kind}:100", 30, 150)[1].key == series[3].key


def test_the_real_line_is_steady_and_has_a_band(store):
    sweep = {"vary": "rows", "values": [42, 43, 44]}
    run = start(store, "alternating:500", ["independent"], 1, sweep=sweep)
    work_here(store)
    series = load_run(store, run)
    figure = sweep_figure(series[0].study.sweep, series, series[0].utility)
    band, line = (trace for trace in figure.data if trace.name == "real")
    assert np.abs(np.diff(line.y)).max() < 0.06
    assert all(band.y[:3] > line.y + 0.005)
    assert all(band.y[:2:-1] < line.y - 0.005)
