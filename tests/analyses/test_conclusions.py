import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.conclusions import conclusions as concluded
from engine.analyses.subgroups import groups_of_test_rows, subgroups
from engine.data.analysis import Analysis
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix
from engine.errors import Refusal
from tests.tables import ROOT
from tests.tables import clinic as split_clinic

PRESSURE = "BP, sitting (mmHg)"
REFERENCE = ROOT / "tests" / "reference"


def conclusions(dataset, tables, names, level=None):
    return concluded(dataset, tables, Analysis(exposure=names[0], adjust=names[1:]), level)


def with_column(dataset, column, make):
    schema = dataset.schema.model_copy(update={"columns": (*dataset.schema.columns, column)})
    train, test = (t.assign(**{column.name: make(t)}) for t in (dataset.train, dataset.test))
    return Dataset(schema, train, test)


def clinic(*arguments, **options):
    """Its test rows are another sample, and no part of the user's file."""
    dataset = split_clinic(*arguments, **options)
    return replace(dataset, schema=dataset.schema.model_copy(update={"tested_apart": True}))


@pytest.mark.parametrize("name", ["synthetic_cart", "synthetic_independent"])
def test_interval_overlap_agrees_with_r(name):
    features = [f"X{number}" for number in range(1, 11)]
    columns = [Column(name=feature, kind=Kind.CONTINUOUS) for feature in features]
    columns.append(Column(name="y", kind=Kind.BINARY, levels=("0", "1")))
    real, made = (
        from_matrix(pd.read_csv(REFERENCE / f"{file}.csv").to_numpy(float), columns)
        for file in ("real", name)
    )
    dataset = Dataset(Schema(name="r", columns=columns, target="y", positive="1"), real, real[:0])
    expected = json.loads((REFERENCE / "r_metrics.json").read_text())[name]["interval_overlap"]
    overlaps = [e.synthetic.overlap for e in conclusions(dataset, [made], features).effects]
    assert overlaps == pytest.approx([expected[feature] for feature in features], rel=1e-3)


def test_a_binary_predictor_gives_the_odds_ratio_of_its_two_by_two_table():
    dataset = clinic()
    (a, b), (c, d) = pd.crosstab(dataset.train["sex"], dataset.train["disease_state"]).to_numpy()
    (effect,) = conclusions(dataset, [dataset.train], ["sex"]).effects
    assert effect.term.words == "sex = male against female"
    assert effect.real.value == pytest.approx(a * d / (b * c))
    assert effect.synthetic.overlap == pytest.approx(1)


def test_a_number_counts_per_unit_or_per_a_round_step_that_is_named():
    dataset = with_column(clinic(), Column(name="days", kind=Kind.INTEGER), lambda t: t.age * 365)
    years, days = (conclusions(dataset, [], [name]).effects[0] for name in ("age", "days"))
    assert (years.term.comparison, days.term.comparison) == ("per unit", "per 10000 units")
    assert days.real.value == pytest.approx(years.real.value ** (10_000 / 365))


def test_a_reversed_effect_changes_sign_and_a_lost_one_significance():
    dataset = clinic()
    reversed_ = dataset.test.assign(age=110 - dataset.test.age)
    lost = dataset.test.assign(age=dataset.train.age)
    kept, turned, gone = (
        conclusions(dataset, [table], ["age"]).effects[0].synthetic
        for table in (dataset.test, reversed_, lost)
    )
    assert (kept.sign_changed, kept.significance_changed) == (False, False)
    assert turned.sign_changed
    assert turned.overlap < 0
    assert gone.significance_changed


def test_a_weakened_effect_keeps_its_sign_and_significance_but_lies_apart():
    dataset = clinic(5000)
    blurred = dataset.test.assign(
        age=dataset.test.age + dataset.train.age - dataset.train.age.mean()
    )
    kept, weakened = (
        conclusions(dataset, [table], ["age"]).effects[0] for table in (dataset.test, blurred)
    )
    assert (weakened.synthetic.sign_changed, weakened.synthetic.significance_changed) == (
        False,
        False,
    )
    assert (kept.synthetic.is_moved, weakened.synthetic.is_moved) == (False, True)


def test_more_synthetic_rows_do_not_make_a_null_effect_significant():
    noise = Column(name="noise", kind=Kind.CONTINUOUS)
    dataset = with_column(clinic(), noise, lambda t: np.random.default_rng(1).normal(size=len(t)))
    (effect,) = conclusions(dataset, [pd.concat([dataset.train] * 200)], ["noise"]).effects
    assert effect.synthetic.interval.significant
    assert not effect.real.significant
    assert not effect.synthetic.significance_changed


