"""Identifiers, the target, the split, pooling and columns that give the target away."""

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import BLANK, Kind
from engine.errors import Refusal
from tests.awkward import base, made_up_names
from tests.ingest.helpers import described, load, told

ROWS = 300
RNG = np.random.default_rng(2)
NAMES = np.array(made_up_names(ROWS, RNG))
PATIENT = RNG.permutation(np.arange(ROWS) // 3)


def draw(low, high):
    return low + RNG.choice(high - low, ROWS, replace=False)


def bell(mean, spread):
    values = np.unique(RNG.normal(mean, spread, 3 * ROWS).round().astype(int))
    return RNG.permutation(values)[:ROWS]


IDENTIFIERS = {
    "counter": ("x", np.arange(ROWS)),
    "shuffled counter": ("x", draw(1, ROWS + 1)),
    "counter with holes": ("x", draw(5000, 5000 + 2 * ROWS)),
    "rising with wide holes": ("x", np.sort(draw(1000, 90_000))),
    "random six digits": ("x", draw(100_000, 999_999)),
    "random seven digits": ("x", draw(4_000_000, 5_000_000)),
    "padded": ("x", [f"{n:06}" for n in draw(0, 90_000)]),
    "lettered": ("x", [f"AB-{n}" for n in draw(0, 9000)]),
    "named as one": ("PatientNo", bell(5000, 900)),
    "named in German": ("Fallnummer", bell(5000, 900)),
    "repeated, named as one": ("subject", PATIENT),
    "repeated letters": ("x", [f"P{n:03}" for n in PATIENT]),
    "repeated long numbers": ("x", draw(200_000, 300_000)[PATIENT]),
    "names": ("x", NAMES),
    "names over visits": ("x", NAMES[PATIENT]),
    "few first names": ("First name", [name.split()[0] for name in NAMES[PATIENT % 8]]),
    "doctors": ("x", ["Dr " + name for name in NAMES[PATIENT % 4]]),
    "e-mail": ("x", [f"u{n % 20}@example.org" for n in PATIENT]),
    "telephone": ("x", [f"+41 79 555 {n % 30:02} 11" for n in PATIENT]),
    "telephone as a number": ("x", draw(4_155_500_000, 4_155_600_000)[PATIENT]),
    "postcodes": ("x", [f"AB{n % 9} {n % 7}XY" for n in PATIENT]),
    "postcodes, named": ("ZIP code", 8000 + PATIENT % 25),
    "sparse notes": (
        "x",
        [
            f"phoned {n} about the result" if p < 9 else ""
            for p, n in zip(PATIENT, NAMES, strict=True)
        ],
    ),
    "stock notes": ("Notes", RNG.choice(["doing well at home", "to be seen in a week"], ROWS)),
}
MEASUREMENTS = {
    "unique decimals": ("x", RNG.random(ROWS)),
    "unique counts": ("x", bell(250_000, 40_000)),
    "unique and close": ("x", bell(3300, 500)),
    "unique and skewed": (
        "x",
        np.unique(RNG.lognormal(14, 2, ROWS).round())[RNG.permutation(ROWS)],
    ),
    "even, named as a measurement": ("platelet count", draw(100_000, 900_000)),
    "even, of several lengths": ("x", draw(1000, 900_000)),
    "sorted": ("x", np.sort(bell(40_000, 9000))),
    "rounded thousands": ("x", RNG.integers(150, 400, ROWS) * 1000),
    "sorted makers": ("x", sorted(name.split()[0] for name in NAMES[PATIENT % 30])),
    "prothrombin time": ("PT", RNG.integers(10, 40, ROWS)),
    "antibodies": ("x", RNG.choice(["ANA", "AMY", "RF"], ROWS)),
    "income bands": ("x", RNG.choice(["50000-100000", "100000-200000"], ROWS)),
    "years": ("x", np.sort(RNG.integers(1980, 2020, ROWS))),
    "a count named number": ("Number of patients", RNG.integers(0, 60, ROWS)),
    "a site's number": ("site_id", RNG.integers(1, 6, ROWS)),
    "a question": ("patient", RNG.choice(["yes", "no"], ROWS)),
    "drugs": ("drug name", RNG.choice(["Acetylsalicylic Acid", "Insulin Glargine", "None"], ROWS)),
    "diagnoses": ("Diagnosis", NAMES[PATIENT % 40]),
    "long answers": (
        "x",
        RNG.choice(["more than half of the days", "not at all, or hardly"], ROWS),
    ),
    "codes": ("x", [f"K{n}" for n in RNG.zipf(1.3, ROWS) % 200]),
}


def with_column(name, values, *, first=False):
    table = base(ROWS).assign(sex=np.array(["f", "m"])[PATIENT % 2])
    table.insert(0 if first else 2, name, values)
    return table


@pytest.mark.parametrize("case", IDENTIFIERS)
def test_an_identifier_is_set_aside(case):
    name, values = IDENTIFIERS[case]
    assert load(with_column(name, values)).schema.column(name).kind in (Kind.IDENTIFIER, Kind.TEXT)


@pytest.mark.parametrize("case", MEASUREMENTS)
def test_what_only_looks_like_an_identifier_is_modelled(case):
    name, values = MEASUREMENTS[case]
    assert load(with_column(name, values)).schema.column(name).used


def test_a_measurement_is_no_identifier_because_another_is_derived_from_it():
    income = RNG.integers(200, 300, ROWS) * 100
    dataset = load(with_column("x", income).assign(tax=income * 0.17, rare=PATIENT == 0))
    assert dataset.schema.column("x").used


def test_numbered_codes_are_levels():
    dataset = load(with_column("diagnosis_code", 400 + RNG.zipf(1.5, ROWS) % 90))
    assert dataset.schema.column("diagnosis_code").levels[-1] == "Other"


@pytest.mark.parametrize(
    "case", ["repeated, named as one", "repeated letters", "names over visits"]
)
def test_a_patient_stays_on_one_side(case):
    dataset = load(
        with_column(*IDENTIFIERS[case]).assign(mark=PATIENT + 0.5), split=True, target="ill"
    )
    assert set(dataset.train.mark).isdisjoint(dataset.test.mark)
    assert len(dataset.test) == ROWS / 5
    assert np.array_equal(dataset.patients, pd.factorize(dataset.train.mark)[0])


@pytest.mark.parametrize("case", ["counter", "postcodes", "doctors", "few first names"])
def test_only_a_patients_own_identifier_groups_rows(case):
    assert load(with_column(*IDENTIFIERS[case])).patients is None


def test_the_split_is_stratified_and_follows_the_seed():
    table = base(ROWS)
    table.loc[:13, "ill"] = [*["rare"] * 10, *[None] * 4]
    first, again, other = (load(table, split=True, seed=seed, target="ill") for seed in (1, 1, 2))
    assert first.key == again.key != other.key
    assert len(first.train) + len(first.test) == ROWS
    assert first.train.ill.value_counts()["rare"] == 8
    assert (first.test.ill == "yes").mean() == pytest.approx((table.ill == "yes").mean(), abs=0.02)


@pytest.mark.parametrize(
    ("rare", "levels", "into"),
    [(["p", "q", "q"], ("a", "b"), "b"), (["p", "q", "q", "r", "r"], ("a", "b", "Other"), "Other")],
)
def test_rare_levels_join_a_group_of_five_or_else_the_commonest(rare, levels, into):
    cells = ["a"] * 10 + rare + ["b"] * (ROWS - 10 - len(rare))
    dataset = load(with_column("x", cells))
    assert dataset.schema.column("x").levels == levels
    assert set(dataset.train.x[10 : 10 + len(rare)]) == {into}


def test_pooling_counts_patients_and_stores_no_rare_label():
    cells = np.where(PATIENT < 3, "porphyria", np.where(PATIENT % 3, "asthma", "gout"))
    dataset = load(with_column("patient_id", PATIENT).assign(disease=cells))
    assert dataset.schema.column("disease").levels == ("asthma", "gout")
    assert "porphyria" not in dataset.schema.model_dump_json()


def test_a_rare_step_of_a_scale_joins_its_neighbour():
    cells = ["severe"] * 2 + ["moderate"] * 20 + ["mild"] * 30 + ["none"] * (ROWS - 52)
    dataset = load(with_column("x", cells))
    assert dataset.schema.column("x").levels == ("none", "mild", "moderate")
    assert dataset.train.x[0] == "moderate"


def test_a_lone_remark_is_no_constant():
    dataset = load(with_column("x", ["bequest"] + [""] * (ROWS - 1)))
    assert "bequest" not in dataset.schema.model_dump_json()


def test_a_tick_box_is_binary_but_a_zero_keeps_its_gaps():
    ticks = load(with_column("x", np.where(PATIENT % 4, "", "x")))
    assert ticks.schema.column("x").levels == (BLANK, "x")
    assert (ticks.train.x == "x").mean() == 0.25
    zeros = load(with_column("x", np.where(PATIENT % 4, "0", "")))
    assert zeros.schema.column("x").levels == ("0",)
    assert zeros.train.x.isna().any()


def test_a_questionnaires_codes_are_gaps_but_one_counts_tail_is_not():
    item = np.r_[[7, 9], np.arange(ROWS - 2) % 4]
    survey = base(ROWS).assign(a=item, b=item[::-1], c=RNG.permutation(item))
    assert load(survey).train.a.isna().sum() == 2
    assert load(survey, columns={"a": {"missing": []}}).train.a.notna().all()
    assert load(survey.drop(columns=["b", "c"])).train.a.notna().all()


def test_choices_change_a_column():
    table = base(ROWS).assign(
        glucose=np.where(PATIENT < 10, 0, 80 + PATIENT), size=np.array(list("SML"))[PATIENT % 3]
    )
    columns = {
        "Glucose": {"missing": [0]},
        "size": {"levels": ["S", "M", "L"]},
        "age": {"kind": "continuous"},
        "pressure": {"left_out": True},
    }
    dataset = load(table, columns=columns)
    assert dataset.train.glucose.isna().sum() == 30
    assert [column.kind for column in dataset.schema.used] == [
        "continuous",
        "binary",
        "integer",
        "ordinal",
    ]
    assert dataset.schema.column("size").levels == ("S", "M", "L")


def test_a_target_is_found_whatever_its_case_and_the_rarer_class_is_positive():
    assert load(base()).schema.target is None
    schema = load(base(), target=" ILL ").schema
    assert (schema.target, schema.positive) == ("ill", "yes")
    assert load(base(), target="ill", positive="No").schema.positive == "no"


def test_a_threshold_cuts_a_measurement():
    dataset = load(base(), target="pressure", threshold=140)
    assert dataset.schema.positive == "at least 140"
    assert np.array_equal(dataset.train.pressure == "at least 140", base().pressure >= 140)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "outcome"}, "one of age, pressure, who, ill"),
        ({"target": "pressure", "threshold": -1}, "within the range"),
        ({"target": "pressure", "threshold": 900}, "within the range"),
        ({"target": "ill", "threshold": 1}, "holds labels"),
        ({"target": "ill", "positive": "maybe"}, "got maybe"),
        ({"target": "who"}, "cannot be the target"),
        ({"positive": "yes"}, "needs a target"),
        ({"columns": {"who": {"kind": "integer"}}}, "holds labels, not numbers"),
        ({"columns": {"age": {"kind": "binary"}}}, "more than two"),
        ({"columns": {"weight": {"left_out": True}}}, "got weight"),
    ],
)
def test_a_choice_that_cannot_hold_is_refused_without_quoting_anyone(choices, message):
    with pytest.raises(Refusal, match=message) as refusal:
        load(with_column("who", NAMES), **choices)
    assert not any(name in str(refusal.value) for name in NAMES)


