import sys

from playwright.sync_api import expect

from benchmarks.drivers.browser import Server
from tests.tables import ROOT

TEXTS = [
    "![x](http://a.invalid/x.png) [y](https://b.invalid) www.c.invalid d@e.invalid",
    '<a href="http://b.invalid">y</a> <b>z</b> &amp; <br>',
    ":smile: :+1: :red[x] :material/home: :streamlit: strong:500 a:b",
    "a -> b <- c <-> d -- e >= f <= g ~= h",
    "# *a* __b__ `c` ~~d~~ $e$ | f | \\ [^1]",
    "1. item",
]


def test_any_text_shows_exactly_as_typed(store, page, tmp_path):
    script = tmp_path / "texts.py"
    script.write_text(
        "import streamlit as st\nfrom pages.parts.shell.text import literal\n"
        f"for text in {TEXTS!r}:\n"
        "    st.markdown(literal(text))\n    st.warning(literal(text))\n    "
        "st.button(literal(text))\n"
    )
    program = [sys.executable, "-m", "streamlit", "run", str(script)]
    with Server(store, program=program, cwd=ROOT) as server:
        page.goto(server.url)
        shown = page.get_by_test_id("stMain").locator("[data-testid=stMarkdownContainer]:visible")
        expect(shown).to_have_text([text for text in TEXTS for _ in range(3)])
        expect(shown.locator("a, img, em, strong, code, del, li")).to_have_count(0)
