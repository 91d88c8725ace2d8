"""Conclusions: would I publish the same result?"""

import streamlit as st

from engine.figures.effects import effects_table, forest_plot, subgroup_table
from pages.parts.results.rules import rules_editor
from pages.parts.shell import show
from pages.parts.shell.text import literal
from pages.parts.shell.view import open_view, pick_cell

show.heading("Conclusions", "Would I publish the same result?")
view = open_view()
results, schema = view.results, view.results.schema
with st.container(horizontal=True):
    result = pick_cell([result for result in results.cells if result.replicates])
    outcome = None
    if schema.outcome and len(levels := schema.outcome.classes) > 2:
        usual = schema.outcome.against_rest(view.dataset.train).positive_code
        outcome = st.selectbox(
            "Outcome, against the rest",
            levels,
            usual,
            key="outcome",
            bind="query-params",
            width=280,
        )
odds, groups, impossible = st.tabs(
    ["Odds ratios", "Subgroups", "Impossible patients"],
    key="view",
    on_change="rerun",
    bind="query-params",
)
others = [column.name for column in schema.used if column.name != schema.target]


if odds.open:
    with odds, show.refusals():
        predictors = st.multiselect(
            "Predictors of one logistic regression",
            others,
            view.usual_predictors(outcome),
            key="predictors",
            bind="query-params",
        )
        if not predictors:
            show.empty("Choose one or more predictors.")
        found = view.once(view.conclusions, result, tuple(predictors), outcome)
        if found.message:
            st.warning(literal(found.message))
        for sentence in found.sentences(result.label):
            st.markdown(f"**{literal(sentence)}**")
        show.chart(view.once(forest_plot, found, result), "odds-ratios")
        st.html(effects_table(found))
        st.caption(
            "Intervals are 95%. Overlap is 1 where they coincide, and negative where they are "
            "apart. Significance is judged with the synthetic standard errors widened, as a "
            "recipient must; a change counts when half the replicates show it."
        )

if groups.open:
    with groups, show.refusals():
        usual_column = next(
            (c.name for c in schema.used if c.is_category and c.name in others), others[0]
        )
        column = st.selectbox(
            "Split by", others, others.index(usual_column), key="by", bind="query-params", width=280
        )
        leading = results.leading if schema.outcome else None
        st.html(subgroup_table(view.once(view.subgroups, column, result, outcome), leading))
        more = (
            f"{leading.heading} is the random forest's, on the group's test rows. A dash stands "
            "where too few patients are."
            if leading
            else "With a target, each group's outcome would be compared too."
        )
        st.caption(f"Each pair is real → synthetic, and groups under 5 are left out. {more}")

if impossible.open:
    with impossible:
        rules_editor(view, results.cells)
