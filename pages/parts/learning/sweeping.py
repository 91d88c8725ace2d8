"""Starting a sweep from the run in view, and drawing its curves."""

import streamlit as st

from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.figures.curves import sweep_figure
from engine.generators.registry import GENERATORS
from engine.ingest.catalogue import CATALOGUE
from engine.store import progress
from engine.store.loading import datasets_of
from engine.study import demo
from engine.study.plan import plan_study
from engine.study.spec import parse_study
from engine.study.sweep import MEANINGS, TITLES, Vary, suggested
from pages.parts.setup.data_picker import load
from pages.parts.setup.generator_picker import offered_generators
from pages.parts.shell import show
from pages.parts.shell.hosting import is_demo, store
from pages.parts.shell.starting import start
from pages.parts.shell.text import literal
from pages.parts.shell.view import View, view_of


def sweep_form(view: View) -> None:
    results = view.results
    study, simulation = results.study, results.source.simulation
    base = base_dataset(view)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = list(Vary).index(study.sweep.vary) if study.sweep else 0
        vary: Vary = st.selectbox("Vary", TITLES, first, format_func=TITLES.__getitem__, width=190)
        offered = suggested(vary, base, simulation)
        written = st.text_input("Values", " ".join(f"{value:g}" for value in offered), width=170)
        usable = [name for name in offered_generators() if not GENERATORS[name].remedy()]
        generators = [name for name in study.generators if name in usable]
        if vary is Vary.EPOCHS and not any(GENERATORS[name].takes_rungs for name in generators):
            generators.append("tvae")
        generators = st.multiselect("Generators", usable, generators)
        pressed = st.button(
            "Run sweep", type="primary", icon=":material/play_arrow:", disabled=not generators
        )
    st.caption(f"Repeats the run on **{literal(base.schema.name)}**. {MEANINGS[vary]}")
    if not pressed:
        return
    values = _numbers(written)
    if is_demo():
        demo.check_size(*(int(max(values)) * (vary is one) for one in (Vary.ROWS, Vary.FEATURES)))
    name = f"{TITLES[vary]} on {base.schema.name}"
    fields = {"name": name, "datasets": [results.source], "generators": generators}
    swept = parse_study({**dict(study), **fields, "sweep": {"vary": vary, "values": values}})
    start(swept, [plan_study(swept, one) for one in swept.variants(swept.datasets[0], base)])


def sweep_curves(view: View) -> None:
    sweep = view.results.study.sweep
    if sweep is None:
        st.info("Choose what to vary, and curves fill in here.", icon=":material/lightbulb:")
        return
    series = tuple(one.results for one in _series(view))
    # The distance is a sum over pairs, so it would grow with the features even at equal quality.
    correlations = "correlation_rms" if sweep.vary is Vary.FEATURES else "correlation_distance"
    scores = [correlations, "pmse", "copying"]
    scores = [f"{series[-1].leading}_forest", *scores] if view.results.schema.target else scores
    with st.grid(2, min_column_width=380, gap="medium"):
        for score in scores:
            show.chart(view.once(sweep_figure, sweep, series, score), f"sweep-{score}")
    st.caption("Lines are means, and bands one standard deviation over the replicates.")
    show.explain(*scores)


def base_dataset(view: View) -> Dataset:
    """What a sweep starts from: the dataset in view or, if that is swept, what it came from."""
    study, source = view.results.study, view.results.source
    if study.sweep is None or study.variant_count == 1:
        return view.dataset
    if source.simulation or source.data in CATALOGUE:
        return load(source, study.seed)
    series = _series(view)
    place = study.sweep.unchanged([one.results.schema.name for one in series])
    if place is None:
        raise Refusal("To vary something else, choose this table's first run in the sidebar.")
    return series[place].dataset


def _series(view: View) -> list[View]:
    """The dataset in view, among the others of its sweep."""
    revision = progress.status(store(), view.run).revision
    count = view.results.study.variant_count
    keys = list(datasets_of(store(), view.run))[view.results.place // count * count :][:count]
    return [view_of(view.run, key, revision) for key in keys]


def _numbers(written: str) -> list[float]:
    try:
        values = [float(word.rstrip(",;")) for word in written.split()]
    except ValueError:
        values = []
    if not 2 <= len(set(values)) <= 12 or not all(abs(value) < 1e9 for value in values):
        raise Refusal("Give 2 to 12 different numbers with spaces between, such as 250 500 1000.")
    return values
