import re

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import (
    Server,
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
    visit,
)
from benchmarks.drivers.running import command, finish, is_gone, start, trainer, until
from engine.store import progress, runs
from engine.store.progress import Stage


def see_every_result(page, predictor):
    visit(page, "Correlations")
    expect(chart(page, "heatmaps").locator(".hm image")).to_have_count(3)
    expect(chart(page, "pair").locator(".point").first).to_be_attached()
    visit(page, "Utility")
    for name in ("f1_forest-by-correlation_distance", "pmse-by-correlation_distance"):
        expect(chart(page, name).locator(".scatterlayer .point")).to_have_count(44)
    visit(page, "Importance")
    expect(chart(page, "importance").locator(".barlayer .trace")).to_have_count(4)
    expect(chart(page, "importance")).to_contain_text(predictor)


def test_one_click_gives_results_through_a_reload_and_a_restart(server, page):
    page.goto(f"{server.url}/importance")
    expect(page.get_by_text("Nothing to show yet")).to_be_visible()
    visit(page, "Compare")
    expect(chart(page, "preview")).to_be_visible()
    page.get_by_label("Rows", exact=True).fill("5")
    button(page, "Run").click()
    expect(page.get_by_text("Nothing was started. Rows: Give a whole number")).to_be_visible()
    enter(page, "Rows", 500)
    button(page, "Run").click()
    expect(button(page, "Cancel")).to_be_visible()
    page.reload()
    finished(page)
    expect(page.locator(".ss-verdict h2")).to_contain_text("matched")
    see_every_result(page, "★ X2")
    choose(page, "Generator", "cart")
    link = page.url
    assert re.search(r"run=\w+", link)
    start(server.store)
    server.restart()
    page.goto("about:blank")
    page.goto(link)
    expect(page.get_by_text("From cart you would pick")).to_be_visible()
    expect(page.get_by_test_id("stSidebar").get_by_role("combobox")).to_have_value(
        re.compile("alternating:500")
    )


@pytest.mark.slow
def test_breast_cancer_gives_results_though_the_app_is_killed(server, page):
    page.goto(server.url)
    press(page, "Public table")
    expect(page.get_by_text("breast biopsies")).to_be_visible()
    button(page, "Run").click()
    expect(button(page, "Cancel")).to_be_visible()
    link, run = page.url, runs.rows_of_runs(server.store)[0]["id"]
    page.goto("about:blank")
    server.__exit__()
    until(lambda: progress.status(server.store, run).stage is Stage.FINISHED)
    server.__enter__()
    page.goto(link)
    finished(page)
    see_every_result(page, "worst")
    visit(page, "Correlations")
    for name in ("All generators", "With the target", "Distributions"):
        tab(page, name)
        expect(page.locator(".js-plotly-plot:visible").first).to_be_visible()
    visit(page, "Conclusions")
    expect(chart(page, "effects")).to_be_visible()
    tab(page, "Subgroups")
    expect(page.locator(".ss-table:visible")).to_contain_text("Share of rows")
    tab(page, "Impossible patients")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("never exceeds")


def test_a_click_on_the_heatmap_shows_that_pair_and_figures_download(server, page, tmp_path):
    run = start(server.store, "weak:200")
    finish(server.store, run)
    page.goto(f"{server.url}/correlations?run={run}")
    settle(page)
    cell = chart(page, "heatmaps").locator(".subplot.x3y3 .point").nth(11 * 4 + 6)
    box = cell.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    expect(page.locator(".hovertext")).to_contain_text("X5 with X7")
    page.mouse.down()
    page.mouse.up()
    expect(chart(page, "pair").locator(".xtitle")).to_have_text("X7")
    expect(chart(page, "pair").locator(".ytitle")).to_have_text("X5")
    for kind, start_of_file in (("PNG", b"\x89PNG"), ("SVG", b"<svg")):
        press(page, kind)
        chart(page, "heatmaps").hover()
        with page.expect_download() as started:
            chart(page, "heatmaps").get_by_label("Download plot").click()
        assert started.value.path().read_bytes().startswith(start_of_file)


def test_a_classifier_is_added_to_a_finished_run(server, page, tmp_path):
    run = start(server.store, "strong:150")
    finish(server.store, run)
    page.goto(f"{server.url}/utility?run={run}")
    press(page, "XGBoost")
    button(page, "Add XGBoost").click()
    expect(
        chart(page, "f1_xgboost-by-correlation_distance").locator(".scatterlayer .point")
    ).to_have_count(3)
    visit(page, "Privacy and export")
    tab(page, "Report and scores")
    assert "f1_xgboost" in download(page, "Download scores", tmp_path).read_text(encoding="utf-8")
    assert '"xgboost"' in download(page, "Download study file", tmp_path).read_text()


def test_a_long_training_asks_first_and_is_cancelled_while_a_quick_run_finishes(
    server, page, new_page
):
    page.goto(server.url)
    enter(page, "Rows", "10 000")
    tick_only(page, "ctgan")
    press(page, "Settings")
    enter(page, "Epochs of copulagan, ctgan and tvae", "10,000")
    page.locator("h1").click()
    button(page, "Run").click()
    expect(page.get_by_role("dialog")).to_contain_text("It will take about")
    button(page, "Run anyway").click()
    expect(
        page.get_by_text(re.compile(r"epoch \d+ of 10,000 · [\d,]+ weight updates"))
    ).to_be_visible()
    expect(page.locator("[class*=st-key-loss-ctgan] .js-plotly-plot")).to_be_visible()
    worker = trainer(server.store)
    quick = new_page()
    quick.goto(server.url)
    press(quick, "New comparison")
    enter(quick, "Rows", 222)
    tick_only(quick, "cart")
    button(quick, "Run").click()
    expect(quick.locator("h3")).to_have_text("alternating:222")
    finished(quick)
    assert not is_gone(worker)
    button(page, "Cancel").click()
    expect(button(page, "Resume")).to_be_visible()
    until(lambda: is_gone(worker), 10)


def test_back_returns_to_the_run_before(server, page):
    """This guards our use of Streamlit's private `is_history_navigation`."""
    for data in ("weak:50", "strong:50"):
        finish(server.store, start(server.store, data))
    page.goto(server.url)
    finished(page)
    choose(page, "Showing", "weak:50 · cart")
    expect(page.locator("h3")).to_have_text("weak:50")
    page.go_back()
    expect(page.locator("h3")).to_have_text("strong:50")
    visit(page, "Correlations")
    tab(page, "With the target")
    page.go_back()
    expect(chart(page, "heatmaps")).to_be_visible()
    visit(page, "Runs")
    button(page, "Open").last.click()
    expect(page.locator("h3")).to_have_text("weak:50")


def test_two_dashboards_and_a_command_share_a_store_and_see_a_deletion(server, page, new_page):
    command(server.store, "compare", "weak:123", "--generators", "cart", "--replicates", 1)
    run = runs.rows_of_runs(server.store)[0]["id"]
    with Server(server.store) as second:
        other = new_page()
        other.goto(f"{second.url}/?run={run}")
        finished(other)
        page.goto(f"{server.url}/runs")
        card = page.locator(f".st-key-run-{run}")
        button(card, "Rename").click()
        enter(page, "Name", "**mine** :red[x]")
        expect(card).to_contain_text("**mine** :red[x]")
        button(card, "Delete").click()
        button(page, "Delete for good").click()
        expect(card).to_have_count(0)
        visit(other, "Utility")
        expect(other.get_by_text("it has been deleted")).to_be_visible()
