"""How a run's tables were prepared and made."""

import streamlit as st

from engine.api.comparison import Comparison
from engine.figures.curves import losses
from engine.figures.style import colour
from engine.figures.tables import making_table
from pages.parts.shell.show import chart
from pages.parts.shell.text import literal


def about_run(view: Comparison) -> None:
    results = view.results
    if notes := view.notes:
        with st.expander(
            f"Notes on the data and scores ({len(notes)})", icon=":material/notes:", type="compact"
        ):
            st.markdown("\n".join(f"- {literal(note)}" for note in notes))
    details = st.expander(
        "How the tables were made",
        icon=":material/manufacturing:",
        type="compact",
        on_change="rerun",
    )
    if not details.open:
        return
    with details:
        st.html(making_table(results))
        longest = {r.cell.generator: r for r in results.cells if r.log and r.log.curve}
        with st.grid(3):
            for name, result in longest.items():
                with st.container():
                    st.caption(f"**{literal(result.label)}**")
                    figure = view.once(lambda one: losses(one.log, colour(one.cell)), result)
                    chart(figure, f"loss-{name}", results.schema.name, result.label)
