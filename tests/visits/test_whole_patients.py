"""A table of visits comes back as whole patients."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

from benchmarks.exporting import as_file, default_export
from engine.data.cohort import Cohort
from engine.data.courses import PATIENT
from engine.data.encoder import Encoder
from engine.data.visit_study import simulate_visits
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_like
from engine.protection.request import ExportRequest
from engine.protection.whole_patients import protect_patients
from engine.scores.courses import COURSES
from engine.scores.family import Scoring
from engine.study.cells import Cell
from engine.study.plan import plan_export
from engine.study.spec import Study
from engine.tasks.exporting import export
from tests.tables import shared
from tests.visits.tables import dated, exported, eyes, read, redcap, weekly

BOTH = pytest.mark.parametrize("generator", ["matched", "cart"])


def drawing(dataset, name="matched"):
    encoder, generator = Encoder(dataset.schema, dataset.train, dataset.patients), GENERATORS[name]
    model = generator.fit(encoder.encoded, Training(1, generator.resolve({})))
    return lambda rows, seed: encoder.decode(model.sample(rows, seed))


@pytest.mark.parametrize(
    ("table", "visit"), [(weekly(60, 4), "week"), (dated(), "seen_on"), (eyes(), None)]
)
def test_the_visit_time_is_found_whatever_the_order_of_the_rows(table, visit):
    for rows in (table, table.sample(frac=1, random_state=0)):
        schema = read(rows).schema
        assert (schema.patient, schema.visit) == ("patient_id", visit)


def test_the_visit_time_can_be_chosen_or_turned_off():
    assert read(dated(), visit="Visit").schema.visit == "visit"
    assert read(dated(), visit="none").schema.visit is None


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"visit": "enrolled"}, "same in all of a patient's rows"),
        ({"visit": "patient_id"}, "must be a number"),
        ({"visit": "when"}, "must be one of"),
        ({"visit": "seen_on", "patient": "none"}, "needs a column that numbers"),
    ],
)
def test_a_visit_time_that_cannot_be_is_refused(choices, words):
    with pytest.raises(Refusal, match=words):
        read(dated(), **choices)


def test_a_few_repeated_rows_do_not_make_a_table_of_visits():
    table = weekly(200, 2)
    assert read(table[(table.week == 0) | (table.patient_id < 1005)]).schema.patient is None


@BOTH
@pytest.mark.parametrize(("patients", "weeks"), [(200, 3), (80, 30)])
def test_regular_visits_keep_their_slope_spreads_and_persistence(generator, patients, weeks):
    dataset = read(weekly(patients, weeks), target="score", exposure="arm")
    tables = [default_export(dataset, generator, seed)[0] for seed in (1, 2, 3)]
    scored = [
        COURSES.compute(Scoring(dataset, table, 0)).values(COURSES.scores) for table in tables
    ]
    found = pd.DataFrame(scored).mean().rename(lambda score: score.name)
    assert max(found.slope_shift, found.slope_effect_shift) < 1
    assert [found.between_ratio, found.within_ratio] == pytest.approx([1, 1], abs=0.15)
    assert found.persistence_error < 0.06
    assert found.visit_count_ks < 0.08
    assert found.broken_patients == 0
    assert (tables[0].week == tables[0].groupby(PATIENT).cumcount()).all()


def test_a_few_visit_times_keep_their_distances_and_every_format_holds_the_new_numbers():
    dataset = read(weekly(80, 3).replace({"week": {1: 2, 2: 12}}))
    table = default_export(dataset, "cart", 1)[0]
    assert sorted(set(table.week)) == [0, 2, 12]
    for form in Format:
        file = Upload(f"made.{form}", table_bytes(table, dataset.schema, form))
        assert load_like(file, dataset.schema)[PATIENT].equals(table[PATIENT])


@BOTH
def test_visit_times_that_one_patient_has_off_the_timetable_do_not_leave(generator):
    real = weekly(80, 6).assign(week=lambda rows: 4 * rows.week)
    own = real.index[real.patient_id == real.patient_id.mode()[0]]
    real.loc[own[2:5], "week"] = [7, 10, 15]
    made = exported(real, generator, rows=2000)
    assert sorted(set(made.week)) == [0, 4, 8, 12, 16, 20]
    assert made.groupby("patient_id").week.diff().min() > 0


def test_one_patients_long_absence_does_not_show():
    real = dated()[["patient_id", "seen_on", "weight"]]
    own = real.index[real.patient_id == real.patient_id.mode()[0]]
    real.loc[own[1:], "seen_on"] += pd.Timedelta(days=700)
    made = exported(real, rows=4000)
    assert pd.to_datetime(made.seen_on).groupby(made.patient_id).diff().dt.days.max() < 240


@BOTH
def test_dated_visits_lie_in_order_between_enrolment_and_death(generator):
    real, made = dated(), exported(dated(), generator)
    assert (list(made), len(made)) == (list(real), len(real))
    assert made.patient_id.str.fullmatch(r"SYN-\d{4}").all()
    made = made.astype(dict.fromkeys(["enrolled", "seen_on", "death_date"], "datetime64[s]"))
    own = made.groupby("patient_id")
    assert own[["enrolled", "death_date"]].nunique(dropna=False).max().max() == 1
    assert (own.seen_on.first() == own.enrolled.first()).all()
    assert not (made.seen_on > made.death_date).any()
    assert own.seen_on.diff().dt.days.dropna().between(60, 240).all()
    assert (made.visit == own.cumcount() + 1).all()
    assert (own.age.diff() - own.seen_on.diff().dt.days / 365.25).abs().max() < 0.15
    assert (made.died_next[own.cumcount(ascending=False) > 0] == "no").all()
    assert made.weight.isna().mean() == pytest.approx(real.weight.isna().mean(), abs=0.03)


@BOTH
def test_two_eyes_stay_a_pair(generator):
    pairs = exported(eyes(), generator).pivot(index="patient_id", columns="eye")
    assert (pairs.sex.left == pairs.sex.right).all()
    assert pairs.pressure.left.corr(pairs.pressure.right) == pytest.approx(0.9, abs=0.06)


def test_repeating_instruments_follow_their_baseline_row():
    made = exported(redcap(), patient="record_id")
    place = made.groupby("record_id").cumcount()
    assert (made.height.notna() == (place == 0)).all()
    assert (made.sex.notna() == made.sbp.isna()).all()
    assert (made.redcap_repeat_instance.fillna(0) == place).all()


def test_a_draw_has_exactly_its_rows_and_depends_on_its_seed_alone():
    draw = drawing(simulate_visits(60, 0))
    first = draw(7, 1)
    assert [len(first), len(draw(1, 2)), len(large := draw(21_000, 3))] == [7, 1, 21_000]
    assert large.groupby(PATIENT).month.diff().min() > 0
    pd.testing.assert_frame_equal(draw(7, 1), first)


def test_real_patients_under_new_numbers_do_not_leave():
    dataset = simulate_visits(200, 0)
    fresh = simulate_visits(200, 1).numbered
    copies = dataset.numbered[dataset.train_owners < 30]
    mixed = pd.concat([copies.assign(**{PATIENT: copies[PATIENT] + 500}), fresh], ignore_index=True)
    made = protect_patients(dataset, lambda *_: mixed, ExportRequest(rows=1000), 0)
    assert made.changes.rows_matching_patients >= 0.95 * len(copies)
    assert len(made.table.merge(copies.drop(columns=PATIENT))) <= 5
    with pytest.raises(Refusal, match="real patients"):
        protect_patients(dataset, lambda *_: dataset.numbered, ExportRequest(), 0)


def test_a_changed_cohort_is_of_whole_patients():
    dataset = simulate_visits(200, 0)
    cohort = Cohort(shares={"sex": {"female": 0.7}}).checked(dataset)
    cell = Cell(generator="matched", export=ExportRequest(cohort=cohort))
    table = export(dataset, drawing(dataset), cell, 0).table
    assert (table.sex == "female").mean() == pytest.approx(0.7, abs=0.03)
    assert COURSES.compute(Scoring(dataset, table, 0)).broken_patients == 0


def test_a_generator_of_single_rows_says_why_it_is_not_exported():
    study, dataset = Study(datasets=["visits:60"]), simulate_visits(60, 0)
    with pytest.raises(Refusal, match=r"cannot link a patient's visits\. Use matched or cart"):
        plan_export(study, dataset, Cell(generator="independent"), ExportRequest())
    rows = drawing(dataset, "independent")(50, 0)
    assert "patient" not in as_file(rows, dataset.schema)


def test_an_export_of_the_liver_study_meets_the_outside_yardstick():
    scores = runpy.run_path(str(shared("yardsticks/visits.py")))["scores"]
    about = json.loads(shared("studies/visits.json").read_text())["pbc"]
    real = pd.read_csv(shared("studies/pbcseq.csv"))
    found = scores(real, made := exported(real), about)
    assert found["slope_shift"] <= 1
    assert np.abs(np.array([found["between_ratio"], found["within_ratio"]]) - 1).max() <= 0.15
    assert found["persistence_error"] <= 0.06
    assert found["visit_count_ks"] <= 0.08
    assert found["broken_patients"] == 0
    assert (made.day <= made.futime).all()


@pytest.mark.parametrize("visit", ["day", "seen_on"])
def test_computed_columns_hold_at_every_visit(visit):
    real = dated()[["patient_id", "enrolled", "seen_on", "weight"]]
    real["height"] = 150 + real.patient_id.str[1:].astype(int) * 7 % 45
    real["bmi"] = (real.weight / (real.height / 100) ** 2).round(1)
    real["day"] = (real.seen_on - real.enrolled).dt.days
    made = exported(real, visit=visit)
    own = made.groupby("patient_id")
    assert (made.bmi - made.weight / (made.height / 100) ** 2).abs().max() < 0.06
    assert made.day.equals((pd.to_datetime(made.seen_on) - pd.to_datetime(made.enrolled)).dt.days)
    assert own[["enrolled", "height"]].nunique().max().max() == 1
    assert (own.day.first() == 0).all()
    assert own.day.diff().min() > 0


@BOTH
def test_a_stay_of_hours_stays_one_at_every_visit(generator):
    table, rng = dated(), np.random.default_rng(0)
    seen = pd.to_datetime(table.seen_on) + pd.to_timedelta(
        rng.integers(600, size=len(table)), "min"
    )
    left = seen + pd.to_timedelta(rng.integers(30, 600, len(table)), "min")
    dataset = read(table.assign(seen_on=seen, left_on=left), visit="seen_on").whole()
    made = protect_patients(dataset, drawing(dataset, generator), ExportRequest(), 1).table
    hours = (made.left_on - made.seen_on) / pd.Timedelta(hours=1)
    assert hours.between(0.4, 10.1).all()
    assert hours.median() == pytest.approx(5.25, abs=0.7)
    assert made.groupby(PATIENT).enrolled.nunique().max() == 1