def test_repeating_each_patients_row_does_not_narrow_the_real_interval():
    once = clinic()
    thrice = replace(once, train=pd.concat([once.train] * 3), patients=np.tile(np.arange(400), 3))
    narrow, wide = (conclusions(d, [], ["age"]).effects[0].real for d in (once, thrice))
    assert wide.low == pytest.approx(narrow.low, rel=0.05)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda t: t.disease_state.cat.codes * 5.0 + t.age / 100, "separation"),
        (lambda t: 1.0 * ((t.disease_state == "1") & (t.sex == "male")), "separation"),
        (lambda t: t.age * 2 + 1, "collinearity"),
        (lambda t: t.age.where(t.index < 12) ** 2, "Too few rows"),
        (lambda t: t.age * 0, "never varies"),
    ],
)
def test_a_model_that_cannot_be_fitted_says_why(make, cause):
    dataset = with_column(clinic(), Column(name="extra", kind=Kind.CONTINUOUS), make)
    with pytest.raises(Refusal, match=cause):
        conclusions(dataset, [], ["age", "extra"])
    assert concluded(dataset, []).effects


def test_a_failing_replicate_or_a_lost_level_is_reported_and_the_rest_stand():
    dataset = clinic(gaps=True)
    no_skin = dataset.test[dataset.test.ward != "skin"]
    one_class = dataset.test[dataset.test.disease_state == "0"]
    result = conclusions(dataset, [no_skin, one_class], ["ward", PRESSURE])
    assert result.fitted == 1
    assert "1 of 2" in result.message
    assert {e.label for e in result.effects if e.synthetic is None} == {"ward = skin"}


def test_one_of_many_classes_stands_against_the_rest():
    dataset = clinic()
    schema = dataset.schema.model_copy(update={"target": "pain", "positive": None})
    dataset = replace(dataset, schema=schema)
    severe, none = (conclusions(dataset, [], ["age"], level) for level in ("severe", "none"))
    assert severe.outcome.words == "pain is severe"
    assert severe.effects[0].real.low > 1 > none.effects[0].real.high


def test_subgroups_show_a_group_that_the_generator_lost():
    dataset = clinic()
    women, men = subgroups(dataset, [dataset.test[dataset.test.sex == "male"]], "sex").groups
    real = dataset.train[dataset.train.sex == "female"]
    assert women.real_share == pytest.approx(len(real) / 400)
    assert women.real_rate == pytest.approx((real.disease_state == "1").mean())
    assert (women.synthetic_share, women.synthetic_rate, men.synthetic_share) == (0, None, 1)


def test_numbers_and_dates_are_cut_near_quartiles_and_gaps_are_a_group():
    def dates(table):
        return (pd.Timestamp("2020-01-01") + pd.to_timedelta(table.age * 9, "D")).astype("M8[s]")

    dataset = with_column(clinic(gaps=True), Column(name="seen", kind=Kind.DATE), dates)
    by_date = subgroups(dataset, [dataset.test], "seen").groups
    assert by_date[0].label.startswith("up to 2021-")
    assert [group.real_share for group in by_date] == pytest.approx([0.25] * 4, abs=0.08)
    assert subgroups(dataset, [dataset.test], PRESSURE).groups[4].label == "missing"
    in_last = groups_of_test_rows(dataset, PRESSURE) == 4
    assert (in_last == dataset.test[PRESSURE].isna()).all()


def test_a_group_of_many_rows_but_few_patients_is_withheld():
    dataset = clinic()
    patients = np.where(dataset.train.ward == "skin", np.arange(400) % 4, np.arange(400) + 4)
    dataset = replace(dataset, patients=patients)
    result = subgroups(dataset, [dataset.test], "ward")
    assert result.withheld
    assert [group.label for group in result.groups] == ["heart", "lung"]
    assert sum(group.real_share for group in result.groups) == pytest.approx(1)
    assert ((groups_of_test_rows(dataset, "ward") < 0) == (dataset.test.ward == "skin")).all()


def test_subgroups_of_a_number_give_its_mean():
    dataset = clinic()
    schema = dataset.schema.model_copy(update={"target": PRESSURE, "positive": None})
    women, _ = subgroups(replace(dataset, schema=schema), [dataset.test], "sex").groups
    expected = [t[PRESSURE][t.sex == "female"].mean() for t in (dataset.train, dataset.test)]
    assert [women.real_rate, women.synthetic_rate] == pytest.approx(expected)


def test_the_whole_files_figure_stands_beside_the_training_rows():
    split = split_clinic()
    found, whole = (conclusions(one, [], ["age"]) for one in (split, split.whole()))
    assert (found.real_rows, found.whole_rows) == (400, 800)
    assert found.lead.whole == whole.lead.real != found.lead.real
