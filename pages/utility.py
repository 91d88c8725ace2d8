"""Utility: does it matter downstream?"""

import streamlit as st

from engine.figures.scatter import scatter
from engine.figures.tables import score_table
from engine.methods.learning import CLASSIFIERS
from engine.store import progress
from engine.study.costs import in_words
from engine.study.plan import plan_classifier
from engine.verdict.scoreboard import SCORES
from pages.parts.shell import captions, show
from pages.parts.shell.hosting import store
from pages.parts.shell.starting import extend
from pages.parts.shell.text import literal
from pages.parts.shell.view import open_view

show.heading("Utility", "Does it matter downstream?")
view = open_view()
results = view.results
if not any(result.replicates for result in results.cells):
    show.empty("No results yet. They appear here as they are computed.")
names = ["pmse", "pmse_logistic", "pmse_logistic_ratio"]

if results.schema.target:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        classifier = st.segmented_control(
            "Classifier",
            list(CLASSIFIERS),
            default="forest",
            required=True,
            format_func=lambda name: CLASSIFIERS[name].title,
            key="classifier",
            bind="query-params",
        )
        kind = st.segmented_control(
            "Score",
            ["f1", "auc"],
            default=results.leading,
            required=True,
            format_func=str.upper,
            key="score",
            help="AUC leads where a class is rare, since F1 then says little.",
            bind="query-params",
        )
    if not results.has(classifier):
        plan = view.once(plan_classifier, results, view.dataset, classifier)
        title, wait = CLASSIFIERS[classifier].title, in_words(progress.estimate(store(), [plan]))
        st.info(
            f"{title} has not been run here. It takes about {wait}, and generates nothing again."
        )
        if st.button(f"Add {title}", type="primary"):
            classifiers = tuple(dict.fromkeys([*results.study.classifiers, classifier]))
            extend(view, plan, results.study.model_copy(update={"classifiers": classifiers}))
        st.stop()
    score = f"{kind}_{classifier}"
    names = [f"f1_{classifier}", f"auc_{classifier}", *names]

st.caption(captions.SCATTER)
panels = [("pmse", "correlation_distance", "Can it be told from real data?")]
if results.schema.target:
    panels.insert(0, (score, "correlation_distance", "Does a model trained on it still work?"))
    panels.append((score, "target_agreement", "Do the target's correlations explain that?"))
with st.grid(2, min_column_width=380, gap="medium"):
    for up, across, question in panels:
        with st.container(gap=None):
            st.markdown(f"**{question}**")
            show.chart(view.once(scatter, results, across, up), f"{up}-by-{across}")
st.html(score_table(results, [SCORES[name] for name in names]))
for note in results.notes():
    st.caption(literal(note))
show.explain(*names, "correlation_distance", "target_agreement")
