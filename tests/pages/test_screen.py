"""Widgets, the session and the address agree, and work starts with what is on screen."""

import pytest

from benchmarks.drivers.running import start, work_here
from engine.api.comparison import Comparison
from engine.store import runs
from engine.study.plan import plan_study
from engine.study.spec import Study
from tests.pages.driving import charts, enter, field, follow, open_app, plain, press, run, said, tab
from tests.tables import clinic

EPOCHS = "Epochs of copulagan, ctgan and tvae"


@pytest.fixture(scope="module")
def finished(home):
    study = Study(datasets=["clinic.csv"], generators=["independent"], replicates=1)
    ward = runs.add(home, study, [plan_study(study, clinic(120))])
    weak = start(home, "weak:80", ["cart", "independent"], 1)
    work_here(home)
    return {"ward": ward, "weak": weak}


@pytest.fixture
def started(home, finished):
    """Gives the runs that the test has started, the newest first."""

    def started():
        return [row["id"] for row in runs.rows_of_runs(home) if row["id"] not in finished.values()]

    yield started
    for one in started():
        runs.delete(home, one)


def pair(app):
    return field(app, "Across").value, field(app, "Up").value


def test_each_generator_shows_its_own_worst_pair_and_a_reload_shows_the_same(home, finished):
    weak, ward = (Comparison.load(home, finished[name]) for name in ("weak", "ward"))
    assert weak.worst_pair("cart") != weak.worst_pair("independent")
    app = open_app("correlations", run=weak.run)
    for generator in ("cart", "independent"):
        enter(app, "Generator", generator)
        assert pair(app) == weak.worst_pair(generator)
        assert "most is {} with {}, from".format(*pair(app)) in said(app)
    enter(app, "Up", "y")
    chosen = weak.worst_pair("independent")[0], "y"
    assert pair(app) == pair(open_app("correlations", **app.query_params)) == chosen
    enter(app, "Showing", ward.run)
    assert pair(app) == ward.worst_pair("independent")
    assert app.query_params == {"run": ward.run}


def test_a_run_of_another_table_shows_its_own_default_columns(finished):
    app = open_app("correlations", run=finished["weak"], view="Distributions", columns=["X2", "y"])
    assert charts(app) == ["distribution-2", "distribution-11"]
    enter(app, "Showing", finished["ward"])
    assert len(charts(app)) == 6
    follow(app, "conclusions")
    usual = field(app, "Adjusted for").value
    enter(app, "Showing", finished["weak"])
    enter(app, "Exposure", "X9")
    enter(app, "Showing", finished["ward"])
    assert field(app, "Adjusted for").value == usual != []
    assert charts(app) == ["effects"]


@pytest.mark.parametrize(
    ("page", "address", "shown"),
    [
        ("utility", {"score": "AUC"}, {"Score": "auc"}),
        ("conclusions", {"exposure": "X7", "adjust": ""}, {"Exposure": "X7", "Adjusted for": []}),
        ("privacy", {"known": ["X1", "X2"], "generator": "independent"}, {"known": ["X1", "X2"]}),
    ],
)
def test_a_link_opens_what_it_names_and_stays_as_it_is(finished, page, address, shown):
    address = {"run": finished["weak"], **address}
    app = open_app(page, **address)
    assert {name: field(app, name).value for name in shown} == shown
    assert run(app).query_params == address


def test_a_sweep_is_shown_as_typed_reopens_so_and_is_edited_from_its_source(
    home, finished, started
):
    app = open_app("what_if", run=finished["weak"])
    enter(app, "Values", "30 abc")
    press(app, "Run sweep")
    assert "Give whole numbers from 20 to 1,000,000, with spaces between." in said(app)
    assert not started()
    field(app, "Values").set_value("120,100,200")
    press(app, "Run sweep")
    (sweep,) = started()
    assert runs.study_of(home, sweep).sweep.values == (100, 120, 200)
    assert app.query_params == {"run": sweep}
    app = open_app("what_if", run=sweep)
    assert field(app, "Values").value == "100 120 200"

    tab(app, "Edit a correlation")
    enter(app, "Value", "0.5")
    press(app, "Run with these correlations")
    assert field(app, "On the left").value == finished["weak"]
    assert "weak:80 → weak:80 (edited correlations)" in said(app)
    assert "**Correlation of X1 and X2**: 0.74 → 0.50." in said(app)
    assert len(started()) == 2


