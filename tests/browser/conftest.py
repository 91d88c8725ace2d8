import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.drivers.browser import LAPTOP, QUIET, Server, open_page
from benchmarks.drivers.running import stop_runner
from engine.jobs.launch import place_lock
from engine.store import queue, runs
from engine.store.database import Store

NAMES = ("chromium", "chromium-browser", "google-chrome")
# Not by intercepting requests, which turns the cache off and doubles the cost of opening a page.
NOWHERE_ELSE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
ELSEWHERE = re.compile(r"https?://(?!127\.0\.0\.1[:/])")
# Without a graphics card, every frame of a spinner is drawn by the processor.
STILL = """
const still = new CSSStyleSheet()
still.replaceSync("*, ::after { animation: none !important; transition: none !important }")
document.adoptedStyleSheets.push(still)
"""


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, *NOWHERE_ELSE])


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Starting a dashboard and its workers costs more than most tests do."""
    store = Store(tmp_path_factory.mktemp("dashboard") / "home")
    with Server(store) as server:
        yield server
    stop_runner(store)


@pytest.fixture
def server(shared_server):
    """A dashboard without runs."""
    yield shared_server
    for run in runs.rows_of_runs(shared_server.store):
        runs.delete(shared_server.store, run["id"])


@pytest.fixture
def idle_store(store):
    """A store for a dashboard that computes nothing: while this lock is held, no runner starts."""
    with place_lock(store, queue.LOCAL):
        yield store


@pytest.fixture(scope="package")
def outside():
    """What pages have asked for from elsewhere. It is stopped, and fails the test."""
    return []


def watched(browser, outside, **options):
    page = open_page(browser, **options)
    context = page.context
    context.add_init_script(STILL)
    context.on("request", lambda asked: ELSEWHERE.match(asked.url) and outside.append(asked.url))
    context.on("console", lambda m: "Content Security Policy" in m.text and outside.append(m.text))
    return page


@pytest.fixture
def new_page(browser, outside):
    """Each is another visitor."""
    pages = []

    def new_page(**options):
        pages.append(watched(browser, outside, **options))
        return pages[-1]

    outside.clear()
    yield new_page
    for page in pages:
        page.context.close()
    assert outside == []


@pytest.fixture(scope="package")
def shared_page(browser, outside):
    return watched(browser, outside)


@pytest.fixture
def page(shared_page, new_page):
    """A new visitor, in a tab that has the dashboard's scripts compiled already."""
    yield shared_page
    for other in shared_page.context.pages[1:]:
        other.close()
    shared_page.goto("about:blank")
    shared_page.set_viewport_size(LAPTOP)
    shared_page.context.clear_cookies()
