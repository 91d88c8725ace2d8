"""The public tables, the catalogue, the choices file and `inspect`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from engine.cli import main
from engine.errors import Refusal
from engine.ingest import catalogue
from engine.ingest.choices import Choices, choices_to_toml, read_choices
from engine.ingest.sources import load_dataset
from tests.awkward import base
from tests.ingest.helpers import load
from tests.tables import PUBLIC_TABLES, ROOT, like, shared

FAIR_KINDS = {
    "id": {"identifier"},
    "junk": {"empty"},
    "constant": {"constant"},
    "numeric": {"continuous"},
    "integer": {"integer", "ordinal"},
    "categorical": {"binary", "ordinal", "nominal", "integer"},
}


@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_a_public_table_reads_as_expected(name, capsys):
    expected = json.loads(shared("tables/expected.json").read_text())[name]
    path = str(shared(f"tables/{name}"))
    main(["inspect", path, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["rows"] == expected["rows"]
    columns = dict(zip(expected["kinds"], found["columns"], strict=True))
    for column, kind in expected["kinds"].items():
        assert columns[column]["kind"] in FAIR_KINDS[kind], column
        assert kind == "junk" or columns[column]["missing"] == expected["missing"].get(column, 0)
    target = columns[expected["target"]]["name"]
    dataset = load_dataset(path, Choices(target=target), 0)
    counts = pd.concat([dataset.train, dataset.test])[target].value_counts().to_dict()
    assert counts == {k.removesuffix(".0"): n for k, n in expected["target_counts"].items()}


def test_breast_cancer_is_scikit_learns_with_malignant_as_one():
    from sklearn.datasets import load_breast_cancer

    original = load_breast_cancer(as_frame=True)
    dataset = load_dataset("breast-cancer", Choices(), 0, split=False)
    pd.testing.assert_frame_equal(dataset.train.iloc[:, :30], original.data, check_exact=True)
    assert np.array_equal(dataset.train.malignant == "1", original.target == 0)
    assert (dataset.schema.positive, len(dataset.test), dataset.schema.notes) == ("1", 0, ())


def test_loading_imports_no_library_that_it_does_not_need():
    code = (
        "import sys; from engine.ingest.sources import Choices, load_dataset;"
        "load_dataset('breast-cancer', Choices(), 0);"
        "sys.exit(bool({'sklearn', 'scipy', 'pyreadstat', 'kagglehub'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_a_simulation_is_named_by_structure_and_rows():
    assert len(load_dataset("weak:50", Choices(), 0).test) == 50
    assert len(load_dataset("weak:50", Choices(), 0, split=False).test) == 0


@pytest.mark.parametrize(
    ("data", "message"),
    [("strong:many", "whole number"), ("strnog:500", "strong:500"), ("pima", "SYNTHSCOPE_DATA")],
)
def test_data_that_is_not_there_is_refused_with_help(data, message, monkeypatch):
    monkeypatch.delenv("SYNTHSCOPE_DATA", raising=False)
    with pytest.raises(Refusal, match=message):
        load_dataset(data, Choices(), 0)


def test_a_users_copy_gets_the_same_set_up():
    pima = load(like(catalogue.PIMA, 50, [0, 1]).rename(columns=str.lower)).schema
    assert (pima.target, pima.positive) == ("outcome", "1")
    grade = load(like(catalogue.BODY_PERFORMANCE, 50, list("DCBA"))).schema.column("class")
    assert (grade.kind, grade.levels) == ("ordinal", tuple("ABCD"))


def test_saved_choices_come_back_without_an_identifiers_values(tmp_path):
    columns = {
        'größe "cm"': {"missing": [0, "-7"]},
        "pain": {"kind": "ordinal", "levels": ["b", "a"]},
    }
    choices = Choices(target="ill", threshold=6.5, date_order="day-first", columns=columns)
    path = tmp_path / "columns.toml"
    path.write_text(choices_to_toml(choices), "utf-8")
    assert read_choices(path) == choices
    private = Choices(columns={"who": {"kind": "identifier", "levels": ["x9"], "missing": ["x9"]}})
    assert "x9" not in choices_to_toml(private)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("targit = 'a'", "targit"),
        ("[columns.a]\nkind = 'big'", "ordinal"),
        ("target = ", "not TOML"),
    ],
)
def test_a_faulty_choices_file_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "columns.toml").write_text(text)
    with pytest.raises(Refusal, match=message):
        read_choices(tmp_path / "columns.toml")


def test_inspect_sends_no_control_character_to_the_terminal(tmp_path, capsys):
    base(60).assign(**{"\x1b[2Jward": ["a\x1b]0;x\x9b", "b\u202e"] * 30}).to_csv(tmp_path / "t.csv")
    main(["inspect", str(tmp_path / "t.csv")])
    shown = capsys.readouterr().out
    assert "ward" in shown
    assert shown.replace("\n", "").isprintable()
