"""A real dashboard on loopback, and what a user does in it."""

import re
import socket
import subprocess
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, Locator, Page, WebSocket, expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.drivers.running import SYNTHSCOPE, environment, until
from engine.store.database import Store

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)
LAPTOP = {"width": 1366, "height": 768}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Streamlit sends what a click changed, and draws what it receives, in a task after the event's own.
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
AT_REST = (
    "document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')"
    " && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"
)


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


class Line:
    """A page's WebSocket, which tells whether the server has answered all that the user did."""

    def __init__(self, socket: WebSocket) -> None:
        self.socket, self.requests = socket, 0
        self.is_waiting, self._has_begun, self._is_whole_page = True, False, True
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, frame: Any) -> None:
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.requests += 1
            self.is_waiting, self._has_begun = True, False
            self._is_whole_page = not message.rerun_script.fragment_id

    def _received(self, frame: Any) -> None:
        """The answer is a run that began after the request, is no mere poll, and got to its end."""
        message = ForwardMsg.FromString(frame)
        self._has_begun |= message.HasField("new_session")
        if self._has_begun and message.HasField("script_finished"):
            end = message.script_finished
            is_part = end == ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY
            if end == ForwardMsg.FINISHED_SUCCESSFULLY or (is_part and not self._is_whole_page):
                self.is_waiting = False


_LINES: WeakKeyDictionary[Page, Line] = WeakKeyDictionary()


def open_page(browser: Browser, **options: Any) -> Page:
    """Open a new visitor's page. `settle` can follow it, and the tabs that it opens."""

    def follow(page: Page) -> None:
        page.on("websocket", lambda socket: _LINES.update({page: Line(socket)}))

    context = browser.new_context(**{"viewport": LAPTOP, **options})
    context.set_default_timeout(PATIENCE)
    context.on("page", follow)
    return context.new_page()


def button(page: Page, name: str) -> Locator:
    """By its words, whatever icon stands before them."""
    return page.get_by_role("button", name=re.compile(rf"^(\w+ icon )?{re.escape(name)}$"))


def settle(page: Page) -> None:
    """Wait until the server has answered all that was done on the page, and that is drawn."""
    while not _is_at_rest(page):
        _LINES[page].socket.wait_for_event("framereceived", lambda _: not _LINES[page].is_waiting)
    assert page.get_by_test_id("stException").all_inner_texts() == []


def _is_at_rest(page: Page) -> bool:
    page.evaluate(NEXT_FRAME)
    page.wait_for_function(f"() => {AT_REST}", polling=25)
    return page not in _LINES or not _LINES[page].is_waiting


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


def upload(page: Page, label: str, path: Path) -> None:
    settle(page)
    uploader = page.get_by_test_id("stFileUploader").filter(has_text=label)
    line, before = _LINES[page], _LINES[page].requests
    # The page asks to be drawn again only once the whole file has arrived.
    with line.socket.expect_event("framesent", lambda _: line.requests > before):
        uploader.locator("input").set_input_files(path)
    settle(page)
    expect(uploader).to_contain_text(path.name)


def tick_only(page: Page, *generators: str) -> None:
    for name in {"matched", "cart", "copula", "independent"} ^ set(generators):
        page.get_by_test_id("stCheckbox").get_by_text(name, exact=True).click()
    settle(page)


def finished(page: Page) -> None:
    # Until the press is answered, the verdict on screen may be the last run's.
    settle(page)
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
