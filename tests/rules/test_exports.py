"""No export holds an impossible patient, whatever the generator."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.exporting import as_file, default_export
from engine.data.dataset import Schema
from engine.data.encoder import Encoder
from engine.errors import Refusal
from engine.ingest.choices import Choices, choices_from_toml, choices_to_toml
from engine.rules.discovery import broken, find_rules
from engine.scores.family import Scoring
from engine.scores.intervals import INTERVALS
from engine.scores.registry import families_for
from engine.scores.rules import RULES
from tests.ingest.helpers import load, told
from tests.rules.made import DERIVED, ITEMS, admissions, days, recurrences, stay_in, with_derived
from tests.tables import clinic, shared

NAMES = ("stay", "age", "total", "bmi", "band", "unit")
generators = pytest.mark.parametrize("generator", ["independent", "matched"])


def exported(table, generator="independent", **choices):
    dataset = load(table, patient="none", **choices)
    return as_file(default_export(dataset, generator, 0)[0], dataset.schema)


def day_cases(rows=250):
    rng = np.random.default_rng(0)
    came = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**6, rows), unit="min")
    left = came + pd.to_timedelta(rng.integers(40, 500, rows), unit="min")
    return admissions(rows)[["born", "weight", "ward"]].assign(came=came, left=left)


@generators
def test_derived_columns_follow_from_their_sources_in_every_row(generator):
    made = exported(with_derived(*NAMES), generator)
    for name in NAMES:
        assert np.array_equal(made[name], DERIVED[name](made)), name


def test_no_generator_sees_a_derived_column():
    dataset = load(with_derived(*NAMES), patient="none")
    fields = Encoder(dataset.schema, dataset.train, real_names=True).encoded.fields
    assert [field.name for field in fields] == list(admissions())
    assert "Computed from other columns" in told(dataset)


@generators
def test_stays_of_hours_stay_so(generator):
    made = exported(day_cases(), generator)
    minutes = (pd.to_datetime(made.left) - pd.to_datetime(made.came)).dt.total_seconds() / 60
    assert minutes.between(40, 500).all()
    assert minutes.median() == pytest.approx(270, abs=30)


def test_an_extreme_interval_does_not_leave():
    table = with_derived("stay")
    table.loc[0, ["discharged", "stay"]] = table.admitted[0] + pd.Timedelta(days=400), 400
    assert stay_in(exported(table, "cart")).max() <= table.stay.nlargest(5).min()


def test_distorted_intervals_show_in_their_score():
    dataset = load(day_cases(), patient="none", split=True)
    moved = dataset.train.left + pd.to_timedelta(np.arange(len(dataset.train)) % 9, unit="D")
    fresh, blurred = (
        INTERVALS.compute(Scoring(dataset, table, 0))
        for table in (dataset.test, dataset.train.assign(left=moved))
    )
    assert fresh.distorted == ()
    assert blurred.distorted == ("between came and left",)
    assert blurred.interval_distance > 0.8
    assert INTERVALS in families_for(dataset.schema, ())
    assert INTERVALS not in families_for(clinic().schema, ())


def test_a_table_that_breaks_a_formula_has_impossible_rows():
    dataset = load(with_derived("bmi"), patient="none")
    wrong = dataset.train.assign(bmi=dataset.train.bmi + (dataset.train.index < 75))
    assert RULES.compute(Scoring(dataset, wrong, 0)).impossible_rows == 0.25


@generators
def test_an_equality_holds_under_its_condition(generator):
    made = exported(recurrences(), generator, target="died", time="to_death")
    free = made[made.recurred == 0]
    assert len(free) > 150
    assert (free.to_recurrence == free.to_death).all()
    assert (made.to_recurrence <= made.to_death).all()


@pytest.mark.parametrize("seen_later", [0, 40])
def test_a_follow_up_runs_to_death_or_else_to_the_last_contact(seen_later):
    table, rng = admissions()[["weight", "sbp", "admitted"]], np.random.default_rng(0)
    time, dead = rng.integers(10, 1500, 300), rng.random(300) < 0.4
    end = table.admitted + days(time)
    seen = (end + days(dead * rng.integers(0, 1 + seen_later, 300))).mask(dead & (not seen_later))
    table = table.assign(died=end.where(dead), seen=seen, dead=dead * 1, time=time)
    made = exported(table, "matched", target="dead", time="time")
    ended = pd.to_datetime(made.died.fillna(made.seen))
    assert ((ended - pd.to_datetime(made.admitted)).dt.days == made.time).all()
    assert made.time.median() == pytest.approx(np.median(time), rel=0.1)


def test_a_total_skips_gaps_where_the_real_one_does():
    items = admissions()[ITEMS].mask(np.random.default_rng(0).random((300, 9)) < 0.05)
    made = exported(items.assign(total=items.sum(axis=1)))
    assert made[ITEMS].isna().any(axis=None)
    assert (made[ITEMS].sum(axis=1) == made.total).all()


@generators
def test_a_constant_keeps_its_gaps(generator):
    table = admissions()[["weight", "sbp", "treated"]]
    made = exported(table.assign(dose=np.where(table.treated == "yes", 250, np.nan)), generator)
    assert (made.dose.notna() == (made.treated == "yes")).all()
    assert set(made.dose.dropna()) == {250}


def test_a_band_that_is_the_outcome_keeps_the_classes_that_were_drawn():
    table = admissions()[["weight", "sbp", "treated"]]
    dataset = load(table.assign(high=table.sbp >= 140), patient="none", target="high")
    encoder = Encoder(dataset.schema, dataset.train)
    drawn = np.random.default_rng(0).permuted(encoder.encoded.values, axis=0)
    made = encoder.decode(drawn)
    assert (made.high.cat.codes == drawn[:, encoder.encoded.target]).all()
    assert (made.high.cat.codes == (made.sbp >= 140)).all()


def test_the_users_formulas_and_rules_hold_and_survive_saving():
    table = admissions()
    table["risk"] = (np.log(table.sbp) * np.where(table.treated == "yes", 0.7, 1)).round(2)
    rules = ('risk = log(sbp) * (if treated = "yes" then 0.7 else 1)', "weight / height < 0.6")
    assert choices_from_toml(choices_to_toml(Choices(rules=rules)).encode()).rules == rules
    made = exported(table, rules=rules)
    expected = np.log(made.sbp) * np.where(made.treated == "yes", 0.7, 1)
    assert (made.risk - expected).abs().max() < 0.0051
    assert (made.weight / made.height).max() < 0.6 < (table.weight / table.height).max()
    dataset = load(table, patient="none", rules=rules)
    assert "Some real rows break the rule" in told(dataset)
    heaviest = [f"weight < {table.weight.max()}"]
    assert "break the rule" not in told(load(table, patient="none", rules=heaviest))
    assert dataset.key != load(table, patient="none").key
    assert Schema.model_validate_json(dataset.schema.model_dump_json()) == dataset.schema


def test_a_found_formula_can_be_turned_off():
    assert load(with_derived("band"), not_computed=["Band"]).schema.formulas == ()
    with pytest.raises(Refusal, match="not_computed"):
        load(with_derived("band"), not_computed=["bend"])


def test_dropping_a_column_drops_its_formulas_and_rules():
    schema = load(with_derived("bmi", "band"), rules=["height > 100"]).schema.without(["height"])
    assert [formula.column for formula in schema.formulas] == ["band"]
    assert schema.checks == ()


@pytest.mark.parametrize("name", ["colon", "indo_rct"])
def test_an_export_of_a_public_study_breaks_nothing(name):
    dataset = load(shared(f"studies/{name}.csv").read_bytes())
    table, _ = default_export(dataset, "cart", 0)
    assert dataset.schema.formulas
    assert not broken(find_rules(dataset), table, dataset.schema).any()
