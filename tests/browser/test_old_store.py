"""A store of the first release opens on every page."""

import hashlib

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import Server, download, settle, tab, visit
from benchmarks.drivers.running import stop_runner
from engine.api.comparison import Comparison
from engine.store.database import Store
from tests.old_store import RECORDED, RUNS, unpack

OF_A_RUN = ("Correlations", "Utility", "Importance", "Conclusions", "Privacy and export", "What if")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = Store(unpack(tmp_path_factory.mktemp("old")))
    with Server(store) as server:
        yield server
    stop_runner(store)


def open_tabs(page):
    for name in page.get_by_role("tab").all_inner_texts()[1:]:
        tab(page, name)


def in_ci(name):
    """The engine's tests open every run. One walk through the pages takes half a minute."""
    return pytest.param(name, marks=[] if name in ("comparison", "sweep") else [pytest.mark.slow])


@pytest.mark.parametrize("name", [in_ci(name) for name in RUNS])
def test_a_run_opens_on_every_page(server, page, name):
    page.goto(f"{server.url}/?run={RUNS[name]}")
    expect(page.locator("h1")).to_be_visible()
    settle(page)
    if verdict := Comparison.load(server.store, RUNS[name]).verdict:
        expect(page.locator(".ss-verdict").first).to_contain_text(verdict.headline)
    for title in OF_A_RUN:
        visit(page, title)
        assert RUNS[name] in page.url
        open_tabs(page)


def test_the_pages_of_all_runs_open(server, page):
    page.goto(server.url)
    for title in ("Runs", "Paper study"):
        visit(page, title)
        open_tabs(page)


def test_the_export_downloads_with_the_same_bytes(server, page, tmp_path):
    page.goto(f"{server.url}/privacy?run={RUNS['comparison']}")
    tab(page, "Export a table")
    content = download(page, "Download table", tmp_path).read_bytes()
    assert hashlib.sha256(content).hexdigest() == RECORDED["export_sha256"]["csv"]
