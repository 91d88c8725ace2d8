import pytest

from engine.jobs.launch import place_lock
from engine.store import queue


@pytest.fixture(scope="module")
def home(shared_store):
    """The store that pages open. The test is its runner, and calls `work_here` where it must."""
    with pytest.MonkeyPatch.context() as patch, place_lock(shared_store, queue.LOCAL):
        patch.setenv("SYNTHSCOPE_HOME", str(shared_store.home))
        yield shared_store
