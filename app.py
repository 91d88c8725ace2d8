"""Synthscope's dashboard: `streamlit run app.py`, or the command `synthscope`."""

from pathlib import Path

import streamlit as st

from pages.parts.shell import device
from pages.parts.shell.hosting import MIDDLEWARE, lifespan
from pages.parts.shell.show import frame

PARTS = Path(__file__).parent / "pages" / "parts"


def page(name: str, title: str, icon: str) -> st.Page:
    return st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:")


def main() -> None:
    st.set_page_config(page_icon=str(PARTS / "icon.svg"), layout="wide", initial_sidebar_state=250)
    st.logo(str(PARTS / "logo.svg"), size="large", icon_image=str(PARTS / "icon.svg"))
    sections = {
        "": [page("compare", "Compare", "compare_arrows"), page("runs", "Runs", "history")],
        "Explore a run": [
            page("correlations", "Correlations", "grid_on"),
            page("utility", "Utility", "scatter_plot"),
            page("importance", "Importance", "bar_chart"),
            page("conclusions", "Conclusions", "balance"),
            page("courses", "Courses", "timeline"),
            page("privacy", "Privacy and export", "shield"),
        ],
        "Learn": [page("what_if", "What if", "tune"), page("paper", "Paper study", "school")],
    }
    current = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{current.title} · Synthscope")
    device.mount()
    with frame():
        current.run()


# As an App, it also handles a link that is opened straight after a restart.
app = st.App(main, middleware=MIDDLEWARE, lifespan=lifespan)
