from dataclasses import replace

import numpy as np
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix
from engine.rules.definition import Rule
from engine.rules.discovery import broken, find_rules
from tests.copiers import Population
from tests.tables import clinic

YES_NO = {"kind": Kind.BINARY, "levels": ("no", "yes")}
WARD = Schema(
    name="ward",
    columns=(
        Column(name="admitted", kind=Kind.DATE, has_time=True),
        Column(name="operated", kind=Kind.DATE),
        Column(name="discharged", kind=Kind.DATE),
        Column(name="first drink", kind=Kind.INTEGER),
        Column(name="age", kind=Kind.INTEGER),
        Column(name="height", kind=Kind.INTEGER),
        Column(name="female", **YES_NO),
        Column(name="pregnant", **YES_NO),
        Column(name="week", kind=Kind.CONTINUOUS),
        Column(name="sodium", kind=Kind.CONTINUOUS),
        Column(name="potassium", kind=Kind.CONTINUOUS),
    ),
)


def ward(rows, seed):
    rng = np.random.default_rng(seed)
    day = rng.uniform(19_000, 19_100, rows)
    operated = np.floor(day) + rng.integers(0, 9, rows)
    age = rng.integers(16, 60, rows)
    female = rng.random(rows) < 0.5
    pregnant = female & (rng.random(rows) < 0.4)
    tested = np.where(rng.random(rows) < 0.7, 1, np.nan)
    values = [
        *(day * 86_400, operated, operated + rng.integers(0, 9, rows)),
        *(rng.integers(14, age + 1), age, rng.normal(170, 8, rows), female, pregnant),
        np.where(pregnant & (rng.random(rows) < 0.8), rng.uniform(0.1, 0.9, rows), np.nan),
        *(tested * rng.normal(1400, 30, rows), tested * rng.normal(4, 0.3, rows)),
    ]
    return from_matrix(np.column_stack(values), WARD.columns)


@pytest.fixture(scope="module")
def dataset():
    return Dataset(WARD, ward(400, 0), ward(100, 1))


def test_the_true_rules_are_found_and_no_implied_or_trivial_one(dataset):
    assert {rule.sentence for rule in find_rules(dataset)} == {
        "first drink never exceeds age.",
        "admitted is never later than operated.",
        "operated is never later than discharged.",
        "Whenever pregnant is yes, female is yes.",
        "week is filled only when pregnant is yes.",
        "sodium and potassium are filled together or not at all.",
    }


def test_columns_that_say_the_same_give_one_rule():
    table = ward(200, 0)
    table = table.assign(week=(table.pregnant == "yes") * table.height / 1000)
    dataset = Dataset(WARD, table, table[:0])
    (rule,) = [rule for rule in find_rules(dataset) if "week" in rule.columns]
    assert rule.sentence == "All or none of these hold: pregnant is no and week is 0."
    assert (broken([rule], table.assign(week=0.0), WARD)[:, 0] == (table.pregnant == "yes")).all()


def test_real_rows_break_no_rule_and_shuffled_ones_break_each(dataset):
    rules, rng = find_rules(dataset), np.random.default_rng(0)
    shuffled = dataset.train.apply(lambda c: c.sample(frac=1, random_state=rng).set_axis(c.index))
    assert not broken(rules, ward(1000, 2), WARD).any()
    assert broken(rules, shuffled, WARD).any(axis=0).all()


def test_one_test_row_refutes_a_rule_and_the_other_keys_stay(dataset):
    test = dataset.test.copy()
    test.loc[0, "first drink"] = 99
    kept = {rule.key for rule in find_rules(replace(dataset, test=test))}
    assert [r.columns for r in find_rules(dataset) if r.key not in kept] == [("first drink", "age")]


def test_a_rule_survives_json(dataset):
    for rule in find_rules(dataset):
        assert Rule.model_validate_json(rule.model_dump_json()).key == rule.key


def test_many_rows_of_few_patients_prove_nothing(dataset):
    assert find_rules(replace(dataset, patients=np.arange(400) % 8)) == ()


def test_wide_tables_give_no_rule_by_chance():
    rare = Population(100, Kind.INTEGER, lambda z: z > np.linspace(0, 2.2, 100))
    unrelated = rare.fresh(300, 0).apply(lambda c: np.roll(c, int(c.name[1:] or 0) * 3))
    assert (
        find_rules(Dataset(rare.schema, unrelated.astype({"y": "category"}), unrelated[:0])) == ()
    )
    assert find_rules(Population(100).dataset(300, 0)) == ()
    assert find_rules(clinic(gaps=True)) == ()
