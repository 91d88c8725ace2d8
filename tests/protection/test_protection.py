from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.encoder import Encoder
from engine.data.numeric import to_matrix
from engine.errors import Refusal
from engine.export.departures import departures
from engine.export.note import recipient_note
from engine.generators.protocol import Training
from engine.generators.registry import generator_named
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.protection.protect import protect
from engine.protection.request import ExportRequest
from engine.protection.smoothing import Smoother
from engine.rules.discovery import broken, find_rules
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from engine.verdict.copying import Copying, judge_copying
from tests.copiers import CHEATS, MEASUREMENTS, QUESTIONNAIRE, SKEWED, Population
from tests.rules.test_rules import WARD, ward
from tests.tables import ROOT, clinic, shared

NUMBER = Column(name="charges", kind=Kind.CONTINUOUS, decimals=2)


def fitted(dataset, name):
    encoder, generator = Encoder(dataset.schema, dataset.train), generator_named(name)
    model = generator.fit(encoder.encoded, Training(1, generator.resolve({})))
    return lambda rows, seed: encoder.decode(model.sample(rows, seed))


def smooth(real, values, patients=None, column=NUMBER):
    rng = np.random.default_rng(0)
    patients = np.arange(len(real)) if patients is None else patients
    smoother = Smoother(
        Schema(name="", columns=(column,)), np.array(real, float)[:, None], patients, rng
    )
    return smoother.smooth(np.array(values, float)[:, None], rng)[:, 0]


def test_exact_values_and_extremes_go_while_zeros_and_precision_stay():
    rng = np.random.default_rng(0)
    real = np.where(rng.random(2000) < 0.6, 0, rng.lognormal(9, 1, 2000).round(2))
    out = smooth(real, real)
    assert ((out == 0) == (real == 0)).all()
    assert np.isin(out[real > 0], real).mean() < 0.01
    assert out.max() < np.sort(real)[-5]
    assert (out == out.round(2)).all()
    assert np.quantile(out, [0.7, 0.9]) == pytest.approx(np.quantile(real, [0.7, 0.9]), rel=0.02)


def test_the_output_tells_only_which_group_of_five_a_value_came_from():
    real = np.random.default_rng(0).normal(0, 1000, 203).round(2)
    outputs = [tuple(smooth(real, [value] * 3)) for value in real]
    assert pd.Series(outputs).value_counts().min() >= 5


def test_smoothing_leaves_no_holes_at_real_values():
    real = np.arange(0, 200, 2)
    out = smooth(real, np.repeat(real, 200), column=Column(name="n", kind=Kind.INTEGER))
    assert np.isin(out, real).mean() == pytest.approx(0.5, abs=0.05)


def test_a_value_that_one_patient_holds_many_times_is_rare():
    real = np.r_[np.arange(100.0), [50.55] * 20, [999] * 20]
    out = smooth(real, real, patients=np.r_[np.arange(100), [100] * 20, [101] * 20])
    assert (out == 50.55).sum() <= 1
    assert out.max() < 100


def test_a_column_that_few_patients_have_is_left_empty():
    assert np.isnan(smooth([1.5, 2.5, 7.25, np.nan, np.nan, np.nan], [1.5, 3, np.nan])).all()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(-3, 3) | st.integers(-500, 500), min_size=1, max_size=60))
def test_smoothing_keeps_common_values_and_stays_within_the_caps(real):
    out = smooth(real, [*real, -1000, 1000], column=Column(name="n", kind=Kind.INTEGER))
    common = [index for index, value in enumerate(real) if real.count(value) >= 5]
    assert (out[common] == np.array(real)[common]).all()
    for value in out[~np.isnan(out)]:
        assert value == round(value)
        assert sorted(real)[4] <= value <= sorted(real)[-5]


def test_rows_that_break_a_rule_are_replaced_unless_it_is_waived():
    dataset = Dataset(WARD, ward(400, 0), ward(100, 1))
    rules, draw = find_rules(dataset), fitted(dataset, "independent")
    result = protect(dataset, draw, ExportRequest(), 0)
    assert result.changes.rows_breaking_rules > 200
    assert not broken(rules, result.table, WARD).any()
    assert (result.table.dtypes == dataset.train.dtypes).all()
    waived = protect(dataset, draw, ExportRequest(waived_rules=(rules[0].key,)), 0).table
    assert np.flatnonzero(broken(rules, waived, WARD).any(axis=0)).tolist() == [0]


