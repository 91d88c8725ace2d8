"""The whole dashboard without a browser."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

from engine.jobs.launch import place_lock
from engine.store import queue
from tests.tables import ROOT

FRAMED = """\
import runpy
from pages.parts.shell.show import frame
with frame():
    runpy.run_path({!r})
"""


@contextmanager
def opened(store):
    """Make it the store that pages open. The test is its runner, and calls `work_here`."""
    with pytest.MonkeyPatch.context() as patch, place_lock(store, queue.LOCAL):
        patch.setenv("SYNTHSCOPE_HOME", str(store.home))
        yield


def open_app(page="compare", **address):
    """Open a link in a new session. The tab in view is the address's `view`."""
    entry = Path(os.environ["SYNTHSCOPE_HOME"]).with_name("entry.py")
    if not entry.exists():
        # AppTest runs no `st.App`, but it does run the pages in a folder beside its script.
        entry.touch()
        entry.with_name("pages").mkdir()
        for real in (ROOT / "pages").glob("[a-z]*.py"):
            (entry.with_name("pages") / real.name).write_text(FRAMED.format(str(real)))
    return follow(AppTest.from_file(entry, default_timeout=120), page, **address)


def follow(app, page, **address):
    app.switch_page(f"pages/{page}.py")
    app.query_params = address
    return run(app)


def run(part):
    app = part.run()
    assert not app.exception
    return app


def field(app, name):
    """Find a widget by its label, or by the name of its slot."""
    widgets = (node for node in app if isinstance(node, Widget))
    (found,) = (
        one
        for one in widgets
        if name in (plain(getattr(one, "label", "")), (one.key or "").partition("--")[0])
    )
    return found


def enter(app, name, value):
    return run(field(app, name).set_value(value))


def press(app, label):
    return run(field(app, label).click())


def tabs(app):
    return [one.label for one in app.tabs]


def tab(app, title):
    key = next(node.key for node in app if node.type == "tab_container")
    app.session_state[key] = title
    return run(app)


def charts(app):
    return [chart.proto.id.split("-", 2)[2] for chart in app.get("plotly_chart")]


def said(app):
    parts = (*app.markdown, *app.caption, *app.warning, *app.info, *app.error, *app.get("html"))
    return plain("\n".join(part.value for part in parts))


def plain(markdown):
    return re.sub(r"\\(.)", r"\1", markdown.replace(":gray[]", ""))
