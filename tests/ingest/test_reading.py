"""However a table was saved, it reads as the clean one does, or the message names the cause."""

import csv
import gzip
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.columns import Kind
from engine.errors import Refusal
from engine.ingest.choices import Question
from tests.awkward import base
from tests.ingest.helpers import described, load, told

ROWS = 60
RNG = np.random.default_rng(0)
TABLE = base(ROWS).assign(
    day=pd.Timestamp("2021-01-01") + pd.to_timedelta(RNG.integers(0, 900, ROWS), "D"),
    ward=RNG.choice(["Zürich Süd", "heart, lung", "None"], ROWS),
    change=RNG.normal(0, 2000, ROWS).round(2),
    lactate=np.where(RNG.random(ROWS) < 0.2, np.nan, RNG.normal(2, 0.4, ROWS).round(1)),
)
CLEAN = TABLE.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()


def as_csv(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def written(write, table=TABLE, **options):
    file = io.BytesIO()
    write(table, file, **options)
    return file.getvalue()


def with_lines(*lines):
    return "\n".join(lines)


def column_of(*cells, repeat=6, **choices):
    table = pd.DataFrame({"x": cells * repeat}).assign(n=lambda t: t.index % 7 + 0.5)
    return described(table, **choices).columns[0]


SAVINGS = {
    "semicolons and decimal commas": as_csv(sep=";", decimal=","),
    "decimal commas in quotes": as_csv(decimal=","),
    "tabs": as_csv(sep="\t"),
    "bars": as_csv(sep="|"),
    "spaces": as_csv(sep=" ", na_rep="NA"),
    "everything quoted": as_csv(quoting=csv.QUOTE_ALL),
    "Windows": as_csv(lineterminator="\r\n").encode("cp1252"),
    "old Mac line ends": as_csv(lineterminator="\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": as_csv(sep="\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "title": "Clinic export\n\n" + CLEAN,
    "details above": "sep=,\nExported,2024-03-01\nRows,60\n,,,,,,\n" + CLEAN,
    "group names above": "Patient,,,Visit,,Results,\n" + CLEAN,
    "units below": with_lines(HEADER, "years,mmHg,,,,,mmol/l", *LINES),
    "empty rows": with_lines(HEADER, *LINES[:9], "", "  ", ",,,,,,", *LINES[9:], ",,,,,,", ""),
    "header repeated": with_lines(HEADER, *LINES[:30], HEADER, *LINES[30:]),
    "footer": CLEAN + "Total,7711.2,,,,12.5,\n\nPrinted by the clinic\n",
    "empty margin": with_lines(*("," + line for line in [HEADER, *LINES])),
    "trailing separator on rows": with_lines(HEADER, *(line + "," for line in LINES)),
    "trailing gaps left out": with_lines(HEADER, *(line.rstrip(",") for line in LINES)),
    "stray spaces": as_csv(sep=";").replace(";", " ;\u00a0"),
    "letter case": CLEAN.replace("yes", "YES", 2).replace(",no,", ",No.,", 1),
    "thousands": as_csv(TABLE.assign(change=TABLE.change.map("{:,}".format))),
    "typographic minus": re.sub(",-", ",−", CLEAN),
    "negatives in brackets": re.sub(r",-([\d.]+)", r",(\1)", CLEAN),
    "units": as_csv(TABLE.assign(pressure=TABLE.pressure.map("{} mmHg".format))),
    **{
        f"gaps as {gap}": as_csv(na_rep=gap) for gap in ("NA", "n/a", "?", ".", "-", "#N/A", "None")
    },
    **{
        f"dates as {pattern}": as_csv(date_format=pattern)
        for pattern in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d%b%Y", "%B %d, %Y")
    },
    "xlsx": written(pd.DataFrame.to_excel, index=False, startrow=2, startcol=1),
    "Parquet": written(pd.DataFrame.to_parquet, TABLE.astype({"pressure": "float32"})),
    "Stata": written(pd.DataFrame.to_stata, write_index=False, version=118),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_saving_reads_as_the_clean_file(saving):
    pd.testing.assert_frame_equal(load(SAVINGS[saving]).train, load(CLEAN).train)


def test_the_clean_file_reads_as_it_was_made():
    read = load(CLEAN).train
    pd.testing.assert_frame_equal(read.astype(TABLE.dtypes), TABLE, check_exact=True)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_xport])
def test_spss_and_sas_read_as_the_clean_file(write, tmp_path):
    write(TABLE, tmp_path / "table")
    content = (tmp_path / "table").read_bytes()
    pd.testing.assert_frame_equal(load(content).train, load(CLEAN).train)
    with pytest.raises(Refusal, match="damaged"):
        load(content[:-501])


def test_value_labels_replace_codes_only_where_all_have_one(tmp_path):
    table = pd.DataFrame({"pain": [1.0, 2, 3, 9] * 10, "mood": [1.0, 2, 3, 4] * 10})
    pyreadstat.write_sav(
        table,
        tmp_path / "table.sav",
        variable_value_labels={"pain": {1: "little", 2: "bad", 3: "awful"}, "mood": {1: "sad"}},
        variable_measure={"pain": "ordinal"},
        missing_ranges={"pain": [9]},
    )
    dataset = load((tmp_path / "table.sav").read_bytes())
    pain, mood = dataset.schema.columns
    assert (pain.kind, pain.levels) == (Kind.ORDINAL, ("little", "bad", "awful"))
    assert mood.levels == ("1", "2", "3", "4")
    assert dataset.train.pain.isna().sum() == 10


@pytest.mark.parametrize(
    "saving", ["title", "units below", "header repeated", "footer", "empty rows"]
)
def test_lines_that_are_not_data_are_told_of(saving):
    assert "not read as data" in told(load(SAVINGS[saving]))


def test_another_code_page_is_told_of_and_can_be_chosen():
    content = as_csv(base(60).replace({"yes": "болен", "no": "здоров"})).encode("cp1251")
    assert "Cyrillic" in told(load(content))
    assert "болен" not in load(content, encoding="cp1252").schema.column("ill").levels


def test_a_file_without_a_header_keeps_its_first_row():
    dataset = load(as_csv(header=False), target="3")
    assert list(dataset.train) == [f"column{number}" for number in range(1, 8)]
    assert (len(dataset.train), dataset.schema.target) == (ROWS, "column3")


def test_years_can_be_a_header():
    table = pd.DataFrame(RNG.normal(2000, 300, (30, 3)).round(), columns=[2019, 2020, 2021])
    assert list(load(table).train) == ["2019", "2020", "2021"]


def test_row_names_without_a_header_cell_shift_nothing():
    dataset = load(TABLE.to_csv(index_label=False))
    pd.testing.assert_frame_equal(dataset.train, load(CLEAN).train)


def test_the_largest_sheet_is_read_unless_one_is_chosen():
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        base(25).to_excel(book, sheet_name="Pilot", index=False)
        TABLE.to_excel(book, sheet_name="Main", index=False)
    assert len(load(file.getvalue()).train) == ROWS
    assert "sheet" in told(load(file.getvalue()))
    assert len(load(file.getvalue(), sheet="Pilot").train) == 25
    with pytest.raises(Refusal, match="Pilot, Main"):
        load(file.getvalue(), sheet="Other")


def test_an_open_order_of_day_and_month_is_asked_about():
    days = ("01/02/2024", "03/04/2024", "05/06/2024")
    with pytest.raises(Question, match="date_order") as asked:
        column_of(*days)
    assert "2024" not in str(asked.value)
    for order, first in (("day-first", "2024-02-01"), ("month-first", "2024-01-02")):
        values = column_of(*days, date_order=order).values
        assert values.spelled(values.numbers[:1]) == [first]


def test_another_column_settles_the_order_of_day_and_month():
    table = pd.DataFrame({"a": ["01/02/2024", "03/04/2024"] * 10, "b": ["12/31/2024"] * 20})
    assert load(table.assign(n=range(20, 0, -1)).assign(n=lambda t: t.n / 3)).train.a[
        0
    ] == pd.Timestamp("2024-01-02")


def test_dates_in_both_orders_are_refused_unless_left_out():
    with pytest.raises(Refusal, match="some with the month first"):
        column_of("13/02/2024", "02/13/2024")
    assert column_of("13/02/2024", "02/13/2024", columns={"x": {"left_out": True}}).set_aside


def test_an_open_decimal_mark_is_asked_about():
    text = "count;n\n" + "".join(f"{n}.{n + 100};{n % 2}\n" for n in range(1, 30))
    with pytest.raises(Question, match="decimal"):
        load(text)
    assert load(text, decimal="comma").train["count"][0] == 1101
    assert load(text, decimal="point").train["count"][0] == 1.101


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-01-31T14:05:09.123+01:00", "2024-01-31T14:05:09"),
        ("1/31/2024 12:05 AM", "2024-01-31T00:05:00"),
        ("31JAN2024:14:05:09", "2024-01-31T14:05:09"),
        ("Wed, 31st January 2024", "2024-01-31"),
        ("31. März 2024", "2024-03-31"),
    ],
)
def test_dates_and_times_are_read_as_written(text, expected):
    values = column_of(text, "2020-05-05").values
    assert values.spelled(values.numbers[:1]) == [expected]


