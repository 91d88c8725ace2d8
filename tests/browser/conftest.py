import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.drivers.browser import QUIET, Server, open_page

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def server(store):
    with Server(store) as server:
        yield server


@pytest.fixture
def new_page(browser):
    """Each is another visitor. A request to elsewhere is stopped, and fails the test."""
    contexts, outside = [], []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    def new_page(**options):
        page = open_page(browser, **options)
        contexts.append(page.context)
        page.context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), stop)
        page.on("console", lambda m: "Content Security Policy" in m.text and outside.append(m.text))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert outside == []


@pytest.fixture
def page(new_page):
    return new_page()
