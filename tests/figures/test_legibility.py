"""Labels that can be told apart, axes that can be read, and intervals that keep their side."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.figures import heatmaps, rows
from engine.figures.axes import log_axis, swept_axis
from engine.figures.labels import shortened, wrapped
from engine.figures.phone import narrowed
from engine.figures.scatter import scatter
from engine.figures.style import figure
from engine.methods.estimates import Estimate
from engine.methods.mixed_model import Coefficient
from engine.scores.correlation import DISTANCE
from engine.scores.pmse import PMSE
from engine.study.cells import Cell
from engine.study.results import CellResult
from engine.teaching.paper.shipped import shipped

SMOKING = [f"smoking_status_at_entry = {one} smoked tobacco" for one in ("formerly", "never")]


def test_a_shortened_label_keeps_the_words_that_tell_it_from_another():
    formerly, never = shortened(SMOKING, 22)
    assert "formerly" in formerly
    assert "never" in never


@pytest.mark.parametrize("longest", [16, 22, 34])
def test_shortened_labels_are_equal_only_where_the_labels_are(longest):
    rng = np.random.default_rng(longest)
    words = ["systolic_pressure", "a", " ", " = ", "never smoked", "…", "(2)", "x" * 30]
    for _ in range(200):
        labels = ["".join(rng.choice(words, rng.integers(1, 7))) for _ in range(12)]
        short = shortened(labels, longest)
        assert len(set(short)) == len(set(labels)) == len(set(zip(labels, short, strict=True)))
        assert max(map(len, short)) <= longest + len(" (12)")


def test_no_axis_legend_or_panel_repeats_a_name():
    column = Column(name="smoking", kind=Kind.BINARY, levels=tuple(SMOKING))
    table = pd.DataFrame({"smoking": pd.Categorical(SMOKING)})
    cell, long = Cell(generator="cart"), [f"{name} for most of a lifetime" for name in SMOKING]
    maps = heatmaps.matrices(dict.fromkeys(long, np.eye(2)), SMOKING)
    pair = rows.pair(table, table, cell, column, column)
    for names in (
        *(axis.ticktext for one in (maps, pair) for axis in (one.layout.xaxis, one.layout.yaxis)),
        narrowed(pair).layout.yaxis.ticktext,
        rows.distribution(table, table, cell, column).layout.xaxis.ticktext,
        [title.text for title in maps.layout.annotations],
        [trace.name for trace in figure([{"name": name} for name in long], 300).data],
    ):
        assert len(set(names)) == 2


def test_wrapping_leaves_users_text_escaped():
    assert wrapped("&lt;b&gt;x&lt;/b&gt; &amp;", 4) == "&lt;b&gt;x<br>&lt;/b&gt;<br>&amp;"


def test_one_point_gets_axes_that_are_near_it_and_have_ticks():
    whole = shipped()["weak:500"]
    alone = CellResult(whole.cells[1].cell, whole.cells[1].replicates[:1])
    results = replace(whole, others=[alone], real=CellResult(whole.real.cell))
    layout = scatter(results, DISTANCE, PMSE).layout
    low, high = layout.yaxis.autorangeoptions.include
    assert low < alone.mean(PMSE) < high < low + 0.1
    low, high = layout.xaxis.autorangeoptions.include
    assert low < alone.mean(DISTANCE) < high
    assert sum(low <= tick <= high for tick in layout.xaxis.tickvals) >= 2


def test_a_logarithmic_axis_has_a_few_ticks_whatever_it_spans():
    rng = np.random.default_rng(0)
    for _ in range(300):
        ends = 10 ** (rng.uniform(-5, 2) + np.array([0, rng.uniform(0, 2) ** 2]))
        axis = log_axis(ends)
        low, high = axis.get("autorangeoptions", {}).get("include", ends)
        assert 2 <= sum(low <= tick <= high for tick in axis["tickvals"]) <= 7


@pytest.mark.parametrize(
    ("values", "is_log", "ticks"),
    [
        ((0, 0.001, 0.5), False, ["0", "0.5"]),
        ((42, 43, 44), True, ["42", "43", "44"]),
        ((42, 43, 300, 999, 1000), True, ["42", "300", "1,000"]),
        ((500,), True, ["500"]),
    ],
)
def test_a_sweep_has_ticks_only_where_there_is_room(values, is_log, ticks):
    assert swept_axis(values, "", is_log=is_log)["ticktext"] == ticks


def test_every_kind_of_interval_is_printed_on_its_own_side_of_no_effect():
    rng = np.random.default_rng(0)
    for _ in range(300):
        error = 10 ** rng.uniform(-4, 0)
        z = rng.choice([-1, 1]) * (1.96 + rng.choice([-1, 1]) * 10 ** rng.uniform(-4, 0))
        estimate = Estimate(value=z * error, error=error, noise=error)
        for printed, null in (
            (estimate.interval(is_ratio=True), 1),
            (estimate.interval(is_ratio=False), 0),
            (Coefficient(value=z * error, error=error), 0),
        ):
            ends = re.search(r"\((.*) to (.*)\)", str(printed).replace("−", "-")).groups()
            low, high = map(float, ends)
            assert null not in (low, high)
            assert (low > null or high < null) == (abs(z) > 1.96)


def test_a_phone_stacks_the_three_heatmaps_and_labels_each():
    results = shipped()["weak:500"]
    wide = heatmaps.triptych(results, results.cells[0])
    stacked = narrowed(wide).layout
    assert wide.layout.xaxis.domain[1] < 0.34
    floor = 1
    for number in ("", "2", "3"):
        across, down = stacked[f"xaxis{number}"], stacked[f"yaxis{number}"]
        assert (across.domain, across.showticklabels, down.showticklabels) == ((0, 1), True, True)
        assert down.domain[1] <= floor
        floor = down.domain[0]
