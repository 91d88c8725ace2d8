"""What a teacher waits for: the paper's study on first start, a slider, and a sweep."""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.browsing import dashboard, time_click, wait_for
from benchmarks.dashboard import script_seconds
from benchmarks.drivers.browser import button, enter, settle, tab
from benchmarks.drivers.running import finish, start
from benchmarks.measuring import empty_store, header, row
from benchmarks.pages import time_visit
from benchmarks.peers.synthpop import peer
from engine.store.database import Store

NEW_SIZES = (125, 250, 1000)
"""A sweep's other point is the run that it starts from, which a script would have too."""
MOVES = 9
SLOPE = "document.querySelectorAll('[data-testid=stMetricValue]')[2]?.textContent"


def run() -> None:
    print(f"The script uses {peer()[0]}.\n")
    with empty_store() as store, dashboard(store) as (page, url):
        page.goto(url)
        settle(page)
        header("Step", "Seconds", "Script")
        row("Paper study's claims, on first start", f"{time_visit(page, 'Paper study'):.2f}", "")
        six = "document.querySelectorAll('.js-plotly-plot .scatterlayer').length == 6"
        figures = time_click(page, page.get_by_role("tab", name="Figures"), six)
        row("Its first figure, of six panels", f"{figures:.2f}", "")
        row("A slider's move", f"{_slider(page, url):.2f}", "")
        ours = _sweep(store, page, url)
    script = sum(sum(script_seconds(rows).values()) for rows in NEW_SIZES)
    row("A sweep of sample size", f"{ours:.2f}", f"{script:.1f} s, {script / ours:.1f}×")


def _slider(page: Page, url: str) -> float:
    """Each move is to a position that has not been computed."""
    page.goto(f"{url}/what_if")
    tab(page, "Distort a table by hand")
    times = []
    for _ in range(MOVES):
        settle(page)
        before, began = page.evaluate(SLOPE), time.perf_counter()
        page.get_by_role("slider").first.press("ArrowRight")
        wait_for(page, f"{SLOPE} != '{before}'")
        times.append(time.perf_counter() - began)
    return median(times)


def _sweep(store: Store, page: Page, url: str) -> float:
    finish(store, start(store, "alternating:500", ["cart", "copula"], 10))
    page.goto(f"{url}/what_if")
    enter(page, "Values", " ".join(map(str, (*NEW_SIZES, 500))))
    # Two generators at four sizes, in the last of the panels, and no progress bar.
    done = (
        "document.querySelectorAll('.st-key-sweep-copying .point').length == 8"
        " && !document.querySelector('[data-testid=stProgress]')"
    )
    return time_click(page, button(page, "Run sweep"), done)
