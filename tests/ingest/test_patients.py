"""Which rows are one patient's, and what follows for the split, pooling and notes."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from engine.cli import main
from engine.data.columns import Kind
from engine.errors import Refusal
from engine.ingest.choices import Choices, choices_from_toml, choices_to_toml
from tests.ingest.helpers import described, load, told
from tests.ingest.people import questionnaire, unnamed, visits, with_age

LAYOUTS = {
    "an unknown header": lambda table: table,
    "no number": lambda table: table.drop(columns="k"),
    "no number or names": lambda table: unnamed(table.drop(columns="k")),
    "a row number instead": lambda table: table.assign(k=range(len(table))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("times", [2, 50, np.arange(60) % 4 + 1, 1 + 5 * (np.arange(60) == 0)])
def test_patients_are_found_from_the_data(layout, times):
    table = visits(60, times)
    patients = described(LAYOUTS[layout](table)).patients
    assert patients.is_sure
    assert np.array_equal(patients.numbers, pd.factorize(table.k)[0])


@pytest.mark.parametrize("kept", [["dob"], ["k", "sex"], ["age", "sex", "height"]])
def test_little_is_enough_to_find_them(kept):
    table = visits(60, 4)
    table = table.assign(age=with_age(table).age, height=table.height.round())
    assert described(table[["sbp", *kept, "ill"]]).patient_count == pytest.approx(60, abs=1)


@pytest.mark.parametrize("dropped", [[], ["k"]])
def test_a_typo_or_a_gap_does_not_split_a_patient(dropped):
    table = visits(60, 5)
    table.loc[:2, "dob"] = ["1950-03-01", "1961-01-19", None]
    table.loc[3:5, "height"] = [117.5, 188.8, np.nan]
    table.loc[6:8, "k"] = None
    assert described(table.drop(columns=dropped)).patient_count == 60


@pytest.mark.parametrize("dropped", [[], ["k"]])
def test_one_patients_visits_keep_no_label_and_give_no_count(dropped):
    table = visits(60, 7)
    table.loc[table.k == table.k[0], "disease"] = "porphyria"
    dataset = load(table.drop(columns=dropped), split=True)
    assert "k" not in dataset.train
    assert "porphyria" not in dataset.schema.model_dump_json()
    assert not re.search(r"\d rows", told(dataset))
    assert set(dataset.train.dob).isdisjoint(dataset.test.dob)


def test_a_fixed_measurement_is_not_taken_for_their_number():
    table = visits(60, 4)
    weights = np.random.default_rng(0).normal(3300, 500, 60).round()
    table["at_term"] = weights[pd.factorize(table.k)[0]]
    assert load(table.drop(columns="k")).schema.column("at_term").used


def places(rows=600):
    """Parishes within shires, one of them large."""
    rng = np.random.default_rng(0)
    parish = np.where(rng.random(rows) < 0.2, 0, rng.integers(1, 50, rows))
    return pd.DataFrame(
        {
            "x": [f"{'bcdfghk'[n % 7]}o{'lmnprstv'[n // 7]}a" for n in parish],
            "y": np.array(["north", "south", "east", "west"])[parish * 7 % 11 % 4],
        }
    )


def one_row_each(rows):
    table = with_age(visits(rows, 1)).drop(columns="k")
    return table.assign(height=table.height.round())


def computed(table):
    rng = np.random.default_rng(0)
    weight = (table.height - 100 + rng.normal(0, 9, len(table))).round()
    creatinine = rng.lognormal(0, 0.25, len(table)).round(1)
    egfr = 175 * creatinine**-1.154 * table.age**-0.203 * np.where(table.sex == "F", 0.742, 1)
    return table.assign(w=weight, c=creatinine, bmi=weight / table.height**2, egfr=egfr)


UNLINKED = {
    "chance birthdays": lambda: visits(5000, 1).drop(columns="k"),
    "computed columns": lambda: computed(one_row_each(3000)),
    "places": lambda: one_row_each(600).join(places()),
    "places alone": lambda: places().assign(sbp=visits(600, 1).sbp),
    "households": lambda: one_row_each(600).assign(household_id=np.arange(600) // 4),
    "a questionnaire": lambda: one_row_each(2000)[["age", "sex"]].join(questionnaire(2000)),
    "records entered twice": lambda: (
        visits(300, 1).drop(columns="k").iloc[[*range(300), *range(8)]]
    ),
}


@pytest.mark.parametrize("case", UNLINKED)
def test_what_only_repeats_links_nobody(case):
    assert described(UNLINKED[case]()).patients is None


def test_a_place_keeps_its_share():
    table = one_row_each(600).join(places())
    assert (load(table).train.x == "bola").mean() == (table.x == "bola").mean()


def doubtful():
    """A number that fixes a label, and nothing to say whether it is a patient's."""
    table = visits(60, 6)[["sbp", "k", "disease", "ill"]]
    return table.assign(disease=table.disease.mask(table.k == table.k[0], "porphyria"))


