"""Setting any column's shares or mean."""

from dataclasses import replace

import numpy as np
import pytest

from engine.api.options import cohort_of
from engine.data.cohort import Cohort
from engine.data.trial import simulate_trial
from engine.errors import Refusal
from engine.methods.tilting import support
from engine.tasks.exporting import draw_cohort
from tests.copiers import QUESTIONNAIRE
from tests.export.exporting import exported, planned, split_trial

TRIAL = simulate_trial(600, 0)


def population(rows, seed):
    return simulate_trial(rows, seed).train


def drawn(rows=4000, draw=population, **fields):
    return draw_cohort(draw, TRIAL.schema, Cohort(**fields), rows, 0)


def test_shares_and_means_are_met_together_and_no_row_is_taken_twice():
    def numbered(rows, seed):
        return population(rows, seed).assign(number=np.random.default_rng(seed).random(rows))

    table = drawn(draw=numbered, shares={"diabetes": {"yes": 0.4}}, means={"age": 70, "marker": 3})
    assert len(table) == table.number.nunique() == 4000
    assert (table.diabetes == "yes").mean() == pytest.approx(0.4, abs=0.001)
    assert table.age.mean() == pytest.approx(70, abs=0.1)
    assert table.marker.mean() == pytest.approx(3, abs=0.05)


def test_the_rest_follows_as_it_does_in_the_population():
    table, everyone = drawn(shares={"stage": {"3": 0.6}}), population(50_000, 1)
    shares = table.stage.value_counts(normalize=True)
    assert shares["1"] / shares["2"] == pytest.approx(0.35 / 0.4, abs=0.06)
    for rows in (table, everyone):
        rows["dead"] = rows.died == "yes"
    expected = (
        everyone.groupby("stage", observed=True)[["marker", "dead"]]
        .mean()
        .mul(shares, axis=0)
        .sum()
    )
    assert table.marker.mean() == pytest.approx(expected.marker, rel=0.03)
    assert table.dead.mean() == pytest.approx(expected.dead, abs=0.025)
    assert expected.dead > everyone.dead.mean() + 0.05


def test_a_level_can_be_left_out_and_gaps_keep_their_share():
    def gappy(rows, seed):
        table = population(rows, seed)
        return table.assign(age=table.age.mask(np.arange(rows) % 5 == 0))

    table = drawn(draw=gappy, shares={"sex": {"male": 0}}, means={"age": 68})
    assert set(table.sex) == {"female"}
    assert table.age.mean() == pytest.approx(68, abs=0.1)
    assert table.age.isna().mean() == pytest.approx(0.2, abs=0.01)


def test_a_generator_that_never_makes_the_cohort_is_refused():
    def young(rows, seed):
        return population(rows, seed).assign(age=50.0)

    with pytest.raises(Refusal, match="made too few"):
        drawn(10, young, means={"age": 65})


def test_effective_patients_are_kishs_and_count_a_patients_visits_once():
    cohort, women = Cohort(shares={"sex": {"female": 1}}), (TRIAL.train.sex == "female").sum()
    assert support(TRIAL, cohort).patients == pytest.approx(women)
    twice = TRIAL.train.loc[TRIAL.train.index.repeat(2)]
    visits = replace(TRIAL, train=twice, patients=np.arange(1200) // 2)
    assert support(visits, cohort).patients == pytest.approx(women)


@pytest.mark.parametrize(
    ("cohort", "cause"),
    [
        ({"means": {"age": 85}}, "equivalent of .* of the 600"),
        ({"means": {"age": 120}}, "outside the real patients"),
        ({"means": {"age": 1e308}}, "outside the real patients"),
        ({"means": {"age": float("nan")}}, "finite"),
        ({"means": {"sex": 1}}, "Set its shares"),
        ({"means": {"weight": 70}}, "No synthesised column"),
        ({"shares": {"age": {"60": 1}}}, "Set its mean"),
        ({"shares": {"sex": {"other": 0.5}}}, "not 'other'"),
        ({"shares": {"sex": {"male": -0.1}}}, "greater than or equal"),
        ({"shares": {"sex": {"male": 0, "female": 0}}}, "above 0"),
        ({"shares": {"sex": {"male": 0.3, "female": 0.3}}}, "add up to 60.0%"),
        ({"shares": {"died": {"yes": 1, "no": 9}}}, "add up to 1000.0%"),
        ({"shares": {"stage": {"1": 0.7, "2": 0.7}}}, "add up to 140.0%"),
    ],
)
def test_what_cannot_be_meant_or_supported_is_refused_before_any_work(cohort, cause):
    with pytest.raises(Refusal, match=cause):
        planned(TRIAL, cohort=cohort)


def test_shares_are_named_by_column_by_colon_or_by_the_targets_class():
    asked = {"yes": 0.5, "Stage:3": 0.6, "sex": {"male": 0.1}}
    expected = {"died": {"yes": 0.5}, "stage": {"3": 0.6}, "sex": {"male": 0.1}}
    assert cohort_of(TRIAL.schema, asked, None) == {"shares": expected, "means": {}}
    assert cohort_of(TRIAL.schema, {}, {}) is None


@pytest.mark.parametrize("generator", ["matched", "cart"])
def test_an_older_cohort_is_exported_shown_to_follow_and_not_faulted(store, generator):
    cohort = {"means": {"age": 70}, "shares": {"stage": {"3": 0.5}}}
    export = exported(store, split_trial(1500), generator, cohort=cohort)
    assert export.table.age.mean() == pytest.approx(70, abs=0.3)
    assert (export.file.table.stage == "3").mean() == pytest.approx(0.5, abs=0.01)
    lines = export.following.set_index("name")
    for name in ("died = yes", "diabetes = yes"):
        assert min(lines.file[name], lines.reweighted[name] - 0.03) > lines.real[name]
        assert lines.file[name] == pytest.approx(lines.reweighted[name], abs=0.05)
    assert "analysis" in set(lines.role)
    assert export.file.clearance.faults == ()
    assert not any("differ clearly" in text for text in export.file.clearance.warnings)
    for fact in ("no causal claim", "the others in proportion", "age: mean 70", "equivalent of"):
        assert fact in export.note
    assert "age: mean 70" in export.report()


def test_a_changed_cohort_does_not_excuse_a_bad_generator(store):
    export = exported(store, split_trial(1000), "independent", cohort={"means": {"age": 65}})
    assert any("correlation structure" in fault for fault in export.file.clearance.faults)


def test_the_targets_shares_are_exact_and_an_unnamed_class_gets_the_rest(store):
    export = exported(store, split_trial(400), cohort={"shares": {"died": {"yes": 0.25}}})
    assert export.file.table.died.value_counts().to_dict() == {"no": 300, "yes": 100}


def test_where_rows_are_capped_a_cohort_cannot_crowd_them_around_few_patients(store):
    dataset = QUESTIONNAIRE.dataset(2400, 600)
    with pytest.raises(Refusal, match="rows of this cohort, not 3,000"):
        exported(store, dataset, "independent", cohort={"means": {"x0": 1.5}})
