"""Two sliders that distort a table's feature–target correlations, with the scores following."""

import streamlit as st

from engine.data.simulation import Structure
from engine.figures import bars, heatmaps
from engine.study.glossary import SCORES
from pages.parts import show

SHOWN = ("correlation_distance", "target_agreement", "target_slope", "f1_forest")


def mechanism() -> None:
    # The scores' libraries take a second to load, which the other views need not wait for.
    from engine.study.mechanism import experiment

    first, second, third = st.columns([2, 3, 3], gap="large")
    structure = first.selectbox("Structure", list(Structure), 2, key="table", bind="query-params")
    shrink = second.slider(
        "Shrink them all alike (%)",
        0,
        90,
        0,
        5,
        key="shrink",
        bind="query-params",
        help="Gives this share of the rows another row's outcome.",
    )
    turn = third.slider(
        "Change their ratios (%)",
        0,
        100,
        0,
        5,
        key="ratios",
        bind="query-params",
        help="Turns the rule behind the outcome toward other features.",
    )
    results = experiment(structure, shrink / 100, turn / 100)
    (distorted,) = results.cells
    for place, name in zip(st.columns(len(SHOWN)), SHOWN, strict=True):
        score = SCORES[name]
        label = f"{score.title} (real: {score.text(results.real.mean(name))})"
        place.metric(label, score.text(distorted.mean(name)), help=score.meaning)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        show.chart(heatmaps.differences(results, reach=0.3), "distortion")
    with right:
        show.chart(bars.importance(results, (distorted,)), "distorted-importance")
    st.caption(
        "Both sliders change only the correlations of the features with the outcome. Set each, in "
        "turn, to the same correlation distance, and compare F1 and the importances."
    )