@pytest.mark.parametrize("seed", range(6))
def test_in_doubt_rows_are_linked_no_label_is_changed_and_the_user_is_asked(seed):
    dataset = load(doubtful(), split=True, seed=seed)
    assert dataset.patients.max() + dataset.test_patients.max() + 2 == 60
    assert (dataset.train.disease == "porphyria").sum() == 6
    assert '--patient "k"' in told(dataset)


@pytest.mark.parametrize(("name", "is_sure"), [("study ID", True), ("family_id", False)])
def test_a_number_that_fixes_nothing_counts_by_its_name(name, is_sure):
    table = visits(60, 3)[["k", "sbp", "ill"]].rename(columns={"k": name})
    assert described(table).patients.is_sure is is_sure


def test_the_user_settles_who_is_a_patient():
    assert "porphyria" not in load(doubtful(), patient="K").schema.column("disease").levels
    unlinked = load(doubtful(), patient="none")
    assert unlinked.patients is None
    assert unlinked.schema.column("k").used
    assert load(visits(60, 3), patient="none").schema.column("k").kind is Kind.IDENTIFIER
    assert described(visits(60, 3), patient="dob, sex").patient_count == 60
    assert choices_from_toml(choices_to_toml(Choices(patient="k")).encode()).patient == "k"


@pytest.mark.parametrize(("column", "message"), [("who", "got who"), ("sex", "fewer than 5")])
def test_a_column_that_cannot_be_the_patient_is_refused(column, message):
    with pytest.raises(Refusal, match=message):
        load(visits(60, 3), patient=column)


def test_inspect_states_the_number_of_patients(tmp_path, capsys):
    visits(60, 3).to_csv(file := tmp_path / "visits.csv", index=False)
    main(["inspect", str(file)])
    assert "180 rows, 7 columns, 60 patients" in capsys.readouterr().out
    main(["inspect", str(file), "--patient", "none", "--json"])
    assert json.loads(capsys.readouterr().out)["patients"] == 180


@pytest.mark.parametrize(
    ("rare", "levels", "gaps"),
    [(["coma"], ("no", "yes"), 6), (list("abcde"), ("no", "yes", "Other"), 0)],
)
def test_a_rare_class_loses_its_label_and_joins_no_other_outcome(rare, levels, gaps):
    table = visits(60, 6)
    table["ill"] = table.k.map(dict(zip(table.k.unique(), rare, strict=False))).fillna(table.ill)
    dataset = load(table, target="ill")
    assert dataset.schema.column("ill").levels == levels
    assert dataset.train.ill.isna().sum() == gaps
    assert dataset.train.ill.isin(["no", "yes"]).sum() == table.ill.isin(["no", "yes"]).sum()
    assert "coma" not in dataset.schema.model_dump_json()


def test_a_target_left_with_one_class_is_refused():
    table = visits(60, 6)
    with pytest.raises(Refusal, match="needs two classes") as refusal:
        load(table.assign(ill=np.where(table.k == table.k[0], "coma", "no")), target="ill")
    assert "coma" not in str(refusal.value)
