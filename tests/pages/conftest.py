import pytest

from tests.pages.driving import opened


@pytest.fixture(scope="module")
def home(shared_store):
    with opened(shared_store):
        yield shared_store
