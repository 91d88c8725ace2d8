import pandas as pd
from playwright.sync_api import expect

from benchmarks.drivers.browser import button, download, enter, finished
from benchmarks.drivers.running import command, finish, start
from engine.store import runs
from tests.copiers import WIDE
from tests.tables import clinic


def open_export(page, server):
    run = runs.rows_of_runs(server.store)[0]["id"]
    page.goto(f"{server.url}/privacy?run={run}&view=Export+a+table")


def export(page, server, file, target, generator, rows):
    source = {"data": str(file), "columns": {"target": target}}
    finish(server.store, start(server.store, [source], [generator], 1))
    open_export(page, server)
    enter(page, "Rows", rows)
    button(page, "Make and check").click()
    finished(page)
    return page.get_by_role("region", name="Verdict on this file")


def mark(card, check):
    return card.get_by_role("row").filter(has_text=check).locator(".ss-badge")


def test_only_a_file_that_passes_its_checks_can_be_downloaded(server, page, tmp_path):
    WIDE.fresh(600, 0).round(0).to_csv(tmp_path / "wide.csv", index=False)
    card = export(page, server, tmp_path / "wide.csv", "y", "cart", 10_000)
    expect(card.locator("h2")).to_contain_text("fails a privacy check")
    expect(mark(card, "Membership")).to_have_text("fail")
    expect(card).to_contain_text("What should pass: the generator matched")
    expect(page.get_by_test_id("stDownloadButton")).to_have_count(1)
    assert "It was not written" in download(page, "Download report", tmp_path).read_text("utf-8")

    clinic(1500).train.assign(country="Atlantis").to_csv(tmp_path / "ward.csv", index=False)
    card = export(page, server, tmp_path / "ward.csv", "disease_state", "matched", 300)
    expect(card.locator("h2")).to_have_text("This file passes the privacy checks")
    for check in ("Copying", "Membership", "Sensitive columns"):
        expect(mark(card, check)).to_have_text("pass")
    made = pd.read_csv(download(page, "Download table", tmp_path))
    assert len(made) == 300
    labels = made[["sex", "ward", "pain", "country"]].stack().unique()
    assert "Atlantis" in labels
    shown = page.locator(".ss-labels").inner_text()
    assert all(text in shown for text in (*labels, *made.columns))

    command(server.store, "generate", tmp_path / "ward.csv", "--out", tmp_path / "out.csv")
    open_export(page, server)
    expect(button(page, "Download table")).to_be_visible()
    expect(page.locator(".ss-labels")).to_contain_text("Atlantis")
