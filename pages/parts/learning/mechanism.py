"""Two sliders that distort a table's feature–target correlations, with the scores following."""

import numpy as np
import streamlit as st

from engine.api.teaching import experiment
from engine.data.outcome import Measure
from engine.data.simulation import Structure
from engine.figures import bars, heatmaps
from engine.scores.correlation import AGREEMENT, DISTANCE, SLOPE
from engine.scores.prediction import FOREST
from pages.parts.shell import captions, fields, show
from pages.parts.shell.state import linked

SHOWN = (DISTANCE, AGREEMENT, SLOPE, FOREST.score(Measure.F1))
HEIGHT = 330


def mechanism() -> None:
    st.caption(
        "A generator can get the features' correlations with the outcome, y, wrong in two ways. "
        "Move each slider in turn to the same correlation distance, and compare the damage."
    )
    first, second, third = st.columns([2, 3, 3], gap="large")
    with first:
        structure = fields.select("Structure", Structure, linked("table"), Structure.ALTERNATING)
    with second:
        shrink = fields.slider(
            "Shrink all correlations with y alike (%)",
            range(0, 91, 5),
            linked("shrink"),
            help="Gives this share of the rows another row's outcome.",
        )
    with third:
        turn = fields.slider(
            "Change their ratios (%)",
            range(0, 101, 5),
            linked("ratios"),
            help="Turns the rule behind the outcome toward other features.",
        )
    results = experiment(structure, shrink / 100, turn / 100)
    (distorted,) = results.cells
    for place, score in zip(st.columns(len(SHOWN)), SHOWN, strict=True):
        label = f"{score.title} (real: {score.text(results.real.mean(score))})"
        place.metric(label, score.text(distorted.mean(score)), help=score.meaning)
    # Fixed by the structure, so that the colours deepen as a slider moves.
    reach = float(abs(np.asarray(results.real_matrix)[-1, :-1]).max())
    table = f"{results.schema.name}, shrunk by {shrink}%, ratios changed by {turn}%"
    figures = {
        "distortion": heatmaps.differences(results, reach=reach),
        "distorted-correlations": bars.target_correlations(results, distorted),
        "distorted-importance": bars.importance(results, (distorted,)),
    }
    figures["distortion"].update_annotations(text="<b>Distorted minus real</b>")
    for place, (name, figure) in zip(st.columns([3, 2.4, 4.6]), figures.items(), strict=True):
        with place:
            show.chart(figure.update_layout(height=HEIGHT), name, table)
    st.caption(f"The heatmap is blank until a correlation changes. {captions.TRUE_PREDICTORS}")
