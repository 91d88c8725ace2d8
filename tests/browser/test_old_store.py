"""A store of the first release in a browser. tests/pages opens its runs on every page."""

import hashlib

from playwright.sync_api import expect

from benchmarks.drivers.browser import Server, download
from engine.api.comparison import Comparison
from engine.jobs.launch import place_lock
from engine.store import queue
from engine.store.database import Store
from tests.old_store import RECORDED, RUNS, unpack


def test_the_verdict_shows_and_the_export_downloads_with_the_same_bytes(page, tmp_path):
    store, run = Store(unpack(tmp_path)), RUNS["comparison"]
    with place_lock(store, queue.LOCAL), Server(store) as server:
        page.goto(f"{server.url}/?run={run}")
        headline = Comparison.load(store, run).verdict.headline
        expect(page.locator(".ss-verdict").first).to_contain_text(headline)
        page.get_by_role("link", name="Get the data and a report").click()
        content = download(page, "Download table", tmp_path).read_bytes()
    assert hashlib.sha256(content).hexdigest() == RECORDED["export_sha256"]["csv"]
