"""The review step, driven as a user would."""

import pytest
from streamlit.testing.v1 import AppTest

from pages.parts.review.step import REVIEW
from tests.awkward import base
from tests.ingest.people import visits
from tests.pages.driving import field
from tests.rules.made import with_derived


def page():
    import streamlit as st

    from pages.parts.review.step import own_table
    from pages.parts.shell.state import drawing

    with drawing():
        _, st.session_state["dataset"] = own_table(1) or (None, None)


def uploaded(content):
    app = AppTest.from_function(page, default_timeout=60).run()
    assert app.session_state["dataset"] is None
    return field(app, "table_file").upload("table.csv", content.encode()).run()


def schema(app):
    assert not app.exception
    return app.session_state["dataset"].schema


@pytest.fixture
def app():
    return uploaded(base(90).assign(size=list("SML") * 30).to_csv(index=False))


def test_a_rerun_that_changed_nothing_prepares_nothing_again(app):
    first = app.session_state["dataset"]
    assert app.run().session_state["dataset"] is first


def test_the_target_its_positive_class_and_its_threshold_can_be_picked(app):
    field(app, "table_target").select("ill").run()
    field(app, "table_positive").select("no").run()
    assert (schema(app).target, schema(app).positive) == ("ill", "no")
    field(app, "table_target").select("pressure").run()
    field(app, "table_threshold").set_value(140).run()
    assert schema(app).column("pressure").levels == ("below 140", "at least 140")


def test_a_column_can_be_corrected(app):
    field(app, "table_column").select("size").run()
    field(app, "table_kind").select("ordinal").run()
    field(app, "table_levels").set_value(["S", "M"]).run()
    assert schema(app).column("size").levels == ("S", "M", "L")
    field(app, "table_missing").set_value(["M"]).run()
    assert schema(app).column("size").levels == ("S", "L")
    field(app, "table_left_out").check().run()
    assert not schema(app).column("size").used


def test_a_choice_that_is_refused_can_be_taken_back(app):
    field(app, "table_column").select("size").run()
    field(app, "table_kind").select("date").run()
    assert app.session_state["dataset"] is None
    assert "not dates" in app.error[0].value
    field(app, "table_kind").select("nominal").run()
    assert schema(app).column("size").used


def test_a_formula_can_be_unticked_and_a_rule_added_or_taken_back():
    app = uploaded(with_derived("bmi").to_csv(index=False))
    assert [formula.column for formula in schema(app).formulas] == ["bmi"]
    field(app, "table_computed_bmi").uncheck().run()
    assert schema(app).formulas == ()
    field(app, "table_rules").set_value("![a](b) > 0").run()
    assert "cannot be used" in app.error[0].value
    assert "![a](b)" not in app.error[0].value
    field(app, "table_rules").set_value("sbp > dbp\n").run()
    assert [check.statement for check in schema(app).checks] == ["sbp > dbp"]


def test_saved_choices_can_be_loaded(app):
    field(app, "table_choices_file").upload("columns.toml", b'target = "ill"').run()
    assert schema(app).target == field(app, "table_target").value == "ill"


def test_an_ambiguous_file_is_a_question_with_the_users_text_escaped():
    app = uploaded(base(90).assign(**{"![a](b)": ["01/02/2024", "03/04/2024"] * 45}).to_csv())
    assert "![a](b)" not in field(app, "table_answer").label
    field(app, "table_answer").set_value("month-first").run()
    assert app.session_state["screen"].chosen[REVIEW].choices.date_order == "month-first"
    assert app.session_state["dataset"].train["![a](b)"].min().month == 1


def test_a_file_that_cannot_be_read_is_a_message():
    app = uploaded("%PDF-1.7")
    assert not app.exception
    assert "not a table" in app.error[0].value


def test_doubtful_patients_are_a_question_and_the_answer_can_be_changed():
    app = uploaded(visits(60, 6)[["sbp", "k", "disease", "ill"]].to_csv(index=False))
    assert app.session_state["dataset"].patients is not None
    field(app, "table_linked").set_value("none").run()
    assert app.session_state["dataset"].patients is None
    field(app, "table_patient").select("k").run()
    assert schema(app).linked_by == ("k",)
    assert not app.radio