def test_slips_in_a_column_of_numbers_are_told_of_and_not_quoted():
    cells = [*map(str, np.arange(40) + 0.5), "<0.1", "ask the sister"]
    dataset = load(pd.DataFrame({"crp": cells, "n": np.arange(42) % 2}))
    assert np.array_equal(dataset.train.crp[-2:], [0.1, np.nan], equal_nan=True)
    assert "no numbers" in told(dataset)
    assert "limit" in told(dataset)
    assert "sister" not in told(dataset)


@pytest.mark.parametrize(
    "labels",
    [
        ("AA", "Aa", "aa"),
        ("-", "+", "++"),
        ("01", "02", "03"),
        ("<40", "40", ">40"),
        ("5 mg", "10 mg"),
        ("0", "1", "3+"),
        ("1-2", "3-4"),
    ],
)
def test_labels_that_look_like_something_else_stay_labels(labels):
    values = column_of(*labels).values
    assert values.spelled(values.distinct) == list(labels)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (HEADER, "no rows"),
        (with_lines(HEADER, *LINES[:5], LINES[5] + ",7", *LINES[6:]), "more cells on line 7"),
        (with_lines(HEADER, *LINES[:5], "50,120.5,no", *LINES[6:]), "fewer cells on line 7"),
        ('a,b,c\n1,x,"3\n' + "2,y,4\n" * 30, "line 2 is not closed"),
        (SAVINGS["xlsx"][:2000], "damaged"),
        (SAVINGS["Parquet"][:-50], "damaged"),
        (SAVINGS["Stata"][:900], "damaged"),
        (gzip.compress(CLEAN.encode()), "not a table"),
        (b"%PDF-1.7\n1 0 obj\n", "not a table"),
        ('[{"a": 1, "b": 2}]', "not a table"),
        (",".join(["a"] * 501) + "\n" + ",".join(["1"] * 501), "limit is 500"),
        ("a,b\n" + "1,2\n" * 1_000_001, "more than 1,000,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        load(content)


def test_a_workbook_counts_at_its_unpacked_size():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(201):
            sheet.write(bytes(2**20))
    with pytest.raises(Refusal, match="200 MB"):
        load(file.getvalue())


def test_a_stray_value_far_out_on_a_sheet_is_refused_before_it_fills_memory():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1000000", 1)
    with pytest.raises(Refusal, match="as far out as"):
        load(file.getvalue())


CELLS = st.sampled_from(
    [
        "",
        "1",
        "2.5",
        "1,234",
        "-",
        "NA",
        "x",
        "y z",
        '"',
        "01/02/2024",
        "2024-02-30",
        "1e999",
        "007",
        "<",
        "=",
        "#",
        "\n",
        "é",
        "Total",
        "9" * 400,
    ]
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=4),
    st.sampled_from(",;\t "),
    st.booleans(),
)
def test_any_text_gives_a_dataset_or_a_refusal(rows, separator, header):
    text = with_lines(
        *(separator.join(row) for row in [list("abcd")[: len(rows[0])]] * header + rows * 12)
    )
    try:
        dataset = load(text, split=True)
    except Refusal:
        return
    assert list(dataset.train) == [column.name for column in dataset.schema.used]
    assert dataset.train.notna().any().all()
