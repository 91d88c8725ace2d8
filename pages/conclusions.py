"""Conclusions: would I publish the same result?"""

import streamlit as st

from engine.data.outcome import Survival
from engine.figures.effects import baseline_table, effects_table, forest_plot, subgroup_table
from pages.parts.results.analysis import pick_analysis, pick_event, usual_analysis
from pages.parts.results.rules import rules_editor
from pages.parts.shell import captions, fields, show
from pages.parts.shell.text import literal
from pages.parts.shell.view import about_table, open_view, pick_cell

MOST_AT_BASELINE = 30

show.heading("Conclusions", "Would I publish the same result?")
view = open_view()
results, schema, outcome = view.results, view.results.schema, view.results.schema.outcome
with st.container(horizontal=True):
    result = pick_cell([result for result in results.cells if result.replicates])
    event = pick_event(view)
    analysis = pick_analysis(view, event) if outcome else None
effects, arms, groups, impossible = fields.tabs(
    "Effects", "Baseline", "Subgroups", "Impossible patients"
)
others = [c.name for c in schema.used if not outcome or c.name not in outcome.names]

if effects.open:
    with effects, show.refusals():
        schema.needed_outcome()
        if analysis is None:
            show.empty("Choose an exposure.")
        # The default is asked for as such, so that it is judged here as in the verdict.
        is_usual = analysis == usual_analysis(view, event)
        chosen = (None, ()) if is_usual else (analysis.exposure, analysis.adjust)
        with show.refusals():
            found = view.once(view.conclusions, result, *chosen, event)
            if found.message:
                st.warning(literal(found.message))
            st.markdown(f"**{literal(' '.join(found.sentences(result.label)))}**")
            st.html(effects_table(found, result.label))
            st.caption(f"{literal(found.method)} {captions.EFFECTS}")
            show.chart(view.once(forest_plot, found, result), "effects", schema.name, result.label)
        if isinstance(outcome, Survival):
            show.section("Survival", captions.SURVIVAL)
            curves = view.once(view.figures.survival, result, analysis.exposure)
            show.chart(curves, "survival", schema.name, result.label)

if arms.open:
    with arms, show.refusals():
        schema.needed_outcome()
        if analysis is None:
            show.empty("Choose an exposure.")
        rest = [column.name for column in schema.predictors[:MOST_AT_BASELINE]]
        columns = (*analysis.names, *rest)
        st.html(baseline_table(view.once(view.baseline, result, analysis.exposure, columns)))
        st.caption(captions.BASELINE)

if groups.open:
    with groups, show.refusals():
        if not others:
            show.empty("There is no other column to split by.")
        usual = next((c.name for c in schema.used if c.is_category and c.name in others), others[0])
        column = fields.select("Split by", others, about_table(view, "by"), usual, width=280)
        st.html(subgroup_table(view.once(view.subgroups, column, result, event), results))
        more = (
            f"{results.leading.heading} is the random forest's, on the group's test rows. A dash "
            "stands where too few patients are."
            if outcome
            else "With a target, each group's outcome would be compared too."
        )
        st.caption(f"Each pair is training rows → synthetic. Groups under 5 are left out. {more}")

if impossible.open:
    with impossible:
        rules_editor(view, results.cells)
