"""A store of the first release opens on every page."""

import pytest

from engine.store.database import Store
from tests.old_store import RUNS, unpack
from tests.pages.driving import follow, open_app, opened, said, tab, tabs

OF_A_RUN = ("correlations", "utility", "importance", "conclusions", "courses", "privacy", "what_if")


@pytest.fixture(scope="module", autouse=True)
def old_store(tmp_path_factory):
    with opened(Store(unpack(tmp_path_factory.mktemp("old")))):
        yield


def open_tabs(app):
    for title in tabs(app)[1:]:
        tab(app, title)


def in_ci(name):
    """The engine's tests open every run."""
    return pytest.param(name, marks=[] if name in ("comparison", "sweep") else [pytest.mark.slow])


@pytest.mark.parametrize("name", [in_ci(name) for name in RUNS])
def test_a_run_opens_on_every_page(name):
    app = open_app(run=RUNS[name])
    assert "training rows" in said(app)
    for page in OF_A_RUN:
        assert follow(app, page).query_params == {"run": RUNS[name]}
        open_tabs(app)


def test_the_pages_of_all_runs_open():
    assert "Open" in [button.label for button in open_app("runs").button]
    open_tabs(open_app("paper"))
