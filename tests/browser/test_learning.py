import re

from playwright.sync_api import expect

from engine.store import runs
from tests.browser.driving import button, chart, choose, enter, press, settle, tab
from tests.running import finish, start


def metric(page, name):
    return page.get_by_test_id("stMetric").filter(has_text=name).get_by_test_id("stMetricValue")


def open_lesson(page, number):
    with page.expect_popup() as opened:
        page.get_by_role("link", name=f"Open lesson {number}").click()
    return opened.value


def test_the_paper_study_shows_on_an_empty_store(server, page):
    page.goto(f"{server.url}/paper")
    claims = page.locator(".ss-prose tbody")
    expect(claims).to_have_count(10)
    expect(claims.first).to_contain_text(re.compile(r"on \d+ of \d+ tables"))
    expect(claims.filter(has_text="Language models")).to_contain_text("not tested")
    tab(page, "Figures")
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    choose(page, "Figure", "10. Correlations kept by the language model")
    expect(chart(page, "notable").locator(".hm image")).to_have_count(3)
    expect(button(page, "Run this cell")).to_be_visible()
    assert not runs.listed(server.store)


def test_a_lessons_link_opens_the_sliders_which_move_the_scores(server, page):
    lessons = page
    lessons.goto(f"{server.url}/paper?view=Lessons")
    page = open_lesson(lessons, 3)
    expect(metric(page, "Target slope")).to_have_text(re.compile(r"0\.6\d+"))
    expect(metric(page, "Target agreement")).to_have_text(re.compile(r"0\.9[89]\d|1\.000"))
    page.get_by_role("slider", name="Change their ratios").press("End")
    expect(metric(page, "Target agreement")).to_have_text(re.compile(r"−?0\.[0-6]\d+"))
    expect(chart(page, "distorted-importance")).to_be_visible()
    expect(chart(open_lesson(lessons, 4), "notable")).to_contain_text("ctgan, 300 epochs")
    assert not runs.listed(server.store)


def test_a_sweep_fills_in_curves_and_stands_beside_its_origin(server, page):
    finish(server.store, start(server.store, "alternating:200", ["cart", "independent"]))
    page.goto(f"{server.url}/what_if")
    settle(page)
    choose(page, "Vary", "Label noise")
    enter(page, "Values", "0 0.3 0.6")
    button(page, "Run sweep").click()
    expect(chart(page, "sweep-f1_forest").locator(".scatterlayer .point")).to_have_count(9)
    expect(chart(page, "sweep-f1_forest").locator(".scatterlayer .js-fill")).to_have_count(3)
    tab(page, "Two runs side by side")
    for side in ("left", "right"):
        expect(chart(page, f"scores-{side}")).to_be_visible()


def test_an_impossible_correlation_offers_the_nearest_possible_matrix(server, page):
    page.goto(server.url)
    settle(page)
    press(page, "More")
    press(page, "Edit single correlations")
    page.locator("h1").click()
    enter(page, "Value", 0.9)
    button(page, "Set").click()
    expect(page.get_by_text("No table can have these correlations")).to_be_visible()
    button(page, "Use the nearest valid matrix").click()
    button(page, "Run").click()
    expect(page.locator("h3")).to_contain_text("edited correlations")
    button(page, "Cancel").click()
    expect(button(page, "Resume")).to_be_visible()