def test_a_late_message_from_the_browser_does_not_bring_the_last_run_back(finished, started):
    app = open_app("what_if", run=finished["weak"])
    late = app._tree.get_widget_states()
    press(app, "Run sweep")
    # A poll carries every widget's value, as the browser knew it when the poll left.
    for _ in range(2):
        app._run(late)
        assert [field(app, "Showing").value] == started()


def test_a_side_by_side_link_to_an_unknown_run_says_so(finished):
    app = open_app("what_if", view="Two runs side by side", left="0000", right=finished["weak"])
    assert "no longer there" in said(app)
    assert (field(app, "On the left").value, charts(app)) == (None, [])
    enter(app, "On the left", finished["ward"])
    assert charts(app) == ["scores-left", "scores-right"]


def test_a_run_starts_with_what_was_typed_or_not_at_all(home, started):
    app = open_app()
    app.session_state["setting_up"] = True
    enter(run(app), "Edit single correlations", True)
    for label, wrong, advice, right in (
        ("Rows", "5", "a whole number from 20 to 1,000,000.", "1,200"),
        ("Value", "1.5", "a number from −1 to 1.", "-0,755"),
        (EPOCHS, "abc", "whole numbers from 1 to 100,000", "1 000"),
        ("Replicates", "2.5", "a whole number from 1 to 100.", "2"),
    ):
        field(app, label).set_value(wrong)
        press(app, "Run")
        assert f":red[Give {advice}" in said(app)
        assert f"Nothing was started. {label}: Give {advice}" in said(app)
        assert not started()
        field(app, label).set_value(right)
    press(app, "Run")
    study = runs.study_of(home, *started())
    simulation = study.datasets[0].simulation
    assert (simulation.rows, simulation.matrix[0][1]) == (1200, -0.755)
    assert (study.epochs, study.replicates) == ((1000,), 2)


def test_an_impossible_correlation_offers_the_nearest_possible_matrix(home, started):
    app = open_app()
    app.session_state["setting_up"] = True
    enter(run(app), "Edit single correlations", True)
    enter(app, "Value", "0.9")
    assert "No table can have these correlations" in said(app)
    assert "Run" not in [button.label for button in app.button]
    press(app, "Use the nearest valid matrix")
    nearest = float(field(app, "Value").value)
    assert 0.1 <= nearest < 0.9
    press(app, "Run")
    matrix = runs.study_of(home, *started()).datasets[0].simulation.matrix
    assert matrix[0][1] == pytest.approx(nearest, abs=0.005)
    assert "edited correlations" in plain(app.subheader[0].value)
    assert field(press(app, "Cancel"), "Resume")


def test_nothing_starts_if_a_default_moved_under_the_press(home, started):
    run_id = start(home, "strong:200", ["independent", "matched"], 1)
    app = open_app("privacy", run=run_id, view="Export a table")
    assert field(app, "Generator").value == "independent"
    work_here(home)
    press(app, "Make and check")
    assert field(app, "Generator").value == "matched"
    assert "The page changed just as you pressed" in said(app)
    assert not Comparison.load(home, run_id).results.exports
    press(app, "Make and check")
    assert Comparison.load(home, run_id).results.exports


def test_an_export_with_all_shares_0_is_a_message_in_the_form(home, finished):
    app = open_app("privacy", run=finished["weak"], view="Export a table")
    enter(app, "Columns to set", ["y"])
    for level in "01":
        field(app, f"y = {level} (%)").set_value("0")
    press(app, "Make and check")
    assert "Give some level of y a share above 0." in said(app)
    assert not Comparison.load(home, finished["weak"]).results.exports
