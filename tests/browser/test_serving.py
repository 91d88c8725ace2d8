"""Whom the dashboard answers, and what it offers them."""

import http.client
import re
import sys

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    Server,
    button,
    enter,
    finished,
    press,
    settle,
    tick_only,
    visit,
)
from benchmarks.drivers.running import finish, start, stop_runner, until
from engine.store import runs
from engine.store.database import Store
from tests.tables import ROOT

STREAMLIT = [sys.executable, "-m", "streamlit", "run", "app.py"]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}
TITLES = (
    *("Runs", "Correlations", "Utility", "Importance", "Conclusions", "Courses"),
    *("Privacy and export", "What if", "Paper study", "Compare"),
)


def answer(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


@pytest.fixture
def demo_store(store):
    demo = Store(store.home.with_name("home-demo"))
    yield demo
    stop_runner(demo)


@pytest.mark.parametrize("program", [None, STREAMLIT])
def test_it_is_local_and_no_page_loads_a_heavy_library(store, page, program):
    run = start(store)
    with Server(store, program=program, cwd=ROOT if program else None) as server:
        process = psutil.Process(server.process.pid)
        local = f"localhost:{server.port}"
        assert answer(server, "/", Host=local) == 200
        assert answer(server, "/", Host="rebound.invalid") == 400
        assert (
            answer(server, "/_stcore/stream", Host=local, Origin=f"http://{local}", **UPGRADE)
            == 101
        )
        assert (
            answer(server, "/_stcore/stream", Host=local, Origin="http://b.invalid", **UPGRADE)
            == 403
        )
        assert answer(server, "/_stcore/stream", Host="rebound.invalid", **UPGRADE) == 403
        finish(store, run)
        page.goto(server.url)
        for title in TITLES if program else TITLES[:1]:
            visit(page, title)
        connections = process.net_connections("inet")
        assert {address.ip for c in connections for address in (c.laddr, c.raddr) if address} == {
            "127.0.0.1"
        }
        loaded = " ".join(mapped.path for mapped in process.memory_maps())
        assert "pandas" in loaded
        assert not re.search("torch|tokenizers|libR", loaded)


def test_it_opens_a_browser_unless_told_not_to(store, tmp_path):
    opened, script = tmp_path / "opened", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    script.chmod(0o700)
    with Server(
        store, "--server.headless=false", program=STREAMLIT, cwd=ROOT, BROWSER=str(script)
    ) as server:
        assert (
            until(lambda: opened.exists() and opened.read_text())
            == f"http://localhost:{server.port}\n"
        )


def test_listening_beyond_loopback_is_always_a_demo(monkeypatch):
    from pages.parts.shell import hosting

    for address, is_demo in (
        ("127.0.0.1", False),
        ("localhost", False),
        ("0.0.0.0", True),
        (None, True),
    ):
        monkeypatch.setattr(hosting.st, "get_option", lambda _, address=address: address)
        assert hosting.is_demo() is is_demo


def test_a_demo_hides_the_users_runs_and_guards_each_visitors(store, demo_store, page, new_page):
    private = start(store, name="Private ward")
    with Server(store, "--demo", "--host", "127.0.0.1") as server:
        page.goto(f"{server.url}/?run={private}")
        expect(page.get_by_text("no longer there")).to_be_visible()
        expect(page.get_by_text("Public table")).to_be_visible()
        expect(page.get_by_text("Your own table")).to_have_count(0)
        tick_only(page, "cart")
        button(page, "Run").click()
        finished(page)
        expect(page.get_by_text("made elsewhere")).to_have_count(0)
        other = new_page()
        other.goto(f"{server.url}/runs")
        expect(other.get_by_text("No runs yet")).to_be_visible()
        expect(other.get_by_text("Private ward")).to_have_count(0)
        page.goto(f"{server.url}/runs")
        expect(button(page, "Delete")).to_be_enabled()
        page.goto(f"{server.url}/paper?view=What+was+run&table_name=Pima+diabetes")
        page.get_by_role("combobox", name=re.compile("Table$")).click()
        expect(page.get_by_role("option").last).to_have_text("Body Performance")
    assert len(runs.rows_of_runs(demo_store)) == len(runs.rows_of_runs(store)) == 1


@pytest.mark.parametrize("tabs", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_a_whole_class_gets_its_results(store, demo_store, new_page, tabs):
    with Server(store, "--demo") as server:
        pages = [new_page() for _ in range(tabs)]
        for seed, page in enumerate(pages, 1):
            page.goto(server.url)
            press(page, "Settings")
            enter(page, "Seed", seed)
            page.locator("h1").click()
            settle(page)
        for page in pages:
            button(page, "Run").click()
        for page in pages:
            page.locator(".ss-verdict").wait_for(timeout=900_000)
            finished(page)
            expect(page.locator(".ss-badge")).to_have_count(4)
    seeds = [runs.study_of(demo_store, run["id"]).seed for run in runs.rows_of_runs(demo_store)]
    assert sorted(seeds) == list(range(1, tabs + 1))
