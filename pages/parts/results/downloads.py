"""A run's report, its scores, and the file that repeats it."""

import streamlit as st

from engine.api.comparison import Comparison


def run_downloads(view: Comparison) -> None:
    results = view.results
    offers = (
        (
            "Report",
            "For a supervisor or an ethics board: the verdict, figures, methods, settings and "
            "versions in one file that opens offline. It holds no patient's row.",
            "report.html",
            view.report,
        ),
        (
            "Scores",
            "Every score of every replicate, one a row, for your own analysis.",
            "scores.csv",
            view.scores_csv,
        ),
        (
            "Study file",
            "`synthscope study study.toml` repeats this run. A table of your own "
            "must lie beside it.",
            "study.toml",
            results.study.to_toml,
        ),
    )
    with st.grid(3, min_column_width=240):
        for title, text, name, content in offers:
            with st.card(title):
                st.caption(text)
                st.download_button(
                    f"Download {title.lower()}",
                    content,
                    name,
                    icon=":material/download:",
                    on_click="ignore",
                )
    st.caption(
        "To save a figure, point at it and press its camera button. The sidebar chooses between "
        "PNG and SVG."
    )
