"""What should cost nothing: repeating a comparison, changing page, and changing a selection."""

from statistics import median

from playwright.sync_api import Page

from benchmarks.browsing import dashboard, time_click
from benchmarks.drivers.browser import button, enter, finished, press, settle, tick_only
from benchmarks.drivers.running import start, work_here
from benchmarks.measuring import empty_store, header, row
from engine.store.database import Store

CASES = {
    "10 columns": (500, 9, 0),
    "100 columns": (500, 99, 0),
    "200 runs": (500, 9, 199),
    "10,000 rows": (10_000, 9, 0),
}
"""Rows, features, and other runs in the store."""
DRAWN = {
    "Correlations": ".st-key-pair .point",
    "Utility": ".st-key-pmse-by-correlation_distance .point",
    "Importance": ".st-key-importance .point",
    "Conclusions": ".st-key-effects .point",
    "Privacy and export": ".st-key-distances .point",
    "What if": "[data-testid=stMultiSelect]",
    "Paper study": ".ss-prose",
    "Runs": "[class*=st-key-open-]",
    "Compare": ".ss-verdict",
}
ROUNDS = 4


def run() -> None:
    times = {name: _case(*sizes) for name, sizes in CASES.items()}
    header("Seconds", *CASES)
    smallest = times["10 columns"]
    for action, least in smallest.items():
        row(
            action,
            *(f"{case[action]:.2f} ({case[action] / least:.1f}×)" for case in times.values()),
        )


def _case(rows: int, features: int, others: int) -> dict[str, float]:
    with empty_store() as store:
        _fill(store, others)
        with dashboard(store) as (page, url):
            page.goto(url)
            settle(page)
            if others:
                press(page, "New comparison")
            enter(page, "Rows", rows)
            tick_only(page, "matched", "cart")
            press(page, "More")
            enter(page, "Features", features)
            page.locator("h1").click()
            button(page, "Run").click()
            page.locator(".ss-verdict:has-text('matched')").wait_for()
            finished(page)
            done = store.query("SELECT count(*), sum(length(result)) FROM items")
            rounds = [_round(page) for _ in range(ROUNDS)]
            assert done == store.query("SELECT count(*), sum(length(result)) FROM items")
    # The first round draws each figure for the first time; the later ones are the repeats.
    return {"First visit to every page": sum(rounds[0][title] for title in DRAWN)} | {
        action: median(one[action] for one in rounds[1:]) for action in rounds[0]
    }


def _fill(store: Store, others: int) -> None:
    """Finished runs of 20 tables each, which share work."""
    for number in range(others):
        start(store, "weak:50", ["independent", "cart"], 10, name=f"Run {number}")
    work_here(store)


def _round(page: Page) -> dict[str, float]:
    times = {}
    for title in DRAWN:
        times[title] = time_visit(page, title)
        if title == "Importance":
            box = page.get_by_test_id("stMain").get_by_role("combobox")
            other = "matched" if box.input_value() == "cart" else "cart"
            box.click()
            legend = "document.querySelector('.st-key-importance .legend')"
            shows = f"{legend}?.textContent.includes('{other}')"
            times["Another generator"] = time_click(
                page, page.get_by_role("option", name=other), shows
            )
    press(page, "New comparison")
    times["The same comparison"] = time_click(
        page, button(page, "Run"), "!document.querySelector('.st-key-preview')"
    )
    return times


def time_visit(page: Page, title: str) -> float:
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
    is_there = f"document.querySelector('h1')?.innerText == '{title}'"
    return time_click(page, link, f"{is_there} && document.querySelector('{DRAWN[title]}')")
