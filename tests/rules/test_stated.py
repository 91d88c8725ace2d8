"""The user's own rules: their language, and that it is never executed."""

import numpy as np
import pytest

from engine.data.derived.evaluation import Cells, evaluate
from engine.data.derived.language import parse, spelt_name
from engine.errors import Refusal
from engine.rules.stated import read_stated
from tests.ingest.helpers import load
from tests.rules.made import age_in, with_derived

TABLE = with_derived("bmi", "unit").rename(columns={"dbp": "BP [low], mmHg"})
TABLE.loc[:9, "sbp"] = np.nan


@pytest.fixture(scope="module")
def dataset():
    return load(TABLE, patient="none")


def computed(dataset, text):
    return evaluate(parse(text), Cells.of(dataset.train, dataset.schema.used))


def stated(dataset, *statements):
    return read_stated(statements, dataset.train, dataset.schema.used)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8 - 1", 5.5),
        ("-2^2 + 2^3^2", 508),
        ("round(2.5) + round(0.125, 2) + ceiling(0.1)", 4.13),
        ("months('2020-01-31', '2020-03-30')", 1),
        ("WEIGHT / (Height / 100)^2", TABLE.weight / (TABLE.height / 100) ** 2),
        (spelt_name("BP [low], mmHg"), TABLE["BP [low], mmHg"]),
        ("years(born, admitted)", age_in(TABLE)),
        ("admitted >= '2022-01-01'", TABLE.admitted >= "2022-01-01"),
        ("not ward in ('eye', \"gut\")", ~TABLE.ward.isin(["eye", "gut"])),
        ("sbp is filled", TABLE.sbp.notna()),
        ("sbp > 0 or 1 = 1", 1),
        ("sbp > 0 and 1 = 1", TABLE.sbp * 0 + 1),
        ("if treated = 'yes' then q1", TABLE.q1.where(TABLE.treated == "yes")),
        ("max(sbp, 100)", TABLE.sbp.fillna(100).clip(lower=100)),
        ("1 / (q1 - q1)", np.nan),
    ],
)
def test_an_expression_has_its_usual_meaning(dataset, text, expected):
    np.testing.assert_allclose(computed(dataset, text), np.asarray(expected, dtype=float))


def test_a_statement_that_gives_a_value_is_a_formula_and_any_other_a_check(dataset):
    found = stated(
        dataset,
        "bmi = weight / (height / 100)^2",
        "if ward in ('bone', 'eye') then unit = 'surgery' else unit = 'medicine'",
        "  ",
        "if treated = 'yes' then weight > 60",
    )
    assert [formula.column for formula in found.formulas] == ["bmi", "unit"]
    assert [check.columns for check in found.checks] == [("treated", "weight")]
    light = ((TABLE.treated == "yes") & (TABLE.weight <= 60)).sum()
    assert found.breaches == {"if treated = 'yes' then weight > 60": light}


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("wieght > 0", "wieght is not a synthesised column"),
        ("ward = 'ear'", "ward has the levels"),
        ("weight >", "found the end"),
        ("weight height", "square brackets"),
        ("weight + 1", "true or false"),
        ("0 < weight < 200", "Join two comparisons"),
        ("1 < 2", "names no column"),
        ("admitted > 'May'", "nor a date"),
        ("round(weight, 1, 2) > 0", "takes 1 or 2"),
        ("bmi = weight / height^2", "Most of the real rows"),
        ("bmi = bmi", "need their own results"),
        ("(" * 200 + "weight" + ")" * 200, "nested too deeply"),
        ("weight" + " / 1" * 250 + " > 0", "nested too deeply"),
        ("weight" + " + 1" * 5000, "too long"),
        ("weight" + " in (0, 1)" * 60, "too long"),
        ("(" * 30 + "weight" + " in (0, 1, 2))" * 30, "too long"),
        ("weight" + " is filled" * 290, "nested too deeply"),
        ("weight > 9^9^9^9 + 1e999 + [", "cannot be read"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_rule_is_refused_with_its_cause(dataset, statement, said):
    with pytest.raises(Refusal, match=said):
        stated(dataset, statement)


def test_code_is_not_run(dataset, tmp_path):
    file = tmp_path / "made"
    for code in (f"open('{file}', 'w')", f"__import__('pathlib').Path('{file}').touch()"):
        with pytest.raises(Refusal):
            stated(dataset, f"weight = {code}")
    assert not file.exists()
