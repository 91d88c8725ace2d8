"""A real dashboard on loopback, and what a user does in it."""

import re
import socket
import subprocess
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from playwright.sync_api import Locator, Page, expect

from benchmarks.drivers.running import SYNTHSCOPE, environment, until
from engine.store.database import Store

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(
        self,
        store: Store,
        *flags: str,
        program: Sequence[str] | None = None,
        cwd: Path | None = None,
        **variables: str,
    ) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.store, self.url = store, f"http://127.0.0.1:{self.port}"
        self._arguments = (
            [*program, f"--server.port={self.port}", "--server.headless=true", *flags]
            if program and "streamlit" in program
            else [*(program or SYNTHSCOPE), "--port", str(self.port), "--no-browser", *flags]
        )
        self._environment, self._cwd = environment(store) | variables, cwd or store.home.parent

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(
            self._arguments, stdout=subprocess.DEVNULL, env=self._environment, cwd=self._cwd
        )
        until(self._answers)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.__exit__()
        self.__enter__()

    def _answers(self) -> bool:
        assert self.process.poll() is None, "the dashboard exited"
        with suppress(OSError):
            return DIRECT.open(f"{self.url}/_stcore/health", timeout=5).status == 200
        return False


def button(page: Page, name: str) -> Locator:
    """By its words, whatever icon stands before them."""
    return page.get_by_role("button", name=re.compile(rf"^(\w+ icon )?{re.escape(name)}$"))


def settle(page: Page) -> None:
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert page.get_by_test_id("stException").all_inner_texts() == []


def visit(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text([title])
    settle(page)


def tab(page: Page, name: str) -> None:
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page: Page, name: str) -> None:
    page.get_by_text(name, exact=True).last.click()
    settle(page)


def choose(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=re.compile(rf"(^|\. ){re.escape(label)}$"))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def enter(page: Page, label: str, value: object) -> None:
    field = page.get_by_label(label, exact=True)
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def tick_only(page: Page, *generators: str) -> None:
    for name in {"matched", "cart", "copula", "independent"} ^ set(generators):
        page.locator(f".st-key-use-{name} label").click()
        settle(page)


def finished(page: Page) -> None:
    expect(page.locator(".ss-verdict").first).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    settle(page)


def chart(page: Page, name: str) -> Locator:
    """While a page is redrawn, the old figure can linger beside the new."""
    return page.locator(f".st-key-{name} .js-plotly-plot").first


def download(page: Page, name: str, folder: Path) -> Path:
    with page.expect_download() as started:
        button(page, name).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path
