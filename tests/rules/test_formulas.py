"""Finding the columns that follow from others."""

import numpy as np
import pandas as pd
import pytest

from engine.rules.formulas.search import find_formulas
from tests.copiers import Population
from tests.rules.made import DERIVED, ITEMS, admissions, formulas_of, recurrences, with_derived
from tests.tables import clinic


def with_typos(table, name, count=4):
    table = table.copy()
    if pd.api.types.is_numeric_dtype(table[name]):
        table.loc[: count - 1, name] *= 10
    else:
        table.loc[: count - 1, name] = table[name][table[name] != table[name][0]].iloc[0]
    return table


def with_gaps(table, share=0.04):
    return table.mask(np.random.default_rng(1).random(table.shape) < share)


@pytest.mark.parametrize("name", DERIVED)
def test_each_kind_of_formula_is_found_and_gives_every_real_value(name):
    found, cells = formulas_of(with_derived(name))
    (formula,) = found.values()
    assert name in formula.columns
    assert formula.judge(cells)[0].all()


@pytest.mark.parametrize("name", ["stay", "age", "total", "bmi", "pressure", "band", "unit"])
def test_gaps_and_a_few_typos_do_not_hide_a_formula(name):
    found, cells = formulas_of(with_gaps(with_typos(with_derived(name), name)))
    assert list(found) == [name]
    assert found[name].judge(cells)[1].sum() <= 4


def test_formulas_read_as_a_person_would_write_them():
    found, _ = formulas_of(with_derived("stay", "age", "total", "bmi", "band"))
    assert {formula.sentence for formula in found.values()} == {
        "stay = discharged - admitted",
        "age = years(born, admitted)",
        f"total = {' + '.join(ITEMS)}",
        "bmi = 10000 * weight / height^2",
        "band follows from sbp.",
    }
    assert found["band"].cuts == (120, 140)


def test_a_formula_comes_after_those_of_its_sources():
    table = with_derived("bmi")
    table.insert(0, "obese", np.where(table.bmi >= 30, "yes", "no"))
    assert list(formulas_of(table)[0]) == ["bmi", "obese"]


def test_subscales_and_their_total_are_all_found():
    table = with_derived("total")
    table = table.assign(body=table[ITEMS[:4]].sum(axis=1), mind=table[ITEMS[4:]].sum(axis=1))
    assert set(formulas_of(table)[0]) == {"total", "body", "mind"}


def test_a_formula_is_found_whose_sources_were_rounded_afterwards():
    table = admissions()
    height = table.height + np.random.default_rng(0).uniform(-0.5, 0.5, len(table))
    found, cells = formulas_of(table.assign(bmi=(table.weight / (height / 100) ** 2).round(2)))
    (formula,) = found.values()
    assert set(formula.columns) == {"bmi", "weight", "height"}
    assert formula.judge(cells)[0].mean() > 0.95


def test_an_equality_is_found_with_its_condition():
    found, _ = formulas_of(recurrences(), target="died", time="to_death")
    assert [formula.sentence for formula in found.values()] == [
        "Whenever recurred is 0, to_recurrence equals to_death."
    ]


def test_any_of_several_is_found():
    rng = np.random.default_rng(0)
    table = admissions().assign(**{name: rng.random(300) < 0.2 for name in "abc"})
    found, _ = formulas_of(table.assign(any=table.a | table.b | table.c))
    assert found["any"].sources == ("a", "b", "c")


def test_a_close_relation_is_no_formula():
    table, rng = with_derived("total", "bmi"), np.random.default_rng(2)
    table = table.assign(
        total=table.total + rng.integers(-1, 2, 300),
        bmi=(table.bmi * rng.normal(1, 0.03, 300)).round(1),
        high=table.sbp + rng.normal(0, 3, 300) > 140,
    )
    assert formulas_of(table)[0] == {}


def test_a_test_that_seldom_errs_keeps_its_errors():
    table = admissions()
    result = table.treated.where(table.index >= 3, table.treated.map({"no": "yes", "yes": "no"}))
    assert formulas_of(table.assign(result=result))[0] == {}


def test_no_cut_sets_fewer_than_five_patients_apart():
    table = admissions()
    heaviest = table.weight.nlargest(4).min()
    assert formulas_of(table.assign(dose=np.where(table.weight >= heaviest, 7.5, 2.5)))[0] == {}


def test_a_cut_is_a_round_number_and_not_a_patients_value():
    table = admissions().assign(level=np.random.default_rng(0).normal(6, 1, 300).round(4))
    assert formulas_of(table.assign(high=table.level > 6.5))[0]["high"].cuts == (6.5,)


def test_many_rows_of_few_patients_give_no_formula():
    table = with_derived("bmi", "stay", "band").assign(id=np.arange(300) % 8)
    assert formulas_of(table, patient="id")[0] == {}


@pytest.mark.parametrize("rows", [25, 300])
def test_chance_gives_no_formula(rows):
    assert find_formulas(Population(200).dataset(rows, 0)) == ()
    assert find_formulas(clinic(rows, gaps=True)) == ()
    assert formulas_of(admissions(rows))[0] == {}
