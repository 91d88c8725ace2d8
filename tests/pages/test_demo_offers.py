"""A demo offers nothing that it would then refuse."""

import pytest
import streamlit as st

from benchmarks.drivers.running import start, work_here
from engine.jobs.launch import place_lock
from engine.store import queue
from engine.store.database import Store, demo_home
from pages.parts.shell.hosting import VISITOR_COOKIE
from tests.pages.driving import enter, field, open_app, said


@pytest.fixture
def demo(home, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_DEMO", "1")
    # AppTest has no browser, and so no cookies.
    monkeypatch.setattr(type(st.context), "cookies", {VISITOR_COOKIE: "student"})
    store = Store(demo_home())
    with place_lock(store, queue.LOCAL):
        yield store


def test_too_large_a_run_cannot_be_pressed(demo):
    app = open_app()
    assert not field(app, "Run").disabled
    app = enter(enter(app, "Structure", "visits"), "Rows", "3000")
    assert field(app, "Run").disabled
    assert "at most 12,000 rows" in said(app)


def test_the_papers_long_cells_are_not_offered(demo):
    app = open_app("paper", view="What was run", table_name="weak:5000", classifier="GATE")
    offered = field(app, "Not run on it").options
    assert "cart" in offered
    assert not [label for label in offered if "10,000" in label or "great" in label]
    app = open_app("paper", view="Figures", figure="10. Correlations kept by the language model")
    assert "Run this cell" not in [button.label for button in app.button]


def test_a_sweep_suggests_only_what_the_demo_allows(demo):
    start(demo, [{"data": {"structure": "weak", "rows": 40, "features": 20}}], ["independent"], 1)
    work_here(demo)
    demo.query("UPDATE runs SET owner = ?", "student")
    app = enter(open_app("what_if"), "Vary", "features")
    assert field(app, "Values").value == "5 10 20"
    assert not field(app, "Run sweep").disabled