@pytest.mark.parametrize("noise", [0, 0.01, 0.1, 0.2])
def test_a_copier_is_refused_whatever_its_noise(noise):
    dataset = MEASUREMENTS.dataset(500, 0)
    with pytest.raises(Refusal, match="real patients"):
        protect(dataset, MEASUREMENTS.copier(dataset, noise=noise), ExportRequest(rows=3), 0)


@pytest.mark.parametrize("searched_whole", [0, 10_000])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_copies_among_good_rows_are_replaced(noise, searched_whole, monkeypatch):
    monkeypatch.setattr("engine.protection.patient_matches.MOST_SEARCHED_WHOLE", searched_whole)
    monkeypatch.setattr("engine.protection.regions.POINTS_A_REGION", 10)
    dataset = MEASUREMENTS.dataset(500, 500)
    result = protect(dataset, MEASUREMENTS.copier(dataset, 0.2, noise), ExportRequest(), 0)
    before, after = (
        PRIVACY.compute(Scoring(dataset, t, 0)) for t in (result.first_draw, result.table)
    )
    assert result.changes.rows_matching_patients == pytest.approx(100, abs=2)
    assert judge_copying([before]).copying is Copying.COPIES
    assert judge_copying([after]).copying is Copying.NO_SIGN


def test_a_blend_of_one_patients_visits_matches_that_patient():
    dataset = MEASUREMENTS.dataset(150, 0)
    visit = MEASUREMENTS.copier(dataset, noise=0.02)
    train = pd.concat([dataset.train.assign(x0=dataset.train.x0 + day / 100) for day in range(4)])
    dataset = replace(dataset, train=train, patients=np.tile(np.arange(150), 4))
    with pytest.raises(Refusal, match="real patients"):
        protect(dataset, visit, ExportRequest(), 0)


@pytest.mark.parametrize("test_rows", [0, 600])
def test_where_chance_matches_are_common_they_stay_and_rows_are_capped(test_rows):
    dataset = QUESTIONNAIRE.dataset(2400, test_rows)
    result = protect(dataset, QUESTIONNAIRE.fresh, ExportRequest(), 0)
    assert result.changes.matches_are_common
    assert result.changes.rows_matching_patients == 0
    assert PRIVACY.compute(Scoring(dataset, result.table, 0)).unique_matches > 0.02
    with pytest.raises(Refusal, match=f"at most {2400 + test_rows:,} rows"):
        protect(dataset, QUESTIONNAIRE.fresh, ExportRequest(rows=3001), 0)


@pytest.mark.parametrize("cheat", CHEATS)
def test_where_chance_matches_are_common_an_excess_is_refused(cheat):
    dataset = QUESTIONNAIRE.dataset(2400, 600)
    with pytest.raises(Refusal, match="clearly more than"):
        protect(dataset, QUESTIONNAIRE.copier(dataset, **CHEATS[cheat]), ExportRequest(), 0)


@pytest.mark.parametrize("rows", [1, 60, 3000])
def test_any_number_of_rows_comes_out_the_same_for_a_seed(rows):
    dataset = MEASUREMENTS.dataset(300, 0)
    one, two = (protect(dataset, MEASUREMENTS.fresh, ExportRequest(rows=rows), 7) for _ in range(2))
    assert len(one.table) == rows
    pd.testing.assert_frame_equal(one.table, two.table)
    pd.testing.assert_frame_equal(one.first_draw, MEASUREMENTS.fresh(rows, 7))


def test_chosen_class_shares_are_exact_and_the_note_says_so():
    dataset, request = (
        MEASUREMENTS.dataset(300, 0),
        ExportRequest(rows=900, class_shares={"0": 1, "1": 9}),
    )
    result = protect(dataset, MEASUREMENTS.fresh, request, 0)
    assert result.table.y.value_counts().to_dict() == {"0": 90, "1": 810}
    note = recipient_note(dataset, 900, "cart", [], "", departures(dataset, result.table, request))
    for fact in ("synthetic", "300 real rows", "0 10.0%, 1 90.0%"):
        assert fact in note


