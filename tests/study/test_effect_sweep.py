import pytest

from benchmarks.drivers.running import start, work_here
from engine.figures.effect_sweep import how_often_found, intervals
from engine.store.loading import load_run
from engine.study.effect_sweep import effect_sweep
from engine.study.spec import Study


def test_a_trial_is_swept_over_its_size_with_the_users_analysis():
    source = {"data": "trial:200", "columns": {"exposure": "diabetes"}}
    study = Study(datasets=[source], sweep={"vary": "rows", "values": [100, 200, 800]})
    series = study.variants(0, study.datasets[0].load(0))
    assert [one.schema.name for one in series.values()] == ["trial:100", "trial:200", "trial:800"]
    assert [len(one.train) for one in series.values()] == [100, 200, 800]
    assert {one.schema.analysis.exposure for one in series.values()} == {"diabetes"}


def test_a_larger_trial_has_a_narrower_interval_and_finds_the_effect_more_often(store):
    sweep = {"vary": "rows", "values": [100, 1600]}
    run = start(store, "trial:100", ["matched", "independent"], 2, sweep=sweep)
    work_here(store)
    swept = effect_sweep(load_run(store, run))
    assert swept.title == "Hazard ratio of arm = treatment against placebo"
    (small, large), matched, independent = (curve for _, curve in swept.curves.values())
    assert small.interval.high / small.interval.low > 2 > large.interval.high / large.interval.low
    assert large.interval.low < 0.7 < large.interval.high
    assert small.found < 0.5 < 0.95 < large.found
    assert (matched[-1].found, independent[-1].found) == (1, 0)
    assert list(how_often_found(swept).data[0].y) == pytest.approx([small.found, large.found])
    assert len(intervals(swept).data) == 3
