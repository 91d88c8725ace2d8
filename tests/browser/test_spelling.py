"""A file's own spelling on the pages: in the review, the download and a supplied table."""

import numpy as np
import pandas as pd
import pyreadstat
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    button,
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


def test_a_table_is_downloaded_as_it_was_spelled_or_plain(server, page, tmp_path):
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {
            "вес": rng.normal(80, 12, 300).round(1),
            "день": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, 300), "D"),
            "АД": [f"{n + 40}/{n - n % 7}" for n in rng.integers(60, 110, 300)],
            "исход": rng.choice(["болен", "здоров"], 300),
        }
    )
    options = {"index": False, "sep": ";", "decimal": ",", "encoding": "cp1251"}
    real.to_csv(tmp_path / "real.csv", date_format="%d.%m.%Y", **options)
    real.to_csv(tmp_path / "made.csv", date_format="%m/05/%Y", **options)
    page.goto(server.url)
    press(page, "Your own table")
    upload(page, "Your table", tmp_path / "real.csv")
    expect(page.get_by_text("The text was read as Cyrillic")).to_be_visible()
    tick_only(page, "independent")
    button(page, "Run").click()
    finished(page)

    page.get_by_text("Add a table made elsewhere").click()
    upload(page, "A synthetic table", tmp_path / "made.csv")
    press(page, "Score it")
    expect(page.get_by_text("does a date start with the day or the month?")).to_be_visible()
    button(page, "File settings").click()
    choose(page, "Dates start with", "The month, as in 01/31")
    page.locator("h1").click()
    press(page, "Score it")
    expect(page.get_by_text("does a date start with the day or the month?")).to_have_count(0)
    finished(page)

    visit(page, "Privacy and export")
    tab(page, "Export a table")
    button(page, "Make and check").click()
    expect(button(page, "Download table")).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    assert download(page, "Download table", tmp_path).read_text("cp1251").startswith("вес;день;АД;")
    page.get_by_text("Spell it as my file").click()
    settle(page)
    assert download(page, "Download table", tmp_path).read_text("utf-8-sig").startswith("вес,день,")
    press(page, "SPSS")
    table, _ = pyreadstat.read_sav(download(page, "Download table", tmp_path))
    assert table["АД"].str.fullmatch(r"\d+/\d+").all()
