"""A table that would be published with another result fails, and fresh real rows do not."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.conclusions import conclusions
from engine.api.frames import from_frame
from engine.data.analysis import Analysis
from engine.data.trial import simulate_trial
from engine.figures.report import report
from engine.figures.tables import verdict_card
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.scores.effects import EFFECTS
from engine.verdict.decision import Standing, decide
from tests.judging import results_of
from tests.tables import shared

KINDS = {
    "time": {},
    "class": {"time": None},
    "number": {"target": "marker", "positive": None, "time": None},
}
NAMED = Analysis(exposure="arm", adjust=("age", "stage", "diabetes"))


def trial(rows, seed, kind="time", analysis=NAMED):
    """The treatment also lowers the marker, whose spread grows with the stage."""
    dataset = simulate_trial(rows, seed)
    days = {"days": {"predictor": False, "is_follow_up": kind != "time"}}
    columns = tuple(c.model_copy(update=days.get(c.name)) for c in dataset.schema.columns)
    changes = KINDS[kind] | {"analysis": analysis, "columns": columns}
    train, test = (
        t.assign(marker=(t.marker * (1 - 0.15 * t.arm.cat.codes)).round(2))
        for t in (dataset.train, dataset.test)
    )
    return replace(
        dataset, schema=dataset.schema.model_copy(update=changes), train=train, test=test
    )


def swapped(table, name="arm", one="placebo", other="treatment"):
    values = table[name].astype(object).replace({one: other, other: one})
    return table.assign(**{name: values.astype(table[name].dtype)})


@pytest.mark.parametrize("analysis", [NAMED, None])
@pytest.mark.parametrize(
    ("kind", "effect"),
    [("time", "hazard ratio"), ("class", "odds ratio"), ("number", "difference")],
)
def test_swapped_arms_fail_and_the_verdict_leads_with_the_effect(kind, effect, analysis):
    fresh = trial(800, 1).train
    results = results_of(trial(800, 0, kind, analysis), fresh=[fresh], swapped=[swapped(fresh)])
    verdict = decide(results)
    assert [one.standing for one in verdict.ranking] == [
        Standing.RECOMMENDED,
        Standing.NOT_GOOD_ENOUGH,
    ]
    assert effect in verdict.reasons[0]
    fault = verdict.ranking[1].remarks[0]
    assert fault.startswith(
        f"It reverses the effect of arm = treatment against placebo: the {effect}"
    )
    record = results.records()[1]
    null = int(kind != "number")
    assert analysis is None or record["real_effect_high"] < null < record["effect_low"]


def test_an_effect_of_which_nothing_is_left_is_erased_and_not_reversed():
    fresh = trial(800, 1).train
    twice = pd.concat([fresh, swapped(fresh)], ignore_index=True)
    verdict = decide(results_of(trial(800, 0, "number", NAMED), mixed=[twice]))
    assert verdict.ranking[0].remarks[0].startswith("It erases the effect of arm = treatment")


@pytest.mark.parametrize("named", [{"exposure": "rx"}, {}])
def test_two_of_the_colon_trials_three_arms_swapped_fail(named):
    frame = pd.read_csv(shared("studies/colon.csv"))
    choices = Choices(target="status", time="time", **named)
    dataset = load_dataset(from_frame(frame, "colon"), choices, 0)
    table = swapped(dataset.train, "rx", "Obs", "Lev+5FU")
    first = conclusions(dataset, [table], dataset.schema.analysis).moved[0]
    assert (first.term.words, first.is_reversed) == ("rx = Lev+5FU against Obs", True)


@pytest.mark.parametrize("tables", [1, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("analysis", [NAMED, None])
@pytest.mark.parametrize("kind", KINDS)
def test_fresh_real_samples_move_an_effect_at_most_once_in_twenty(kind, analysis, tables):
    alarms = 0
    for seed in range(60):
        dataset = trial(300, seed, kind, analysis)
        others = [trial(300, 1000 + 10 * seed + n).train for n in range(tables - 1)]
        alarms += bool(conclusions(dataset, [dataset.test, *others], analysis).moved)
    assert alarms <= 3


def test_an_effect_that_the_real_rows_lack_is_a_fault_too():
    dataset = trial(800, 0, analysis=Analysis(exposure="sex"))
    table = trial(800, 1).train
    sexes = np.where(np.arange(800) % 3, table.sex.cat.codes, table.died.cat.codes)
    table["sex"] = pd.Categorical.from_codes(sexes, dtype=table.sex.dtype)
    assert decide(results_of(dataset, made=[table])).headline == "Do not use made"


def test_twenty_patients_are_too_little_evidence():
    verdict = decide(results_of(trial(20, 0), fresh=[trial(20, 1).train]))
    assert not verdict.best
    assert "ss-good" not in verdict_card(verdict)


def test_a_run_that_was_stored_without_effects_is_not_green():
    dataset = trial(800, 0)
    results = results_of(dataset, fresh=[trial(800, 1).train])
    assert "ss-good" in verdict_card(decide(results))
    for result in (results.real, *results.cells):
        del result.replicates[0].scores[EFFECTS]
    verdict = decide(results)
    assert verdict.headline == "fresh comes out best, but the analysis could not be checked"
    assert "ss-good" not in verdict_card(verdict)
    assert "Effect shift" not in report(results, dataset)


def test_a_model_that_cannot_be_fitted_is_said_and_fails_nothing():
    dataset, fresh = (
        trial(400, n, analysis=Analysis(exposure="arm", adjust=["sex"])) for n in (0, 1)
    )
    twin = dataset.train.assign(sex=dataset.train.arm.cat.rename_categories(["female", "male"]))
    results = results_of(replace(dataset, train=twin), fresh=[fresh.train])
    effects = decide(results).ranking[0].findings.effects
    assert not effects.faults
    assert "collinearity" in effects.warnings[0]


def test_a_table_whose_maker_saw_every_row_is_set_beside_the_whole_file():
    dataset = load_dataset(from_frame(trial(500, 0).train, "t"), Choices(target="marker"), 0)
    (record,) = results_of(dataset, saw_test=True, copy=[dataset.whole().train]).records()
    assert record["effect"] == pytest.approx(record["whole_effect"])
    assert record["effect_shift"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("kind", "absent"), [("time", "F1|Gini|[Oo]dds"), ("number", "F1|Gini|[Oo]dds|[Hh]azard")]
)
def test_the_report_speaks_of_its_own_kind_of_outcome(kind, absent):
    dataset, fresh = trial(400, 0, kind), trial(400, 1).train
    page = report(results_of(dataset, fresh=[fresh]), dataset, None, lambda _: fresh)
    page = page.split("</head>")[1]
    assert not re.search(absent, page)
    assert "Standardised difference" in page
    assert ("Number at risk" in page) == (kind == "time")


def test_the_report_gives_no_effect_of_a_level_in_which_few_had_the_outcome():
    dataset, fresh = trial(400, 0), trial(400, 1).train
    train = dataset.train.copy()
    train.loc[train.index[(train.diabetes == "yes") & (train.died == "yes")][3:], "diabetes"] = "no"
    dataset = replace(dataset, train=train)
    results = results_of(dataset, fresh=[fresh])
    assert "diabetes = yes against no" in repr(decide(results))
    page = report(results, dataset, None, lambda _: fresh)
    assert "diabetes = yes" not in page
    assert "It reverses an effect on died." in page
