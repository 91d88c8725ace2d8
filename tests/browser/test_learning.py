import re

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import button, chart, choose, enter, settle, tab
from benchmarks.drivers.running import finish, start
from engine.store import runs
from engine.store.loading import load_run
from engine.study.plan import plan_study
from engine.study.spec import Study
from tests.tables import clinic


def metric(page, name):
    return page.get_by_test_id("stMetric").filter(has_text=name).get_by_test_id("stMetricValue")


def open_lesson(page, number):
    with page.expect_popup() as opened:
        page.get_by_role("link", name=f"Open lesson {number}").click()
    return opened.value


def test_the_paper_study_shows_on_an_empty_store(server, page):
    page.goto(f"{server.url}/paper")
    claims = page.locator(".ss-prose tbody")
    expect(claims).to_have_count(11)
    expect(claims.last).to_contain_text("diffusion")
    expect(claims.first).to_contain_text(re.compile(r"on \d+ of \d+ tables"))
    expect(claims.filter(has_text="Language models")).to_contain_text("of 3 tables")
    expect(claims.filter(has_text="not tested")).to_have_count(0)
    tab(page, "Figures")
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    choose(page, "Figure", "10. Correlations kept by the language model")
    expect(chart(page, "notable").locator(".hm image")).to_have_count(3)
    expect(button(page, "Run this cell")).to_be_visible()
    assert not runs.rows_of_runs(server.store)


def test_a_lessons_link_opens_the_sliders_which_move_the_scores(server, page):
    lessons = page
    lessons.goto(f"{server.url}/paper?view=Lessons")
    page = open_lesson(lessons, 3)
    expect(metric(page, "Target slope")).to_have_text(re.compile(r"0\.6\d+"))
    expect(metric(page, "Target agreement")).to_have_text(re.compile(r"0\.9[89]\d|1\.000"))
    page.get_by_role("slider", name="Change their ratios").press("End")
    expect(metric(page, "Target agreement")).to_have_text(re.compile(r"−?0\.[0-7]\d+"))
    expect(chart(page, "distorted-importance")).to_be_visible()
    expect(chart(open_lesson(lessons, 4), "notable")).to_contain_text("ctgan, 300 epochs")
    assert not runs.rows_of_runs(server.store)


def test_a_sweep_fills_in_curves_and_stands_beside_its_origin(server, page):
    finish(server.store, start(server.store, "alternating:200", ["cart", "independent"]))
    page.goto(f"{server.url}/what_if")
    settle(page)
    choose(page, "Vary", "Label noise")
    # Without Enter, so that the values and the press reach the server on each other's heels.
    page.get_by_label("Values", exact=True).fill("0,0.3,0.6")
    button(page, "Run sweep").click()
    expect(chart(page, "sweep-f1_forest").locator(".scatterlayer .point")).to_have_count(9)
    expect(chart(page, "sweep-f1_forest").locator(".scatterlayer .js-fill")).to_have_count(3)
    tab(page, "Two runs side by side")
    for side in ("left", "right"):
        expect(chart(page, f"scores-{side}")).to_be_visible()


def test_an_edited_correlation_is_run_and_set_beside_its_origin(server, page):
    origin = start(server.store, "weak:200")
    page.goto(f"{server.url}/what_if?view=Edit+a+correlation")
    expect(button(page, "Run with these correlations")).to_be_disabled()
    enter(page, "Value", 0.5)
    button(page, "Run with these correlations").click()
    difference = page.get_by_text("weak:200 → weak:200 (edited correlations)")
    expect(difference).to_be_visible()
    expect(chart(page, "scores-right").locator(".scatterlayer .point")).to_have_count(3)
    (edited,) = (run["id"] for run in runs.rows_of_runs(server.store) if run["id"] != origin)
    assert runs.study_of(server.store, edited).datasets[0].data.matrix[0][1] == 0.5
    start(server.store, "strong:100")
    page.reload()
    expect(difference).to_be_visible()
    choose(page, "On the left", "strong:100 · cart")
    expect(page.get_by_text("strong:100 → weak:200 (edited correlations)")).to_be_visible()


@pytest.mark.slow
def test_one_sweep_follows_another_on_a_table_whose_file_is_gone(server, page):
    study = Study(datasets=["clinic.csv"], generators=["independent"], replicates=1)
    runs.add(server.store, study, [plan_study(study, clinic(200))])
    page.goto(f"{server.url}/what_if")
    for vary in ("Label noise", "Sample size"):
        settle(page)
        choose(page, "Vary", vary)
        button(page, "Run sweep").click()
        expect(chart(page, "sweep-pmse")).to_contain_text(vary)
    assert [
        one.train_rows for one in load_run(server.store, runs.rows_of_runs(server.store)[0]["id"])
    ] == [
        25,
        50,
        100,
        200,
    ]


@pytest.mark.slow
def test_a_sweep_may_hold_values_that_give_the_same_table(server, page):
    finish(server.store, start(server.store, "strong:100"))
    page.goto(f"{server.url}/what_if")
    settle(page)
    choose(page, "Vary", "Label noise")
    enter(page, "Values", "0 0.001 0.5")
    button(page, "Run sweep").click()
    expect(chart(page, "sweep-pmse").locator(".scatterlayer").first).to_be_visible()
    expect(chart(page, "sweep-f1_forest").locator(".scatterlayer .point")).to_have_count(6)
