from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.encoder import Encoded, Field
from engine.errors import Refusal
from engine.generators.costs import great_epochs
from engine.generators.great.sentences import Sentences
from engine.generators.neural.numerals import Numerals
from tests.generators.helpers import fit, numbers

FIELDS = (
    Field("BP, sitting", decimals=1),
    Field("what is wrong", ("a, b", "a; b", "None", "it is 痛")),
    Field("Größe is", ("placeholder", " ")),
)
AWKWARD_TEXT = st.lists(st.sampled_from(["is", " ", ",", ";", "\n", "é", "a"])).map("".join)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = [rng.integers(900, 910, 60) / 10, np.arange(60) % 4, rng.integers(2, size=60)]
    return Encoded(np.column_stack(columns), FIELDS)


@pytest.fixture(scope="module")
def tuned(table, tiny_language_model):
    reports = []
    chosen = {"model": tiny_language_model(table), "epochs": 2}
    return fit("great", table, settings=chosen, report=reports.append), reports


@settings(derandomize=True, deadline=None)
@given(st.lists(AWKWARD_TEXT, min_size=2, max_size=2), st.lists(AWKWARD_TEXT, min_size=1))
def test_any_names_and_labels_survive_being_written_and_read(names, labels):
    fields = (Field(names[0], tuple(labels)), Field(names[1]))
    values = np.column_stack([np.arange(len(labels)), np.arange(len(labels)) - 1.0])
    sentences = Sentences(Encoded(values, fields))
    for row, words in zip(values, sentences.words().to_dict("records"), strict=True):
        text = "".join(f"{name} is {word}, " for name, word in words.items())
        assert sentences.parse(text) == list(row)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("y is b, x is 1.5, x is 7, y i", [1.5, 1]),
        ("y is b, x is 1.", None),
        ("y is c, x is 1,", None),
        ("y is b, x is nan,", None),
        ("y is b, x is 1.2.3,", None),
        ("y is b, y is a,", None),
    ],
)
def test_only_whole_rows_of_known_levels_are_valid(text, row):
    table = Encoded(np.zeros((1, 2)), (Field("x"), Field("y", ("a", "b"))))
    assert Sentences(table).parse(text) == row


def test_awkward_names_and_labels_come_back_with_the_share_of_valid_rows(tuned):
    model, _ = tuned
    assert set(model.sample(100, seed=1)[:, 1]) == {0, 1, 2, 3}
    assert 0.5 < model.facts["valid_share"] <= 1


def test_each_update_is_reported(tuned):
    model, reports = tuned
    assert [report.updates for report in reports] == list(range(1, model.facts["updates"] + 1))
    assert (reports[-1].epoch, reports[-1].epochs) == (2, 2)
    assert reports[-1].losses["loss"] > 0


def test_too_few_rows_by_the_deadline_is_a_refusal_that_gives_the_share(tuned):
    with pytest.raises(Refusal, match=r"of the 500 needed: [\d.]+% of its 100 tries were valid"):
        replace(tuned[0], deadline=-1).sample(500, seed=1)


def test_a_model_that_writes_next_to_nothing_valid_is_refused_early(
    tiny_language_model,
):
    table = numbers(*[range(9)] * 8)
    chosen = {"model": tiny_language_model(table, updates=0), "epochs": 1}
    with pytest.raises(Refusal, match=r"0\.\d% of its 1000 tries"):
        fit("great", table, settings=chosen).sample(5, seed=1)


def test_rows_too_long_for_the_model_are_refused_before_training(table, tiny_language_model):
    with pytest.raises(Refusal, match="reads at most 128"):
        fit("great", numbers(*np.eye(60)), settings={"model": tiny_language_model(table, 0)})


def test_a_folder_without_a_model_is_refused(table, tmp_path):
    with pytest.raises(Refusal, match="could not load the model"):
        fit("great", table, settings={"model": str(tmp_path)})


@pytest.mark.parametrize(("rows", "epochs"), [(50, 40), (500, 24), (5000, 3), (10**6, 1)])
def test_a_larger_table_takes_fewer_epochs(rows, epochs):
    assert great_epochs({"epochs": None}, rows) == epochs
    assert great_epochs({"epochs": 7}, rows) == 7


@pytest.mark.parametrize("scale", [1e-4, 1, 300])
def test_rounded_numbers_get_their_digits_back_and_a_pile_stays_a_pile(scale):
    rng = np.random.default_rng(0)
    values = scale * rng.lognormal(size=2000) * (rng.random(2000) < 0.6)
    numerals = Numerals.of(Field("dose", decimals=None), values, digits=1)
    written = np.array(numerals.write(values), dtype=float)
    refined = numerals.refine(written, rng)
    assert np.abs(refined - values).max() < 0.32 * values.std()
    assert (refined[values == 0] == 0).all()
    assert len(set(refined)) > 1100