ILL = (base(ROWS).ill == "yes").to_numpy()
CAUSE = RNG.choice(["stroke", "sepsis"], ROWS)


@pytest.mark.parametrize(
    ("values", "predictor"),
    [
        (np.where(ILL, CAUSE, ""), False),
        (np.where(ILL & (PATIENT % 2 == 0), CAUSE, ""), False),
        (np.where(ILL, CAUSE, "alive"), False),
        (np.where(ILL, RNG.integers(1, 900, ROWS), 0), False),
        (np.where(ILL, np.nan, RNG.normal(size=ROWS)), False),
        (np.where(ILL, "x", ""), False),
        (3.5 * ILL + RNG.normal(size=ROWS), True),
        (ILL ^ (RNG.random(ROWS) < 0.04), True),
        (np.where(RNG.random(ROWS) < np.where(ILL, 0.9, 0.2), CAUSE, ""), True),
    ],
)
def test_a_giveaway_is_synthesised_but_no_predictor_and_a_strong_one_stays(values, predictor):
    dataset = load(with_column("x", values), target="ill", split=True)
    assert "x" in dataset.train
    assert dataset.schema.column("x").predictor is predictor
    assert ("give the target away" in told(dataset)) is not predictor


def test_the_user_can_keep_a_giveaway():
    table = with_column("x", np.where(ILL, CAUSE, "alive"))
    assert (
        load(table, target="ill", columns={"x": {"predictor": True}}).schema.column("x").predictor
    )


def test_no_note_holds_a_count_under_five():
    table = with_column("x", ["p"] * 3 + ["a", "b", "c"] * 99)
    table.loc[:1, "ill"] = None
    notes = told(load(table, target="ill"))
    assert notes.count("(fewer than 5 rows)") == 2
    assert not set("1234") & set(notes)


def test_an_identifier_that_the_user_marks_groups_rows():
    table = with_column("x", PATIENT * 7).drop(columns="sex")
    assert described(table).patients is None
    assert described(table, columns={"x": {"kind": "identifier"}}).patient_count == 100
