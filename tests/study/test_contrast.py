"""Two runs side by side: what differs, on axes that they share."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.drivers.running import start
from engine.data.outcome import Measure
from engine.figures.scatter import scatter
from engine.scores.correlation import DISTANCE
from engine.scores.pmse import PMSE
from engine.scores.prediction import FOREST
from engine.store.loading import load_run
from engine.study.contrast import differences
from engine.teaching.paper.shipped import shipped

EDITED = {"structure": "weak", "rows": 100, "features": 2}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {}),
        ({"seed": 3}, {"Seed": ("0", "3")}),
        ({"data": "weak:100"}, {"Data": ("strong:100", "weak:100")}),
        ({"generators": ["tvae", "cart"]}, {"Generators": ("cart", "cart, tvae")}),
    ],
)
def test_only_what_differs_is_named(store, change, expected):
    (one,), (other,) = (load_run(store, start(store, **fields)) for fields in ({}, change))
    assert differences(one, other) == expected


def test_two_tables_of_one_name_are_told_apart(store):
    edits = ([{"data": EDITED | {"matrix": [[1, r], [r, 1]]}}] for r in (0.1, 0.2))
    (one,), (other,) = (load_run(store, start(store, data)) for data in edits)
    assert differences(one, other) == {
        "Data": (one.schema.name, "another table of that name"),
        "Correlation of X1 and X2": ("0.10", "0.20"),
    }


def test_of_many_edited_correlations_the_largest_are_named(store):
    simulation = {"structure": "strong", "rows": 50, "features": 4}
    unrelated = simulation | {"matrix": np.eye(4).tolist()}
    (one,), (other,) = (
        load_run(store, start(store, [{"data": d}])) for d in (simulation, unrelated)
    )
    found = differences(one, other)
    assert found["Correlation of X3 and X4"] == ("0.90", "0.00")
    assert found["Smaller edits"] == ("none", "3 more pairs")


def test_neighbouring_panels_share_axes_that_hold_every_point():
    panels = shipped()["strong:500"], shipped()["alternating:10000"]
    one, other = (scatter(p, DISTANCE, FOREST.score(Measure.F1), beside=panels) for p in panels)
    (left, right), (low, high) = one.layout.xaxis.range, one.layout.yaxis.range
    assert (other.layout.xaxis.range, other.layout.yaxis.range) == ((left, right), (low, high))
    for trace in (*one.data, *other.data):
        assert 10**left < min(trace.x) <= max(trace.x) < 10**right
        assert low < min(trace.y) <= max(trace.y) < high


def test_a_cell_has_one_marker_in_all_neighbouring_panels():
    whole = shipped()["strong:500"]
    part = replace(whole, others=[r for r in whole.cells if r.label == "tvae, 1,000 epochs"])
    figures = [scatter(p, DISTANCE, PMSE, beside=(part, whole)) for p in (part, whole)]
    traces = (
        trace for figure in figures for trace in figure.select_traces({"name": part.cells[0].label})
    )
    assert {trace.marker.symbol for trace in traces} == {"square"}
