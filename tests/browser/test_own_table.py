import hashlib
import re

import pandas as pd
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    button,
    chart,
    choose,
    download,
    enter,
    finished,
    press,
    settle,
    tab,
    tick_only,
    upload,
    visit,
)
from benchmarks.drivers.running import everything_in
from engine.store import runs
from engine.store.loading import load_run
from tests.tables import clinic

# With 80 test patients, whether privacy can be fully checked goes by chance.
CHOSEN = re.compile("Use matched|matched comes out best")
IMAGE = "![x](http://a.invalid/x.png)"
LINK = '<a href="http://b.invalid">y</a>'


def ward(seed, rows=400):
    table = clinic(rows, seed, gaps=True).train.rename(columns={"age": IMAGE, "sex": LINK})
    table["ward"] = table["ward"].cat.rename_categories({"skin": "=1+1"})
    return table


def shows_text_as_text(page):
    assert (
        page.locator("img[src*='.invalid'], a[href*='.invalid'], a[*|href*='.invalid']").count()
        == 0
    )


def test_from_a_messy_upload_to_a_verdict_a_table_and_a_report(server, page, new_page, tmp_path):
    real = ward(0).assign(record=[f"PLANTED-{n:05}" for n in range(400)])
    real["glucose"] = [0 if n % 10 == 0 else 80 + n % 57 for n in range(400)]
    file = tmp_path / "ward.csv"
    body = real.to_csv(sep=";", decimal=",", index=False, na_rep="n/a")
    file.write_text(f"Station Süd, März\n\n{body};;;;;;;\n", encoding="cp1252")
    page.goto(server.url)
    press(page, "Your own table")
    upload(page, "Your table", file)
    choose(page, "Target", "disease_state")
    choose(page, "Column to correct", "glucose")
    codes = page.get_by_role("combobox", name="Values that mean missing")
    codes.fill("0")
    codes.press("Enter")
    settle(page)
    page.locator("h1").click()
    expect(chart(page, "preview")).to_contain_text("![x](http")
    tick_only(page, "matched", "independent")
    button(page, "Run").click()
    finished(page)
    expect(page.locator(".ss-verdict h2")).to_have_text(CHOSEN)
    expect(page.locator(".ss-verdict h2")).to_be_in_viewport()
    (results,) = load_run(server.store, runs.rows_of_runs(server.store)[0]["id"])
    assert results.source.columns.columns["glucose"].missing == ("0",)

    for title in ("Correlations", "Utility", "Conclusions", "Importance"):
        visit(page, title)
        shows_text_as_text(page)
    expect(chart(page, "importance")).to_contain_text(IMAGE)
    expect(chart(page, "importance")).to_contain_text('<a href="http:')
    visit(page, "Privacy and export")
    choose(page, "Columns an outsider could know", IMAGE)
    expect(page.locator(".ss-checks")).to_contain_text(f"On {IMAGE}, ")
    page.locator("h1").click()
    tab(page, "Export a table")
    enter(page, "Rows", 250)
    button(page, "Make and check").click()
    expect(button(page, "Download table")).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    press(page, "Excel")
    table, note, report = (
        download(page, f"Download {n}", tmp_path) for n in ("table", "note", "report")
    )

    made = pd.read_excel(table)
    assert list(made) == [name for name in real if name != "record"]
    assert len(made) == 250
    assert set(made["ward"]) == {"heart", "lung", "=1+1"}
    assert made["glucose"].min() >= 80
    assert "synthetic" in note.read_text(encoding="utf-8")
    offline = new_page()
    offline.context.set_offline(True)
    offline.goto(report.as_uri())
    expect(offline.locator("body")).to_contain_text(hashlib.sha256(table.read_bytes()).hexdigest())
    expect(offline.locator(".ss-verdict")).to_contain_text(["Verdict on this file", CHOSEN])
    expect(offline.locator(".js-plotly-plot")).to_have_count(6)
    expect(offline.locator(".hm image")).to_have_count(3)
    shows_text_as_text(offline)
    assert b"PLANTED" not in everything_in(server.store.home) + report.read_bytes()


def test_a_table_made_elsewhere_stands_beside_ours(server, page, tmp_path):
    for name, seed in (("real", 1), ("theirs", 2), ("unseen", 3)):
        ward(seed, 200).to_csv(tmp_path / f"{name}.csv", index=False)
    page.goto(server.url)
    settle(page)
    press(page, "Your own table")
    upload(page, "Your table", tmp_path / "real.csv")
    choose(page, "Target", "disease_state")
    tick_only(page, "independent")
    button(page, "Run").click()
    expect(page.locator(".ss-verdict h2")).to_have_text("Do not use independent")
    finished(page)
    press(page, "Add a table made elsewhere")
    upload(page, "A synthetic table", tmp_path / "theirs.csv")
    button(page, "Score it").click()
    row = page.locator(".ss-table tbody").filter(has_text="theirs.csv").first
    expect(row).to_contain_text("cannot be judged without real rows")
    f1 = row.locator("td").nth(1)
    expect(f1).to_have_text("–")
    finished(page)

    press(page, "I have them in another file")
    upload(page, "Real rows that its maker never saw", tmp_path / "unseen.csv")
    button(page, "Score it").click()
    expect(page.get_by_text("200 training rows and 200 test rows")).to_be_visible()
    finished(page)
    expect(f1).to_contain_text("0.")
    for title in ("Correlations", "Importance", "Conclusions"):
        visit(page, title)
        choose(page, "Generator", "theirs.csv")
    for title in ("Utility", "Privacy and export"):
        visit(page, title)
        expect(row).to_be_visible()
