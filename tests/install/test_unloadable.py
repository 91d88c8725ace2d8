"""A library that is installed and does not load, as XGBoost is on a Mac without libomp."""

import os
import platform

import pytest

from benchmarks.drivers.running import finish, start
from engine import openmp
from engine.errors import Refusal
from engine.jobs.launch import wake
from engine.store import runs
from engine.store.loading import failures, load_run
from tests.install.stand_ins import UNLOADABLE_XGBOOST, add_module


@pytest.fixture
def site(monkeypatch, tmp_path):
    """A folder whose modules come first in every process that is started."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    return tmp_path / "site"


@pytest.mark.parametrize("loads", [False, True])
def test_a_mac_is_told_of_libomp_before_any_work_starts(store, site, monkeypatch, request, loads):
    add_module(site, "xgboost", "" if loads else UNLOADABLE_XGBOOST)
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    openmp.check_openmp.cache_clear()
    request.addfinalizer(openmp.check_openmp.cache_clear)
    if loads:
        assert start(store)
        return
    with pytest.raises(Refusal, match="brew install libomp"):
        start(store)
    assert not runs.rows_of_runs(store)


def test_only_the_tasks_that_need_it_fail_and_in_its_own_words(store, site):
    add_module(site, "xgboost", UNLOADABLE_XGBOOST)
    run = start(store, generators=["independent", "matched"], replicates=1)
    wake(store, ["engine.generators.matched"])
    finish(store, run)
    assert "matched" in dict(failures(store, run))
    assert all("libomp.dylib" in reason for _, reason in failures(store, run))
    assert load_run(store, run)[0].records()[0]["correlation_distance"] is not None


def test_an_error_that_cannot_be_pickled_is_not_hidden(store, site):
    add_module(site, "pyarrow", UNLOADABLE_XGBOOST.replace("XGBoost", "Arrow"))
    run = start(store, replicates=1)
    finish(store, run)
    assert failures(store, run)
    assert all("ArrowError: Arrow Library" in reason for _, reason in failures(store, run))
