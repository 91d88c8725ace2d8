"""Starting a sweep from the run in view, and drawing its curves."""

from functools import partial

import streamlit as st

from engine.api.additions import sweep_base, sweep_points, with_sweep
from engine.api.comparison import Comparison
from engine.api.offers import GENERATORS, demo, offered_generators
from engine.figures.curves import READING_SWEEPS, sweep_figure
from engine.figures.effect_sweep import READING, how_often_found, intervals
from engine.scores.correlation import DISTANCE, PAIR_ERROR
from engine.scores.pmse import PMSE
from engine.scores.privacy import COPYING
from engine.study.effect_sweep import effect_sweep
from engine.study.sweep import MEANINGS, TITLES, Vary, limits, suggested
from pages.parts.shell import fields, show
from pages.parts.shell.hosting import is_demo, workspace
from pages.parts.shell.starting import demo_refuses, start
from pages.parts.shell.state import Slot
from pages.parts.shell.text import literal
from pages.parts.shell.typed import Numbers
from pages.parts.shell.view import view_of

VALUE_COUNT = range(2, 13)


def sweep_form(view: Comparison) -> None:
    results = view.results
    study, simulation = results.study, results.source.recipe
    base = view.once(sweep_base, view)
    sweep, table = study.sweep, (view.run, results.point.source)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = sweep.vary if sweep else Vary.ROWS
        vary = fields.select(
            "Vary", TITLES, Slot("vary", table), first, titles=TITLES.__getitem__, width=190
        )
        low, high = limits(vary, base, simulation)
        high = min(high, demo.MOST_SWEPT.get(vary, high)) if is_demo() else high
        usual = [value for value in suggested(vary, base, simulation) if value <= high]
        values = fields.numbers(
            "Values",
            Slot("values", (table, vary)),
            sweep.values if sweep and sweep.vary is vary else usual,
            Numbers(low, high, is_whole=vary.is_count),
            VALUE_COUNT,
            width=220,
        )
        usable = [
            name for name in offered_generators(is_demo=is_demo()) if not GENERATORS[name].remedy()
        ]
        generators = [name for name in study.generators if name in usable]
        if vary is Vary.EPOCHS and not any(GENERATORS[name].takes_rungs for name in generators):
            generators.append("tvae")
        generators = fields.several(
            "Generators", usable, Slot("swept", (table, vary is Vary.EPOCHS)), generators
        )
        button = st.empty()
    st.caption(f"Repeats the run on **{literal(base.schema.name)}**. {MEANINGS[vary]}")
    sweeping = partial(with_sweep, view, vary, values, generators)
    is_off = not generators or demo_refuses(sweeping)
    if button.button("Run sweep", type="primary", icon=":material/play_arrow:", disabled=is_off):
        start(sweeping())


def sweep_curves(view: Comparison) -> None:
    sweep = view.results.study.sweep
    if sweep is None:
        st.info("Choose what to vary, and curves fill in here.", icon=":material/lightbulb:")
        return
    run = workspace().run(view.run)
    revision = run.status().revision
    series = tuple(view_of(run, number, revision).results for number in sweep_points(view))
    table = run.name
    if sweep.vary is Vary.ROWS and (swept := view.once(effect_sweep, series)):
        with st.grid(2, min_column_width=380, gap="medium"):
            show.chart(intervals(swept), "sweep-effect", table)
            show.chart(how_often_found(swept), "sweep-found", table)
        st.caption(READING)
    # The distance is a sum over pairs, so it would grow with the features even at equal quality.
    correlations = PAIR_ERROR if sweep.vary is Vary.FEATURES else DISTANCE
    scores = [correlations, PMSE, COPYING]
    scores = [series[-1].utility, *scores] if view.results.schema.target else scores
    with st.grid(2, min_column_width=380, gap="medium"):
        for score in scores:
            figure = view.once(sweep_figure, sweep, series, score)
            show.chart(figure, f"sweep-{score.name}", table)
    st.caption(READING_SWEEPS)
    show.explain(*scores)
