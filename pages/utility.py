"""Utility: does it matter downstream?"""

import streamlit as st

from engine.api.additions import with_classifier
from engine.figures.scatter import scatter
from engine.figures.tables import score_table
from engine.scores.correlation import AGREEMENT, DISTANCE
from engine.scores.pmse import LOGISTIC_PMSE, PMSE, PMSE_RATIO
from engine.scores.prediction import CLASSIFIERS, FOREST
from engine.wording import in_words
from pages.parts.shell import captions, fields, show
from pages.parts.shell.hosting import workspace
from pages.parts.shell.starting import demo_refuses, start
from pages.parts.shell.state import PageEnded, linked
from pages.parts.shell.text import literal
from pages.parts.shell.view import open_view

show.heading("Utility", "Does it matter downstream?")
view = open_view()
results = view.results
if not any(result.replicates for result in results.cells):
    show.empty("No results yet. They appear here as they are computed.")
scores = [PMSE, LOGISTIC_PMSE, PMSE_RATIO]
panels = [(PMSE, DISTANCE, "Can it be told from real data?")]

if outcome := results.schema.outcome:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = fields.segments(
            "Classifier" if outcome.is_classified else "Model",
            CLASSIFIERS,
            linked("classifier", view.run),
            FOREST.name,
            titles=lambda name: CLASSIFIERS[name].title,
        )
        measure = fields.segments(
            "Score",
            outcome.measures,
            linked("score", view.run),
            results.leading,
            titles=lambda measure: measure.heading,
            help="AUC leads where a class is rare, since F1 then says little."
            if outcome.is_classified
            else None,
        )
    classifier = CLASSIFIERS[name]
    if not results.has(classifier):
        proposal = view.once(with_classifier, view, classifier)
        title, wait = classifier.title, in_words(workspace().estimate(proposal))
        st.info(
            f"{title} has not been run here. It takes about {wait}, and generates nothing again."
        )
        if st.button(f"Add {title}", type="primary", disabled=demo_refuses(lambda: proposal)):
            start(proposal)
        raise PageEnded
    scores = [*map(classifier.score, outcome.measures), *scores]
    panels.insert(
        0, (classifier.score(measure), DISTANCE, "Does a model trained on it still work?")
    )
    panels.append(
        (classifier.score(measure), AGREEMENT, "Do the target's correlations explain that?")
    )

st.caption(captions.SCATTER)
with st.grid(2, min_column_width=380, gap="medium"):
    for up, across, question in panels:
        with st.container(gap=None):
            st.markdown(f"**{question}**")
            figure = view.once(scatter, results, across, up)
            show.chart(figure, f"{up.name}-by-{across.name}", results.schema.name)
st.html(score_table(results, scores))
for note in results.notes()[len(results.schema.notes) :]:
    st.caption(literal(note))
show.explain(*scores, DISTANCE, AGREEMENT)
