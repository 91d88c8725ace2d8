"""Choosing the data: a simulation, a public table, or the user's own."""

import streamlit as st

from engine.api.offers import CATALOGUE, demo, first_look, needs_download
from engine.data.dataset import Dataset
from engine.data.designs import DESIGNS
from engine.data.simulation import (
    DECAY,
    FEWEST_ROWS,
    MOST_FEATURES,
    MOST_ROWS,
    Simulation,
    Structure,
)
from engine.errors import Refusal
from engine.figures.heatmaps import matrices
from engine.study.spec import Source
from pages.parts.setup.correlation_editor import MOST_EDITABLE, edit_correlations
from pages.parts.shell.hosting import is_demo, is_offered
from pages.parts.shell.show import KEPT, chart

SIMULATED, PUBLIC, OWN = "Simulated", "Public table", "Your own table"
MOST_SIMULATED_CELLS = 25_000_000


def pick_kind() -> str:
    kinds = [SIMULATED, PUBLIC] if is_demo() else [SIMULATED, PUBLIC, OWN]
    return st.segmented_control("Data", kinds, default=SIMULATED, required=True, key="kind", **KEPT)


def pick_public() -> Source | None:
    entries = {e.title: e for e in CATALOGUE.values() if is_offered(e.title)}
    entry = entries[st.selectbox("Table", entries, key="public", **KEPT)]
    st.caption(entry.description)
    wanted = st.session_state.setdefault("downloads", set())
    if needs_download(entry) and entry.name not in wanted:
        if not st.button("Download it from Kaggle", icon=":material/download:"):
            return None
        wanted.add(entry.name)
    return Source(data=entry.name)


def pick_simulation() -> Source | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        structure = st.selectbox(
            "Structure",
            [*Structure, *DESIGNS],
            index=2,
            key="structure",
            help="The paper's features, correlated strongly, weakly or with alternating signs. "
            f"Or a clinical study whose true effect is known: {', '.join(DESIGNS)}. "
            "There, Rows counts the patients.",
            width=135,
            **KEPT,
        )
        most = demo.MOST_ROWS if is_demo() else MOST_ROWS
        rows = st.number_input("Rows", FEWEST_ROWS, most, 500, 500, key="rows", width=125, **KEPT)
        if structure in DESIGNS:
            return Source(data=f"{structure}:{rows}")
        with st.popover("More"):
            simulation = _more(Simulation(structure=structure, rows=rows))
    if simulation.rows * simulation.features > MOST_SIMULATED_CELLS:
        raise Refusal(f"Rows times features can be at most {MOST_SIMULATED_CELLS:,}.")
    if simulation.features <= MOST_EDITABLE and st.session_state.get("editing"):
        edited = edit_correlations(simulation)
        return None if edited is None else Source(data=edited)
    return Source(data=simulation)


@st.cache_resource(
    max_entries=4, show_spinner="Reading the data…", hash_funcs={Source: Source.model_dump_json}
)
def load(source: Source, seed: int) -> Dataset:
    return source.load(seed)


def preview(dataset: Dataset) -> None:
    kept = st.session_state.get("preview")
    if kept is None or kept[0] is not dataset:
        matrix, labels = first_look(dataset)
        title = f"{len(dataset.train):,} training rows, {len(dataset.schema.used)} columns"
        kept = st.session_state["preview"] = dataset, matrices({title: matrix}, labels, 350)
    chart(kept[1], "preview", dataset.schema.name)


def _more(paper: Simulation) -> Simulation:
    most = demo.MOST_COLUMNS - 1 if is_demo() else MOST_FEATURES
    alternates = paper.structure is Structure.ALTERNATING
    features = st.number_input("Features", 2, most, paper.features, key="features", **KEPT)
    decay = st.slider(
        "Decay α",
        0.01,
        2.0,
        DECAY[paper.structure],
        key=f"decay-{paper.structure}",
        help="Correlations fall as exp(−α × distance).",
        **KEPT,
    )
    alternate = st.toggle("Alternating signs", alternates, key=f"signs-{paper.structure}", **KEPT)
    written = st.text_input(
        "Coefficients of X1, X2, …",
        " ".join(map(str, paper.coefficients)),
        help="Separated by spaces. Features past the last one do not affect the target.",
        key="coefficients",
        **KEPT,
    )
    band = st.slider(
        "Coin-toss band",
        0.0,
        1.0,
        paper.band,
        help="Rows whose score lies within this share of its median get a random outcome.",
        key="band",
        **KEPT,
    )
    st.toggle("Edit single correlations", key="editing", disabled=features > MOST_EDITABLE, **KEPT)
    try:
        return Simulation(
            structure=paper.structure,
            rows=paper.rows,
            features=features,
            decay=None if decay == DECAY[paper.structure] else decay,
            alternate=None if alternate == alternates else alternate,
            coefficients=tuple(
                float(word.rstrip(",;")) for word in written.replace("−", "-").split()
            ),
            band=band,
        )
    except ValueError as error:
        raise Refusal(
            "Write the coefficients as numbers with spaces between: 0.5 1.5 -0.25"
        ) from error
