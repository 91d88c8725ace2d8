"""A real dashboard on loopback, and what a user does in it."""

import re
import socket
import subprocess
import urllib.request
from contextlib import suppress

from playwright.sync_api import expect

from tests.running import SYNTHSCOPE, environment, until

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(self, store, *flags, program=None, cwd=None, **variables):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.store, self.url = store, f"http://127.0.0.1:{self.port}"
        self._arguments = (
            [*program, f"--server.port={self.port}", "--server.headless=true", *flags]
            if program and "streamlit" in program
            else [*(program or SYNTHSCOPE), "--port", str(self.port), "--no-browser", *flags]
        )
        self._options = {"env": environment(store) | variables, "cwd": cwd or store.home.parent}

    def __enter__(self):
        self.process = subprocess.Popen(self._arguments, stdout=subprocess.DEVNULL, **self._options)
        until(self._answers)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def _answers(self):
        assert self.process.poll() is None, "the dashboard exited"
        with suppress(OSError):
            return DIRECT.open(f"{self.url}/_stcore/health", timeout=5).status == 200


def button(page, name):
    """By its words, whatever icon stands before them."""
    return page.get_by_role("button", name=re.compile(rf"^(\w+ icon )?{re.escape(name)}$"))


def settle(page):
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert page.get_by_test_id("stException").all_inner_texts() == []


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text([title])
    settle(page)


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page, name):
    page.get_by_text(name, exact=True).last.click()
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=re.compile(rf"(^|\. ){re.escape(label)}$"))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def enter(page, label, value):
    field = page.get_by_label(label, exact=True)
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def tick_only(page, *generators):
    for name in {"matched", "cart", "copula", "independent"} ^ set(generators):
        page.locator(f".st-key-use-{name} label").click()
        settle(page)


def finished(page):
    expect(page.locator(".ss-verdict").first).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    settle(page)


def chart(page, name):
    """While a page is redrawn, the old figure can linger beside the new."""
    return page.locator(f".st-key-{name} .js-plotly-plot").first


def download(page, name, folder):
    with page.expect_download() as started:
        button(page, name).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path
