"""Scores, the verdict and the report see courses."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import synthscope
from engine.data.courses import PATIENT
from engine.data.visit_study import SLOPE, TREATMENT_EFFECT, WITHIN, simulate_visits
from engine.figures.report import report
from engine.scores.courses import COURSES
from engine.scores.family import Scoring
from engine.scores.registry import families_for
from engine.verdict.decision import Standing, decide
from tests.judging import results_of
from tests.tables import clinic, shared
from tests.visits.tables import read, weekly

REAL = simulate_visits(250, 0)


def assessed(table, dataset=REAL):
    return decide(results_of(dataset, made=[table])).ranking[0]


def fresh(seed=1):
    return simulate_visits(250, seed).numbered


def real_fit(dataset):
    return COURSES.compute(Scoring(dataset, dataset.train, 0))


def test_the_mixed_model_equals_that_of_r():
    theirs = json.loads(shared("reference/r_analyses.json").read_text())["pbc"]
    found = real_fit(read(pd.read_csv(shared("studies/pbcseq.csv")), target="bili"))
    ours = found.real.model
    assert (found.question.label, found.question.unit) == ("log bili", "year")
    assert [ours.slope.value, ours.between, ours.within] == pytest.approx(
        [theirs["slope"], theirs["between"], theirs["within"]], abs=1e-3
    )
    assert found.real.columns["bili"].slope.value == pytest.approx(theirs["slope"], abs=2e-3)


def test_the_simulation_has_its_stated_slopes():
    model = real_fit(simulate_visits(600, 0)).real.model
    for found, truth in ((model.slope, SLOPE), (model.shifts[0], TREATMENT_EFFECT)):
        assert abs(found.value - truth / 12) < 3 * found.error
    assert model.within == pytest.approx(WITHIN, rel=0.05)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_fresh_patients_pass(seed):
    assert assessed(fresh(seed)).standing is Standing.RECOMMENDED


def test_visits_dealt_to_patients_at_random_fail():
    table, rng = fresh(), np.random.default_rng(0)
    # Dealt within each month, and with the baselines left whole, so only the courses can tell.
    moving = ["pressure", "swelling", "egfr"]
    order = table.groupby("month").month.transform(lambda rows: rng.permutation(rows.index))
    found = assessed(table.assign(**{name: table[name].iloc[order].array for name in moving}))
    assert found.standing is Standing.NOT_GOOD_ENOUGH
    assert "do not follow on from their last visit" in " ".join(found.remarks)
    found = assessed(table.assign(**{PATIENT: rng.permutation(table[PATIENT])}))
    assert "a baseline value changes" in " ".join(found.findings.faults)


def test_swapped_arms_move_the_effect_on_the_slope():
    table = fresh()
    swapped = table.arm.cat.rename_categories(["treatment", "placebo"]).astype(str)
    table["arm"] = pd.Categorical(swapped, table.arm.cat.categories)
    assert "clearly moves a slope" in " ".join(assessed(table).findings.courses.faults)


def test_renumbered_real_patients_are_copies():
    table = REAL.numbered
    assert assessed(table.assign(**{PATIENT: 999 - table[PATIENT]})).standing is Standing.COPIES


def test_real_patients_with_noise_at_each_visit_are_caught_as_whole_patients():
    dataset = read(
        weekly(300, 20)
        .drop(columns=["pain", "tablet"])
        .assign(other=lambda rows: (rows.patient_id * 37 % 101 + rows.week % 3).astype(float)),
        split=True,
    )
    table, rng = dataset.numbered, np.random.default_rng(0)
    for name in ("score", "other"):
        table[name] = table[name] + rng.normal(0, 2, len(table))
    found = assessed(table, dataset)
    assert found.standing in (Standing.COPIES, Standing.TRACEABLE)
    assert "Taking each patient's visits as one row" in " ".join(found.remarks)


def test_rows_without_patients_are_not_good_enough():
    assert "has no column patient" in assessed(fresh().drop(columns=PATIENT)).findings.faults[0]


def test_the_report_sums_courses_up_and_draws_none():
    page = report(results_of(REAL, made=[fresh()]), REAL)
    assert "What arm = treatment adds to that change" in page
    assert "The patient's rows" not in page
    assert '"mode":"lines+markers"' not in page.split("<body", 1)[1].split("Courses in")[1]


@pytest.mark.parametrize("arm", ["drug", "placebo"])
def test_the_report_has_no_slope_of_an_arm_in_which_few_were_measured(arm):
    real = weekly(100, 6)
    few = real.patient_id[real.arm == arm].value_counts().index[:3]
    real["score"] = real.score.where((real.arm != arm) | real.patient_id.isin(few))
    dataset = read(real, target="score", exposure="arm")
    page = report(results_of(dataset, made=[dataset.numbered]), dataset)
    assert "The change in score for each week" in page
    assert "adds to that change" not in page
    assert "for each week without" not in page


def test_a_table_without_visits_has_the_key_and_the_scores_that_it_would_have_had():
    dataset = clinic(100, 0)
    assert not {"patient", "visit"} & dataset.schema.bare().model_dump(exclude_defaults=True).keys()
    assert COURSES not in families_for(dataset.schema, ())
    unordered = REAL.schema.model_copy(update={"visit": None})
    assert replace(REAL, schema=unordered).key != REAL.key


def test_a_frame_of_visits_is_exported_linked_and_its_export_is_read_linked(store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(store.home))
    real = weekly(150, 5)
    made = synthscope.generate(real, target="score", progress=False)
    assert (list(made.table), len(made.table)) == (list(real), len(real))
    assert made.table.patient_id.iloc[0] == "SYN-0001"
    assert "one made-up patient's, in order of week" in made.note
    assert "Courses in the exported file" in made.report()
    again = synthscope.evaluate(real, made.table, target="score", progress=False)
    assert again.scores.slope_shift[0] == pytest.approx(made.scores.slope_shift[0], abs=0.02)
