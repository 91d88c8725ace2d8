"""A table comes back as it went in: the same values, codes and labels, for the same script."""

import io
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from engine.data.dataset import Schema
from engine.data.writers import Format, table_bytes
from engine.export.labels import verbatim_labels
from engine.ingest.sources import load_like
from tests.ingest.helpers import load, upload

ROWS = 90
PAIN = {1: "léger", 2: "=bad", 5: "awful"}


def patients(rng):
    def gappy(values):
        return pd.Series(values).mask(rng.permutation(ROWS) < 12)

    return pd.DataFrame(
        {
            "age": rng.integers(20, 90, ROWS),
            "weight": gappy(rng.normal(80, 12, ROWS).round(rng.integers(1, 3))),
            "change": rng.normal(0, 3, ROWS).round(1) + 0.0,
            "seen": gappy(
                pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, ROWS), "D")
            ),
            "ward": gappy(rng.choice(["Zürich Süd", "Hôpital", "heart"], ROWS)),
            "pain": gappy(rng.choice(list(PAIN), ROWS)),
            "mood": rng.permutation(np.arange(ROWS) % 5 + 1),
        }
    )


def as_text(table, rng):
    separator = rng.choice(list(",;\t|"))
    return table.to_csv(
        index=False,
        sep=separator,
        decimal=rng.choice(list(".,")),
        na_rep=rng.choice(["", "NA", ".", "?", "NULL"]),
        date_format=str(rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d%b%Y", "%Y%m%d"])),
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_statistical(table, format, folder):
    options = {"column_labels": {"weight": "Weight (kg)", "pain": "How bad?"}}
    table = table.assign(seen=table.seen.dt.date, ward=table.ward.fillna(""))
    if format is not Format.SAS:
        code = 9 if format is Format.SPSS else "a"
        options["variable_value_labels"] = {
            "pain": PAIN | {code: "refused"},
            "mood": {1: "sad", 5: "glad"},
        }
        options["missing_ranges" if code == 9 else "missing_user_values"] = {"pain": [code]}
        table["pain"] = [code if np.isnan(step) else int(step) for step in table.pain]
    getattr(pyreadstat, f"write_{NAMES[format]}")(table, folder / "real", **options)
    return (folder / "real").read_bytes()


NAMES = {Format.SPSS: "sav", Format.STATA: "dta", Format.SAS: "xport"}


def saved(table, format, rng, folder):
    if format is Format.CSV:
        return as_text(table, rng)
    if format in NAMES:
        return as_statistical(table, format, folder)
    file, coded = io.BytesIO(), table.assign(weight=table.weight.fillna(-99))
    (coded.to_excel if format is Format.XLSX else coded.to_parquet)(file, index=False)
    return file.getvalue()


def as_others_read(content, format):
    if format is Format.CSV:
        return pd.DataFrame({"line": content.splitlines()}), None
    if format not in NAMES:
        read = pd.read_excel if format is Format.XLSX else pd.read_parquet
        return read(io.BytesIO(content)).astype({"seen": "datetime64[s]"}), None
    options = {} if format is Format.SAS else {"user_missing": True}
    table, about = getattr(pyreadstat, f"read_{NAMES[format]}")(io.BytesIO(content), **options)
    told = ("column_labels", "variable_value_labels", "missing_ranges", "missing_user_values")
    return table, [getattr(about, name) for name in (*told, "original_variable_types")]


def rewritten(content, format):
    dataset = load(content)
    stored = Schema.model_validate_json(dataset.schema.model_dump_json())
    return table_bytes(dataset.train, stored, format)


@pytest.mark.parametrize(
    ("format", "seed"),
    [(format, seed) for format in Format for seed in range(30 if format is Format.CSV else 4)],
)
def test_a_table_is_written_again_with_its_values_codes_and_labels(format, seed, tmp_path):
    rng = np.random.default_rng(seed)
    real = saved(patients(rng), format, rng, tmp_path)
    again = rewritten(real, format)
    (ours, our_labels), (theirs, their_labels) = (as_others_read(c, format) for c in (again, real))
    pd.testing.assert_frame_equal(ours, theirs)
    assert our_labels == their_labels
    assert rewritten(again, format) == again
    dataset = load(real)
    for other in Format:
        content = upload(table_bytes(dataset.train, dataset.schema, other))
        read = load_like(content, dataset.schema, tell=lambda _: None)
        pd.testing.assert_frame_equal(read, dataset.train, obj=other)


@pytest.mark.parametrize("format", NAMES)
def test_a_statistical_file_holds_no_time_of_writing(format):
    dataset = load(patients(np.random.default_rng(0)))
    head = table_bytes(dataset.train, dataset.schema, format)[:600].upper()
    assert head.count(b"01 JAN") + head.count(b"01JAN") == (4 if format is Format.SAS else 1)


def test_a_schema_that_knows_no_spelling_writes_the_plain_form(tmp_path):
    rng = np.random.default_rng(1)
    dataset = load(as_text(patients(rng), rng))
    for format in (Format.CSV, Format.XLSX, Format.PARQUET):
        plain = table_bytes(dataset.train, dataset.schema, format, plain=True)
        assert table_bytes(dataset.train, dataset.schema.bare(), format) == plain


def test_labels_of_rare_codes_and_of_identifiers_are_not_kept(tmp_path):
    table = pd.DataFrame({"mrn": np.arange(40.0) + 7000, "dx": [1] * 17 + [2] * 17 + [3, 4] * 3})
    pyreadstat.write_sav(
        table.assign(n=np.arange(40) % 7),
        tmp_path / "real",
        file_label="Secret title",
        note="Secret note",
        column_labels={"mrn": "Secret number", "dx": "Main diagnosis"},
        variable_value_labels={
            "dx": {1: "asthma", 2: "gout", 3: "Secret a", 4: "Secret b", 5: "Secret c"}
        },
    )
    dataset = load((tmp_path / "real").read_bytes())
    assert "Secret" not in dataset.schema.model_dump_json()
    assert set(verbatim_labels(dataset.schema)["dx"]) == {
        "asthma",
        "gout",
        "Other",
        "Main diagnosis",
    }
    content = table_bytes(dataset.train, dataset.schema, Format.SPSS)
    labels = pyreadstat.read_sav(io.BytesIO(content))[1].variable_value_labels
    assert labels == {"dx": {1: "asthma", 2: "gout", 6: "Other"}}


def test_a_workbook_has_a_codebook_of_text(tmp_path):
    real = as_statistical(patients(np.random.default_rng(0)), Format.SPSS, tmp_path)
    sheet = openpyxl.load_workbook(io.BytesIO(rewritten(real, Format.XLSX)))["Codebook"]
    rows = [tuple(filter(None, row)) for row in sheet.values]
    assert ("pain", "How bad?", "nominal", "=bad", "2") in rows
    assert ("mood", "ordinal", "5", "glad") in rows
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_pandas_reads_a_stata_export_as_its_input():
    table, file = patients(np.random.default_rng(0)), io.BytesIO()
    table = table.assign(ward=table.ward.astype("category"), age=table.age.astype("int32"))
    table.to_stata(file, write_index=False, convert_dates={"seen": "td"}, version=118)
    for options in ({}, {"convert_categoricals": False}):
        real, again = (
            pd.read_stata(io.BytesIO(content), **options)
            for content in (file.getvalue(), rewritten(file.getvalue(), Format.STATA))
        )
        pd.testing.assert_frame_equal(again, real)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize(
    ("format", "call"),
    [
        (Format.CSV, 'read.csv2(f, fileEncoding = "cp1252", na.strings = "-")'),
        (Format.SPSS, "foreign::read.spss(f, to.data.frame = TRUE)"),
        (Format.SPSS, "foreign::read.spss(f, use.value.labels = FALSE, use.missings = FALSE)"),
    ],
)
def test_r_reads_an_export_as_its_input(format, call, tmp_path):
    table = patients(np.random.default_rng(0))
    german = {"sep": ";", "decimal": ",", "na_rep": "-", "date_format": "%d.%m.%Y"}
    real = table.to_csv(index=False, **german).encode("cp1252")
    real = real if format is Format.CSV else as_statistical(table, format, tmp_path)
    (tmp_path / "a").write_bytes(real)
    (tmp_path / "b").write_bytes(rewritten(real, format))
    script = (
        'if (!requireNamespace("foreign", quietly = TRUE)) quit(status = 7);'
        f'r <- function(f) {call}; stopifnot(length(r("a")) == 7, identical(r("a"), r("b")))'
    )
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True)
    if done.returncode == 7:
        pytest.skip("needs R's package foreign")
    assert done.returncode == 0, done.stderr
