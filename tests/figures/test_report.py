"""Nothing in a report, seen or embedded, rests on fewer than 5 patients."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix
from engine.figures.report import report
from engine.verdict.decision import decide
from engine.verdict.disclosure import disclosable
from tests.judging import results_of
from tests.visiting import visiting

WARD = Schema(
    name="ward",
    columns=(
        *(Column(name=name, kind=Kind.CONTINUOUS, decimals=1) for name in ("age", "mass", "lab")),
        Column(name="sex", kind=Kind.BINARY, levels=("f", "m")),
        Column(name="smoker", kind=Kind.BINARY, levels=("no", "yes")),
        Column(name="fate", kind=Kind.NOMINAL, levels=("home", "hospice", "moved", "prison")),
    ),
    target="fate",
)


def ward(change=lambda rows: None, schema=WARD, visits=1, tested=100):
    """`change` edits the 400 training patients' numbers, before each gets `visits` rows."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(50, 10, (400 + tested, 6))
    numbers[:, 3:5] = numbers[:, 3:5] > 50
    classes = min(len(schema.column("fate").levels), 3)
    numbers[:, 5] = np.digitize(numbers[:, 0] + numbers[:, 5], [105, 115][: classes - 1])
    change(numbers[:400])
    owners = [np.arange(size).repeat(visits) for size in (400, tested)]
    train, test = (
        from_matrix(part[rows], schema.columns)
        for part, rows in zip(np.split(numbers, [400]), owners, strict=True)
    )
    return Dataset(schema, train, test, *(owners if visits > 1 else ()))


def reported(dataset):
    """The report without Plotly's code, and its figures, on a copy and on shuffled columns."""
    rng, train = np.random.default_rng(0), dataset.train
    mixed = pd.DataFrame({name: rng.permutation(train[name]) for name in train}).astype(
        train.dtypes
    )
    lost = mixed[mixed.iloc[:, -1] != "prison"]
    page = report(results_of(dataset, copy=[train.copy()], lost=[lost]), dataset).split("</head>")[
        1
    ]
    starts = re.finditer(r'Plotly\.newPlot\(\s*"figure-\d+",\s*', page)
    return page, [json.JSONDecoder().raw_decode(page, start.end())[0] for start in starts]


def heatmaps(figures):
    traces = [trace for figure in figures for trace in figure if trace["type"] == "heatmap"]
    assert len(traces) == 3
    return [pd.DataFrame(t["z"], t["y"], t["x"], dtype=float) for t in traces]


def test_a_plain_table_loses_nothing_but_digits():
    page, figures = reported(ward())
    real = heatmaps(figures)[0]
    assert real.shape == (8, 8)
    assert real.notna().all(axis=None)
    assert real.equals(real.round(2))
    assert len(figures) == 6
    assert "bdata" not in page
    assert not re.search(r"\.0*[1-9]\d{3}", json.dumps(figures))


@pytest.mark.parametrize(("holders", "visits"), [(1, 1), (4, 1), (2, 6)])
def test_a_class_of_a_few_patients_is_not_named_nor_had_by_subtraction(holders, visits):
    def change(rows):
        rows[:holders, 5] = 3

    page, figures = reported(ward(change, visits=visits))
    assert "prison" not in page
    for matrix in heatmaps(figures):
        assert [name for name in matrix if "fate" in name] == ["fate = home", "fate = hospice"]


def test_of_two_common_classes_beside_a_rare_one_the_commoner_is_shown():
    def change(rows):
        rows[:, 5] = rows[:, 5] > 0
        rows[0, 5] = 3

    real = heatmaps(reported(ward(change))[1])[0]
    assert [name for name in real if "fate" in name] == ["fate = home"]


def constant_but_for_four(rows):
    rows[4:, 2] = 0


def one_extreme(rows):
    rows[0, 2] = 900


@pytest.mark.parametrize("visits", [1, 5])
@pytest.mark.parametrize("change", [constant_but_for_four, one_extreme])
def test_a_number_that_a_few_patients_carry_has_no_correlation_or_importance(change, visits):
    page, figures = reported(ward(change, visits=visits))
    assert not re.search(r"\blab\b", page)
    gini = next(t for figure in figures for t in figure if t.get("orientation") == "h")
    assert sum(gini["x"]) == pytest.approx(1, abs=0.005)


def lab_of_two_smokers(rows):
    rows[np.flatnonzero(rows[:, 4])[2:], 2] = np.nan


def three_women_smoke(rows):
    rows[np.flatnonzero((rows[:, 3] == 0) & (rows[:, 4] == 1))[3:], 4] = 0


@pytest.mark.parametrize("visits", [1, 5])
@pytest.mark.parametrize(
    ("change", "other"), [(lab_of_two_smokers, "lab"), (three_women_smoke, "sex")]
)
def test_a_pair_with_a_few_patients_on_one_side_is_blank_everywhere(change, other, visits):
    _, figures = reported(ward(change, visits=visits))
    for matrix in heatmaps(figures):
        assert np.isnan([matrix.loc["smoker", other], matrix.loc[other, "smoker"]]).all()
        assert matrix.loc["age"].notna().all()
    for points in figures[1][3:6]:
        assert (
            dict(zip(zip(points["x"], points["y"], strict=True), points["text"], strict=True))[
                "smoker", other
            ]
            == "nan"
        )


def test_a_rare_positive_class_takes_its_name_and_its_scores_with_it():
    def change(rows):
        rows[:, 5] = np.arange(400) < 2

    fate = Column(name="fate", kind=Kind.BINARY, levels=("home", "prison"))
    update = {"columns": (*WARD.columns[:-1], fate), "positive": "prison"}
    page, _ = reported(ward(change, WARD.model_copy(update=update)))
    assert "prison" not in page
    assert "Predictors in" not in page
    assert not re.search(r">(AUC|F1)\b|(AUC|F1) \d", page)


def test_three_test_patients_give_no_count_score_or_bar():
    page, figures = reported(ward(visits=5, tested=3))
    assert "15 test rows" not in page
    assert not re.search(r">(F1|pMSE|Distance to test rows)<|(F1|pMSE) \d", page)
    assert not any(any(trace["y"]) for trace in figures[-1] if trace["type"] == "bar")


def test_test_rows_that_were_stored_without_patients_are_not_counted_as_patients():
    dataset = replace(visiting(16), test_patients=None)
    assert "20 test rows" not in reported(dataset)[0]


def test_no_bar_or_remainder_of_the_histogram_is_under_five_patients():
    bars = np.array(reported(ward(visits=5))[1][-1][0]["y"])
    for share in (*bars, 1 - bars.sum()):
        assert share < 0.005 or share > 0.04


def test_a_note_counts_no_rows_that_a_few_patients_could_have():
    notes = ("Some were pooled (12 rows).", "Some had gaps (1,200 rows).")
    page, _ = reported(ward(schema=WARD.model_copy(update={"notes": notes}), visits=6))
    assert "Some were pooled." in page
    assert notes[1] in page


def test_withholding_changes_no_standing():
    dataset = ward(one_extreme, visits=2, tested=4)
    results = results_of(dataset, copy=[dataset.train.copy()], old=[dataset.train.assign(age=90.0)])
    own, shown = (decide(one) for one in (results, disclosable(results, dataset)))
    assert [one.standing for one in shown.ranking] == [one.standing for one in own.ranking]
    assert shown.headline == own.headline
