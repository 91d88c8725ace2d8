import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    button,
    download,
    finished,
    settle,
)
from benchmarks.drivers.running import finish
from engine.store import runs
from engine.study.plan import plan_study
from engine.study.spec import Study
from tests.export.exporting import split_trial


def set_column(page, name):
    page.get_by_test_id("stMultiSelect").get_by_role("combobox").fill(name)
    page.get_by_role("option", name=name, exact=True).click()
    page.keyboard.press("Escape")
    settle(page)


def set_value(page, label, value):
    """By the label as it is shown, since the field's own name is escaped for Markdown."""
    field = page.get_by_test_id("stTextInput").filter(has_text=label).locator("input")
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def test_a_cohort_is_changed_seen_to_follow_and_downloaded(server, page, tmp_path):
    study = Study(datasets=["trial.csv"], generators=["matched"], replicates=1)
    finish(server.store, runs.add(server.store, study, [plan_study(study, split_trial(1000))]))
    page.goto(f"{server.url}/what_if?view=Change+the+cohort")
    set_column(page, "diabetes")
    set_value(page, "diabetes = yes (%)", 40)
    set_value(page, "diabetes = no (%)", 40)
    button(page, "Make this cohort").click()
    expect(page.get_by_text("add up to 80.0%, not 100%")).to_be_visible()
    set_value(page, "diabetes = no (%)", 60)
    set_column(page, "age")
    set_value(page, "Mean of age", 88)
    button(page, "Make this cohort").click()
    expect(page.get_by_text("Ask for a smaller change")).to_be_visible()
    set_value(page, "Mean of age", 70)
    button(page, "Make this cohort").click()
    finished(page)
    rows = page.locator(".ss-table").first.get_by_role("row")
    real, _, made = rows.filter(has_text="died = yes").locator("td").all_inner_texts()
    assert float(made.rstrip("%")) > float(real.rstrip("%")) + 3
    expect(rows.filter(has_text="Hazard ratio of arm")).to_be_visible()
    expect(page.get_by_text("no causal claim").first).to_be_visible()
    expect(page.locator(".ss-verdict")).to_contain_text("those of a rehearsal")
    table = pd.read_csv(download(page, "Download table", tmp_path))
    assert len(table) == 1000
    assert table.age.mean() == pytest.approx(70, abs=0.4)
    assert (table.diabetes == "yes").mean() == pytest.approx(0.4, abs=0.015)
