"""From a file of visits to their courses and a linked export."""

import pandas as pd
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    button,
    chart,
    choose,
    download,
    finished,
    press,
    tab,
    tick_only,
    upload,
    visit,
)
from tests.visits.tables import weekly


def test_visits_stay_linked_from_the_upload_to_the_export(server, page, tmp_path):
    real, file = weekly(200, 6), tmp_path / "weekly.csv"
    real.to_csv(file, index=False)
    page.goto(server.url)
    press(page, "Your own table")
    upload(page, "Your table", file)
    expect(page.get_by_placeholder("Found: week")).to_be_visible()
    choose(page, "Target", "score")
    choose(page, "Exposure", "arm")
    tick_only(page, "matched", "independent")
    button(page, "Run").click()
    finished(page)
    expect(page.locator(".ss-verdict h2")).to_contain_text("matched")
    expect(page.locator(".ss-verdict p")).to_contain_text("The change in score for each week")
    expect(page.locator(".ss-table").first).to_contain_text("cannot link a patient's visits")

    visit(page, "Courses")
    expect(chart(page, "courses")).to_contain_text("Real")
    expect(page.locator(".ss-table").first).to_contain_text("adds to that change")
    choose(page, "Column", "pain")
    expect(chart(page, "courses")).to_contain_text("pain")

    visit(page, "Privacy and export")
    tab(page, "Export a table")
    expect(page.get_by_test_id("stMain")).to_contain_text("Not offered: independent")
    button(page, "Make and check").click()
    expect(button(page, "Download table")).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    made = pd.read_csv(download(page, "Download table", tmp_path))
    assert (list(made), len(made)) == (list(real), len(real))
    assert made.patient_id.str.startswith("SYN-").all()
    own = made.groupby("patient_id")
    assert own.arm.nunique().max() == 1
    assert (made.week == own.cumcount()).all()
