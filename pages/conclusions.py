"""Conclusions: would I publish the same result?"""

import streamlit as st

from engine.analyses.conclusions import Conclusions, conclusions, default_predictors
from engine.analyses.group_scores import GroupRow, by_group
from engine.data.outcome import outcome_of
from engine.figures.effects import effects_table, forest_plot, subgroup_table
from engine.study.results import CellResult
from engine.verdict.findings import listing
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
    if schema.target and len(levels := schema.column(schema.target).levels) > 2:
        usual = levels.index(outcome_of(view.dataset).level)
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


def regress(result: CellResult, predictors: tuple[str, ...], outcome: str | None) -> Conclusions:
    return conclusions(view.dataset, view.tables(result), predictors, outcome)


def split(result: CellResult, column: str, outcome: str | None) -> list[GroupRow]:
    return by_group(results, view.dataset, result, view.tables(result), column, outcome)


if odds.open:
    with odds, show.refusals():
        usual_predictors = view.once(default_predictors, view.dataset, outcome)
        predictors = st.multiselect(
            "Predictors of one logistic regression",
            others,
            usual_predictors,
            key="predictors",
            bind="query-params",
        )
        if not predictors:
            show.empty("Choose one or more predictors.")
        found = view.once(regress, result, tuple(predictors), outcome)
        fitted = [(effect.label, effect.synthetic) for effect in found.effects if effect.synthetic]
        changed = [name for name, one in fitted if one.sign_changed or one.significance_changed]
        if found.message:
            st.warning(literal(found.message))
        if changed:
            st.markdown(
                f"With {literal(result.label)}, your conclusion would change for "
                f"**{literal(listing(changed))}**."
            )
        elif fitted:
            st.markdown(
                f"With {literal(result.label)}, **every effect keeps its sign and significance**."
            )
        if apart := [e.label for e in found.effects if e.is_apart and e.label not in changed]:
            st.markdown(
                f"You would report a clearly different size for **{literal(listing(apart))}**."
            )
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
        leading = results.leading if schema.target else None
        st.html(subgroup_table(view.once(split, result, column, outcome), leading))
        more = (
            f"{leading.upper()} is the random forest's, on the group's test rows. A dash stands "
            "where too few patients are."
            if leading
            else "With a target, each group's outcome would be compared too."
        )
        st.caption(f"Each pair is real → synthetic, and groups under 5 are left out. {more}")

if impossible.open:
    with impossible:
        rules_editor(view, results.cells)
