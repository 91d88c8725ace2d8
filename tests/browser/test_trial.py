"""From a trial's file to its curves, hazard ratios, export and report."""

import pandas as pd
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    button,
    chart,
    choose,
    download,
    finished,
    press,
    settle,
    tab,
    tick_only,
    upload,
    visit,
)
from tests.tables import shared

OWN_FIGURE = "0.67 (0.53 to 0.86)"
"""Of Lev+5FU against observation, as R's coxph gives it on the whole file."""


def test_the_colon_trial_from_its_upload_to_its_report(server, page, new_page, tmp_path):
    page.goto(server.url)
    press(page, "Your own table")
    upload(page, "Your table", shared("studies/colon.csv"))
    choose(page, "Target", "status")
    button(page, "Use it as the follow-up time").click()
    settle(page)
    choose(page, "Exposure", "rx")
    for name in ("age", "sex", "obstruct", "nodes", "extent"):
        choose(page, "Adjusted for", name)
        page.locator("h1").click()
    tick_only(page, "matched", "independent")
    button(page, "Run").click()
    finished(page)
    expect(page.locator(".ss-verdict h2")).to_contain_text("matched")
    expect(page.locator(".ss-verdict p")).to_contain_text(f"{OWN_FIGURE} in your whole file")
    expect(page.locator(".ss-table").first).to_contain_text("C-index")

    visit(page, "Conclusions")
    table = page.locator(".ss-table:visible")
    for words in ("Hazard ratio", "911 rows", OWN_FIGURE):
        expect(table).to_contain_text(words)
    expect(chart(page, "effects")).to_contain_text("against Obs")
    for words in ("Number at risk", "Lev+5FU", "315"):
        expect(chart(page, "survival")).to_contain_text(words)
    tab(page, "Baseline")
    expect(table).to_contain_text("Standardised difference")
    choose(page, "Exposure", "sex")
    expect(table).to_contain_text("By sex")
    tab(page, "Subgroups")
    expect(table).to_contain_text("Share with the event")
    for title in ("Utility", "Importance"):
        visit(page, title)
        for word in ("F1", "Gini", "Classifier"):
            expect(page.get_by_test_id("stMain")).not_to_contain_text(word)

    visit(page, "Privacy and export")
    tab(page, "Export a table")
    button(page, "Make and check").click()
    expect(button(page, "Download table")).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    made, report = (download(page, f"Download {name}", tmp_path) for name in ("table", "report"))
    assert len(pd.read_csv(made)) == 929
    offline = new_page()
    offline.context.set_offline(True)
    offline.goto(report.as_uri(), timeout=180_000)
    for words in ("The analysis in the exported file", OWN_FIGURE, "Number at risk"):
        expect(offline.locator("body")).to_contain_text(words)
