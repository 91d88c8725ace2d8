"""From pressing Run in a warm dashboard, against a plain script that computes the same."""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.browsing import dashboard, wait_for
from benchmarks.drivers.browser import button, enter, press, settle, tick_only
from benchmarks.measuring import empty_store, header, numeric, row
from benchmarks.peers import scripts
from benchmarks.peers.synthpop import peer
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.store import runs
from engine.store.database import Store

SCRIPTS_WORK = "('cart', 'copula', 'correlation', 'forest', 'pmse')"
SIZES = {500: 3, 10_000: 1}
"""Rows, and how many runs their median is taken over."""
A_SCORE = r"/\d/.test(document.querySelector('.ss-table tbody td:nth-child(3)')?.textContent)"


def run() -> None:
    print(f"The script uses {peer()[0]}.\n")
    with empty_store() as store, dashboard(store) as (page, url):
        _time_run(store, page, url, 500, 99)
        ours = {
            rows: list(
                map(
                    median,
                    zip(*(_time_run(store, page, url, rows, s) for s in range(count)), strict=True),
                )
            )
            for rows, count in SIZES.items()
        }
    header("Table", "Script", "First scores", "The script's scores", "Verdict, with privacy")
    for rows, times in ours.items():
        parts = script_seconds(rows)
        whole, listed = sum(parts.values()), ", ".join(f"{k} {v:.1f}" for k, v in parts.items())
        row(
            f"`alternating:{rows}`",
            f"{whole:.1f} s ({listed})",
            *(f"{t:.1f} s, {whole / t:.1f}×" for t in times),
        )


def script_seconds(rows: int) -> dict[str, float]:
    """For each part of the plain script, on the alternating structure."""
    dataset = load_dataset(f"alternating:{rows}", Choices(), 0)
    # The script's pool of processes is warm too.
    scripts.warm()
    return scripts.comparison(*(numeric(t, dataset.schema) for t in (dataset.train, dataset.test)))


def _time_run(store: Store, page: Page, url: str, rows: int, seed: int) -> tuple[float, ...]:
    page.goto(url)
    settle(page)
    enter(page, "Rows", rows)
    tick_only(page, "cart", "copula")
    press(page, "Settings")
    enter(page, "Seed", seed)
    page.locator("h1").click()
    settle(page)
    began = time.perf_counter()
    button(page, "Run").click()
    wait_for(page, A_SCORE)
    first = time.perf_counter() - began
    while store.query(f"SELECT 1 FROM items WHERE state != 'done' AND method IN {SCRIPTS_WORK}"):
        time.sleep(0.02)
    same = time.perf_counter() - began
    wait_for(page, "document.querySelectorAll('.ss-badge').length == 2")
    whole = time.perf_counter() - began
    wait_for(page, "!document.querySelector('[data-testid=stProgress]')")
    runs.delete(store, runs.rows_of_runs(store)[0]["id"])
    return first, same, whole
