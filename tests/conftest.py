import os

# As in the product's workers. Set before NumPy loads, it also keeps parallel tests from competing.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest

from benchmarks.drivers.running import stop_runner
from engine.store.database import Store


@pytest.fixture(scope="session", autouse=True)
def no_users_store(tmp_path_factory):
    os.environ["SYNTHSCOPE_HOME"] = str(tmp_path_factory.mktemp("unused") / "home")
    os.environ["SYNTHSCOPE_IDLE_SECONDS"] = "60"


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "home")
    yield store
    stop_runner(store)


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    """One for a whole file of tests, so that its workers stay warm."""
    store = Store(tmp_path_factory.mktemp("store") / "home")
    yield store
    stop_runner(store)
