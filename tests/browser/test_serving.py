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
    chart,
    choose,
    enter,
    finished,
    press,
    settle,
    tick_only,
    visit,
)
from benchmarks.drivers.running import start, stop_runner, until, work_here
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


@pytest.fixture(scope="module")
def shared_demo(shared_store):
    demo = Store(shared_store.home.with_name("home-demo"))
    with Server(shared_store, "--demo", "--host", "127.0.0.1") as server:
        yield server, demo
    stop_runner(demo)


@pytest.fixture
def demo(shared_demo):
    """A dashboard in demo mode, and the store that it uses in place of the user's."""
    yield shared_demo
    for run in runs.rows_of_runs(shared_demo[1]):
        runs.delete(shared_demo[1], run["id"])


def check_it_is_local(server):
    local = f"localhost:{server.port}"
    assert answer(server, "/", Host=local) == 200
    assert answer(server, "/", Host="rebound.invalid") == 400
    for origin, status in ((f"http://{local}", 101), ("http://b.invalid", 403)):
        assert answer(server, "/_stcore/stream", Host=local, Origin=origin, **UPGRADE) == status
    assert answer(server, "/_stcore/stream", Host="rebound.invalid", **UPGRADE) == 403
    process = psutil.Process(server.process.pid)
    addresses = (one for c in process.net_connections("inet") for one in (c.laddr, c.raddr))
    assert {address.ip for address in addresses if address} == {"127.0.0.1"}
    loaded = " ".join(mapped.path for mapped in process.memory_maps())
    assert "pandas" in loaded
    assert not re.search("torch|tokenizers|libR", loaded)


def test_the_command_is_local_and_loads_no_heavy_library(server, page):
    page.goto(server.url)
    visit(page, "Runs")
    check_it_is_local(server)


def test_streamlit_run_is_local_opens_a_browser_and_no_page_loads_a_heavy_library(
    idle_store, page, tmp_path
):
    start(idle_store)
    work_here(idle_store)
    opened, script = tmp_path / "opened", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    script.chmod(0o700)
    with Server(
        idle_store, "--server.headless=false", program=STREAMLIT, cwd=ROOT, BROWSER=str(script)
    ) as server:
        url = until(lambda: opened.exists() and opened.read_text())
        assert url == f"http://localhost:{server.port}\n"
        page.goto(server.url)
        for title in TITLES:
            visit(page, title)
        check_it_is_local(server)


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


def test_a_demo_hides_the_users_runs_and_guards_each_visitors(demo, page, new_page):
    server, demo_store = demo
    store = server.store
    private = start(store, name="Private ward")
    page.goto(f"{server.url}/?run={private}")
    expect(page.get_by_text("is another visitor's")).to_be_visible()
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
def test_a_whole_class_gets_its_results(demo, new_page, tabs):
    server, demo_store = demo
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


def test_a_class_runs_the_trial_sweeps_its_size_and_swaps_its_arms(demo, page):
    server, _ = demo
    page.goto(server.url)
    choose(page, "Structure", "trial")
    tick_only(page, "matched")
    press(page, "Settings")
    enter(page, "Replicates", 3)
    page.locator("h1").click()
    button(page, "Run").click()
    finished(page)
    visit(page, "What if")
    enter(page, "Values", "100 600")
    button(page, "Run sweep").click()
    expect(chart(page, "sweep-effect").locator(".scatterlayer .point")).to_have_count(4)
    expect(chart(page, "sweep-found")).to_contain_text("expected of real data")
    page.goto(f"{server.url}/paper?view=Lessons")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open lesson 5").click()
    ratio = opened.value.get_by_test_id("stMetric").filter(has_text="Hazard ratio")
    expect(ratio.get_by_test_id("stMetricValue")).to_have_text(re.compile(r"^1\.\d+ \(1\."))