@pytest.mark.parametrize(
    ("shares", "cause"), [({"1": 1}, "seldom makes"), ({"2": 1}, "not '2'"), ({}, "above 0")]
)
def test_shares_that_cannot_be_met_are_refused(shares, cause):
    def one_class(rows, seed):
        table = MEASUREMENTS.fresh(rows, seed)
        table.loc[:, "y"] = "0"
        return table

    with pytest.raises(Refusal, match=cause):
        protect(MEASUREMENTS.dataset(200, 0), one_class, ExportRequest(class_shares=shares), 0)


def test_a_generator_that_always_breaks_a_rule_is_refused():
    dataset = Dataset(WARD, ward(200, 0), ward(0, 1))
    with pytest.raises(Refusal, match="untick"):
        protect(
            dataset,
            lambda n, s: ward(n, s).assign(sodium=np.nan, potassium=4.0),
            ExportRequest(),
            0,
        )


@pytest.mark.parametrize("target", ["ward", "disease_state"])
def test_a_level_of_under_five_patients_never_leaves(target):
    dataset = clinic()
    skin = dataset.train.ward == "skin"
    train = dataset.train[~skin | (skin.cumsum() <= 4)]
    schema = dataset.schema.model_copy(update={"target": target, "positive": None})
    dataset = replace(dataset, schema=schema, train=train)
    result = protect(dataset, lambda n, s: clinic(n, s + 1).train, ExportRequest(), 0)
    assert "skin" in set(result.first_draw.ward)
    assert "skin" not in set(result.table.ward)
    if target == "ward":
        with pytest.raises(Refusal, match="Fewer than 5 patients"):
            protect(dataset, fitted(dataset, "cart"), ExportRequest(class_shares={"skin": 1}), 0)


def test_restoring_wins_back_most_of_what_capping_moved(monkeypatch):
    dataset = SKEWED.dataset(455, 0)

    def moved():
        result = protect(dataset, SKEWED.fresh, ExportRequest(), 0)
        before, after = (t.astype(float).corr() for t in (result.first_draw, result.table))
        return np.square(before - after).to_numpy().sum()

    restored = moved()
    monkeypatch.setattr("engine.protection.protect.MOST_SPARES", 0)
    assert restored < 0.7 * moved()


@pytest.mark.parametrize("name", ["breast-cancer", "body-performance"])
def test_protected_matched_keeps_correlations_better_than_unprotected_synthpop(name):
    data = str(shared("data/bodyPerformance.csv")) if name == "body-performance" else name
    dataset = load_dataset(data, Choices(), 0)
    table = protect(dataset, fitted(dataset, "matched"), ExportRequest(), 0).table
    real, made = (np.corrcoef(to_matrix(t, dataset.schema.used).T) for t in (dataset.train, table))
    synthpop = pd.read_csv(ROOT / "tests" / "reference" / "synthpop_scores.csv", index_col=0)
    assert np.square(real - made).sum() < synthpop.correlation_distance[name]


def test_a_table_without_a_target_is_protected_too():
    dataset = clinic(gaps=True)
    schema = dataset.schema.model_copy(update={"target": None, "positive": None})
    dataset = replace(dataset, schema=schema)
    draw = fitted(dataset, "independent")
    assert len(protect(dataset, draw, ExportRequest(), 0).table) == 400
    with pytest.raises(Refusal, match="needs a target"):
        protect(dataset, draw, ExportRequest(class_shares={"1": 1}), 0)


def test_a_table_of_two_measurements_exports_any_number_of_rows():
    population = Population(2)
    dataset = population.dataset(400, 100)
    protected = protect(dataset, population.copier(dataset, share=0.1), ExportRequest(rows=5000), 1)
    assert len(protected.table) == 5000
    assert protected.changes.rows_matching_patients == 500
    assert protected.table.merge(dataset.train).empty
