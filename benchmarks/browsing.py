"""A dashboard in Chromium, for the benchmarks that time what a user sees."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.drivers.browser import QUIET, Server, open_page, settle
from engine.store.database import Store

PATIENCE = 300_000
AT_REST = "document.querySelector('[data-testid=stApp]').dataset.testScriptState == 'notRunning'"


@contextmanager
def dashboard(store: Store) -> Iterator[tuple[Page, str]]:
    with Server(store) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = open_page(browser)
        page.set_default_timeout(PATIENCE)
        yield page, server.url


def wait_for(page: Page, condition: str) -> None:
    """A JavaScript expression, polled far more often than Playwright's own assertions are."""
    page.wait_for_function(f"() => {condition}", polling=20)


def time_click(page: Page, control: Locator, condition: str) -> float:
    control.wait_for()
    settle(page)
    began = time.perf_counter()
    control.click()
    wait_for(page, f"{condition} && {AT_REST}")
    return time.perf_counter() - began
