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
from pages.parts.shell import fields
from pages.parts.shell.hosting import is_demo, is_offered
from pages.parts.shell.show import chart
from pages.parts.shell.state import Slot
from pages.parts.shell.typed import Numbers

SIMULATED, PUBLIC, OWN = "Simulated", "Public table", "Your own table"
MOST_SIMULATED_CELLS = 25_000_000
KIND, IS_EDITING = Slot("kind"), Slot("editing")


def pick_kind() -> str:
    kinds = [SIMULATED, PUBLIC] if is_demo() else [SIMULATED, PUBLIC, OWN]
    return fields.segments("Data", kinds, KIND)


def pick_public() -> Source | None:
    entries = {e.title: e for e in CATALOGUE.values() if is_offered(e.title)}
    entry = entries[fields.select("Table", entries, Slot("public"))]
    st.caption(entry.description)
    wanted = Slot("download", entry.name)
    if needs_download(entry) and not wanted.get():
        if not st.button("Download it from Kaggle", icon=":material/download:"):
            return None
        wanted.put(True)
    return Source(data=entry.name)


def pick_simulation() -> Source | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        structure = fields.select(
            "Structure",
            [*Structure, *DESIGNS],
            Slot("structure"),
            Structure.ALTERNATING,
            help="The paper's features, correlated strongly, weakly or with alternating signs. "
            f"Or a clinical study whose true effect is known: {', '.join(DESIGNS)}. "
            "There, Rows counts the patients.",
            width=135,
        )
        most = demo.MOST_ROWS if is_demo() else MOST_ROWS
        rows = fields.number("Rows", Slot("rows"), 500, Numbers(FEWEST_ROWS, most), width=125)
        if structure in DESIGNS:
            return Source(data=f"{structure}:{rows}")
        with st.popover("More"):
            simulation = _more(Simulation(structure=structure, rows=rows))
    if simulation.rows * simulation.features > MOST_SIMULATED_CELLS:
        raise Refusal(f"Rows times features can be at most {MOST_SIMULATED_CELLS:,}.")
    if simulation.features <= MOST_EDITABLE and IS_EDITING.get():
        edited = edit_correlations(simulation)
        return None if edited is None else Source(data=edited)
    return Source(data=simulation)


@st.cache_resource(
    max_entries=4, show_spinner="Reading the data…", hash_funcs={Source: Source.model_dump_json}
)
def load(source: Source, seed: int) -> Dataset:
    return source.load(seed)


def preview(dataset: Dataset) -> None:
    slot = Slot("preview")
    kept = slot.get()
    if kept is None or kept[0] is not dataset:
        matrix, labels = first_look(dataset)
        title = f"{len(dataset.train):,} training rows, {len(dataset.schema.used)} columns"
        kept = dataset, matrices({title: matrix}, labels, 350)
        slot.put(kept)
    chart(kept[1], "preview", dataset.schema.name)


def _more(paper: Simulation) -> Simulation:
    most = demo.MOST_COLUMNS - 1 if is_demo() else MOST_FEATURES
    alternates = paper.structure is Structure.ALTERNATING
    features = fields.number("Features", Slot("features"), paper.features, Numbers(2, most))
    decay = fields.slider(
        "Decay α",
        [step / 100 for step in range(1, 201)],
        Slot("decay", paper.structure),
        DECAY[paper.structure],
        help="Correlations fall as exp(−α × distance).",
    )
    alternate = fields.switch("Alternating signs", Slot("signs", paper.structure), alternates)
    coefficients = fields.numbers(
        "Coefficients of X1, X2, …",
        Slot("coefficients"),
        paper.coefficients,
        Numbers(is_whole=False),
        help="Separated by spaces. Features past the last one do not affect the target.",
    )
    band = fields.slider(
        "Coin-toss band",
        [step / 100 for step in range(101)],
        Slot("band"),
        paper.band,
        help="Rows whose score lies within this share of its median get a random outcome.",
    )
    fields.switch("Edit single correlations", IS_EDITING, disabled=features > MOST_EDITABLE)
    return Simulation(
        structure=paper.structure,
        rows=paper.rows,
        features=features,
        decay=None if decay == DECAY[paper.structure] else decay,
        alternate=None if alternate == alternates else alternate,
        coefficients=tuple(coefficients),
        band=band,
    )
