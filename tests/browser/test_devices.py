"""On a phone, in a saved picture, and after closing the browser."""

import io
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.drivers.browser import Server, chart, press, settle
from benchmarks.drivers.running import start, work_here
from engine.jobs.launch import place_lock
from engine.store import queue
from engine.store.database import Store
from tests.tables import clinic

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
SCROLLED = "document.querySelector('[data-testid=stMain]').scrollTop"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A demo's dashboard and store, with one run. No runner starts: the lock is taken."""
    folder = tmp_path_factory.mktemp("demo")
    table = clinic(80).train.iloc[:, ::-1].add_suffix(" at the first admission to the ward")
    table.to_csv(folder / "ward.csv", index=False)
    store = Store(folder / "home-demo")
    with place_lock(store, queue.LOCAL), Server(Store(folder / "home"), "--demo") as server:
        start(store, str(folder / "ward.csv"), ["independent"], 1)
        work_here(store)
        yield server.url, store


def as_owner(page, demo):
    url, store = demo
    page.request.get(url)
    (cookie,) = (one for one in page.context.cookies() if one["name"] == "synthscope_visitor")
    store.query("UPDATE runs SET owner = ?", cookie["value"])
    page.goto(f"{url}/correlations")
    expect(chart(page, "heatmaps")).to_be_visible()
    settle(page)
    return page


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def swipe_up(page, x, y):
    session = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
        points = [] if kind == "touchEnd" else [{"x": x, "y": y - 25 * step}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_a_phone_can_read_tap_scroll_and_leave_a_page(demo, new_page):
    page = as_owner(new_page(**PHONE), demo)
    sidebar, maps = page.get_by_test_id("stSidebar"), chart(page, "heatmaps")
    expect(sidebar).to_have_attribute("data-collapsed", "true")
    expect(maps.locator(".y3tick").first).to_be_attached()
    panels = [one.bounding_box() for one in maps.locator(".nsewdrag").all()]
    assert [panel["width"] > 150 for panel in panels] == [True] * 3
    assert maps.locator(".modebar").bounding_box()["x"] >= panels[0]["x"] + panels[0]["width"]

    first_cell = maps.locator(".scatterlayer .point").first.bounding_box()
    page.touchscreen.tap(*centre(first_cell))
    expect(chart(page, "pair").locator(".ytitle")).to_contain_text("disease")
    # While the page still glides, a tap only stops it.
    page.evaluate("addEventListener('scrollend', () => (window.isStill = true), true)")
    swipe_up(page, *centre(panels[0]))
    page.wait_for_function(f"() => window.isStill && {SCROLLED} > 50")

    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Runs").tap()
    expect(page.locator("h1")).to_have_text("Runs")
    expect(sidebar).to_have_attribute("data-collapsed", "true")


def test_a_saved_picture_is_whole_and_says_what_it_shows(demo, page):
    def saved():
        chart(page, "heatmaps").hover()
        with page.expect_download() as started:
            chart(page, "heatmaps").get_by_label("Download plot").click()
        return started.value.path().read_bytes()

    as_owner(page, demo)
    ink = np.asarray(Image.open(io.BytesIO(saved())).convert("L")) < 200
    assert ink.any()
    assert ink.sum() == ink[2:-2, 2:-2].sum()
    press(page, "SVG")
    assert b">independent on ward.csv<" in saved()
    expect(chart(page, "heatmaps")).not_to_contain_text("ward.csv")


def test_a_student_finds_their_runs_after_closing_the_browser_and_no_other_does(demo, new_page):
    url, _ = demo
    first = new_page()
    first.request.get(url)
    kept = [one for one in first.context.cookies() if one["expires"] > time.time() + 7 * 86400]
    demo[1].query("UPDATE runs SET owner = ?", kept[0]["value"])
    for cookies, shown in ((kept, "ward.csv"), ([], "No runs yet")):
        page = new_page(storage_state={"cookies": cookies})
        page.goto(f"{url}/runs")
        expect(page.get_by_text(shown).first).to_be_visible()
