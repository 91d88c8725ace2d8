"""What is written reads back the same, and another file reads under an existing schema."""

import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Schema
from engine.data.writers import Format, format_of, table_bytes
from engine.errors import Refusal
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_like
from tests.awkward import AWKWARD, base
from tests.ingest.helpers import load, upload

LABELS = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "+", "++", "-", 'a "b"; c', "http://x.test"]


def formulas():
    rows = np.arange(90)
    more = {"=label": np.array(LABELS)[rows % 9], "change": rows / 8 - 5, "step": rows % 3 - 1}
    return load(base(90).assign(**more, tick=np.where(rows % 3, "", "x"), flag=rows % 2 == 0))


@pytest.mark.parametrize("format", Format)
@pytest.mark.parametrize("name", [*sorted(set(AWKWARD) - {"many_levels"}), "formulas"])
def test_what_is_written_reads_back_the_same(name, format, tmp_path):
    dataset = formulas() if name == "formulas" else load(AWKWARD[name](tmp_path)[0].read_bytes())
    content = table_bytes(dataset.train, dataset.schema, format)
    read = load_like(Upload("table", content), dataset.schema, tell=pytest.fail)
    # A workbook keeps 16 digits of a number.
    pd.testing.assert_frame_equal(read, dataset.train, rtol=1e-15, atol=0)


@pytest.mark.parametrize("format", Format)
def test_a_row_of_nothing_but_gaps_is_not_lost(format):
    table = base(40).assign(id=range(40))
    table.loc[[3, 39], ["age", "pressure", "ill"]] = None
    dataset = load(table)
    read = load_like(
        Upload("table", table_bytes(dataset.train, dataset.schema, format)), dataset.schema
    )
    pd.testing.assert_frame_equal(read, dataset.train)


def test_a_workbook_holds_no_time_of_writing():
    dataset = formulas()
    with zipfile.ZipFile(
        io.BytesIO(table_bytes(dataset.train, dataset.schema, Format.XLSX))
    ) as file:
        assert {member.date_time[0] for member in file.infolist()} == {1980}
        assert file.read("docProps/core.xml").count(b"2000-01-01T00:00:00Z") == 2


def test_formulas_are_harmless_in_csv_and_ordinary_labels_unchanged():
    dataset = formulas()
    table = pd.read_csv(io.BytesIO(table_bytes(dataset.train, dataset.schema, Format.CSV)))
    assert list(table["'=label"][:9]) == ["'" + label for label in LABELS[:4]] + LABELS[4:]
    assert (table.change[0], table.step[0]) == (-5, -1)


def test_a_workbook_has_true_types_and_no_formula_or_link():
    dataset = formulas()
    content = table_bytes(dataset.train, dataset.schema, Format.XLSX)
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [cell.value for cell in sheet["D"][:10]] == ["=label", *LABELS]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["D"]} == {("s", None)}
    assert [cell.value for cell in sheet[3][4:]] == [-4.875, 0, None, False]


def test_parquet_has_true_types():
    dataset = formulas()
    table = pd.read_parquet(io.BytesIO(table_bytes(dataset.train, dataset.schema, Format.PARQUET)))
    assert "".join(dtype.kind for dtype in table.dtypes) == "ifOOfiOb"


def test_the_suffix_names_the_format():
    assert format_of(Path("a.XLSX")) is Format.XLSX
    with pytest.raises(Refusal, match=r"got a\.txt"):
        format_of(Path("a.txt"))


def test_another_file_is_matched_by_name_with_the_same_codes_threshold_and_pooling():
    real = base().assign(
        pain=[0, 4, 4] + [1, 2, 3] * 99,
        ward=["heart"] * 100 + ["lung"] * 190 + [f"annex {n}" for n in range(10)],
    )
    real.loc[:5, "age"] = 999
    dataset = load(real, target="pressure", threshold=130, columns={"age": {"missing": [999]}})
    other = real.assign(extra=1, ill=real.ill.str.upper()).rename(columns=str.title).iloc[:, ::-1]
    notes = []
    pd.testing.assert_frame_equal(
        load_like(upload(other), dataset.schema, tell=notes.append), dataset.train
    )
    assert ["nearest" in notes[0], "pooled" in notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (base().drop(columns="age"), "lacks these columns of the real table: age"),
        (base().assign(ill=1), "ill has values that are no levels"),
        (base().assign(age="old"), "age holds labels"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(other, message):
    with pytest.raises(Refusal, match=message):
        load_like(upload(other), load(base()).schema)


def test_a_few_unknown_labels_are_gaps_and_told_of_and_numbers_are_not_rounded():
    other = base().assign(age=lambda table: table.age + 0.25)
    other.loc[0, "ill"] = "perhaps"
    notes = []
    read = load_like(upload(other), load(base()).schema, tell=notes.append)
    assert read.ill.isna().sum() == len(notes) == 1
    assert np.array_equal(read.age, other.age)


def test_a_workbook_keeps_texts_that_xml_would_change():
    texts = ["a < b & c", " padded ", "two\r\nlines", "bell\x07", "_x0041_", '"]]>', "né"]
    column = Column(name="text", kind=Kind.NOMINAL, levels=tuple(texts))
    table = pd.DataFrame({"text": pd.Categorical(texts, texts)})
    content = table_bytes(table, Schema(name="texts", columns=(column,)), Format.XLSX)
    assert pd.read_excel(io.BytesIO(content), engine="calamine").text.tolist() == texts
