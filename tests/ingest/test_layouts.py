"""Headers of several rows, merged cells, notes, code pages, and counts of time."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from tests.ingest.helpers import described, load, told

RNG = np.random.default_rng(0)
NUMBERS = RNG.integers(60, 180, (40, 5)).tolist()
BODY = "".join(",".join(map(str, row)) + "\n" for row in NUMBERS)
NAMES = ["Age", "Before SBP", "Before DBP", "After SBP", "After DBP"]


def workbook(rows, merges=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for top, left, bottom, right in merges:
            sheet.merge_range(top, left, bottom, right, "")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "Age,Before,,After,\n,SBP,DBP,SBP,DBP\n" + BODY,
        ",Before,,After,\nAge,SBP,DBP,SBP,DBP\nyears,mmHg,mmHg,mmHg,mmHg\n" + BODY,
        "Age,Before,Before,After,After\n,SBP,DBP,SBP,DBP\n" + BODY,
        "A title\n\nAge,Before,,After,\n,SBP,DBP,SBP,DBP\n" + BODY,
        ",".join(NAMES) + "\nHow old?,High?,Low?,High?,Low?\n{a},{b},{c},{d},{e}\n" + BODY,
        workbook(
            [["A title"], ["Age", "Before", "", "After"], ["", *["SBP", "DBP"] * 2], *NUMBERS],
            [(0, 0, 0, 4), (1, 0, 2, 0), (1, 1, 1, 2), (1, 3, 1, 4)],
        ),
        workbook([NAMES, *NUMBERS, [], ["", "Checked twice"], ["Source:", "the ward"]]),
        workbook([NAMES, *NUMBERS, ["", "", "* measured sitting"]]),
    ],
    ids=range(8),
)
def test_the_table_is_found_under_its_headers_and_over_its_notes(content):
    read = load(content).train
    assert (list(read), read.to_numpy().tolist()) == (NAMES, NUMBERS)


def test_cells_that_are_merged_downward_all_have_the_value():
    rows = [
        [f"P{n // 2:03}", "ab"[n // 2 % 2], *row] if n % 2 == 0 else ["", "", *row]
        for n, row in enumerate(NUMBERS)
    ]
    merges = [(top, left, top + 1, left) for top in range(1, 41, 2) for left in (0, 1)]
    found = described(workbook([["patient", "arm", *NAMES], *rows], merges))
    assert (found.patient_count, found.columns[0].gaps, found.columns[1].gaps) == (20, 0, 0)


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_converted_are_swapped_back(pattern):
    days = pd.date_range("2022-01-01", periods=60, freq="5D")
    cells = [
        d.strftime(pattern) if d.day > 12 else d.replace(month=d.day, day=d.month) for d in days
    ]
    dataset = load(workbook([["seen", "n"], *([day, n % 7] for n, day in enumerate(cells))]))
    assert list(dataset.train.seen) == list(days)
    assert "In seen, a spreadsheet" in told(dataset)


def test_a_line_break_in_a_cell_of_a_wide_table_is_part_of_the_cell():
    table = pd.DataFrame(RNG.integers(0, 4, (40, 60))).add_prefix("q").assign(note="one\ntwo")
    assert described(table).rows == 40


@pytest.mark.parametrize(
    ("encoding", "surname", "labels"),
    [
        ("cp1252", "Apellido", ("niña", "niño")),
        ("cp1252", "Nom", ("décédé", "guéri")),
        ("cp1250", "Nazwisko", ("kobieta", "mężczyzna")),
        ("cp1251", "Фамилия", ("болен", "здоров")),
        ("cp1253", "Επώνυμο", ("άνδρας", "γυναίκα")),
        ("cp1254", "Soyadı", ("erkek", "kadın")),
        ("cp932", "氏名", ("死亡", "生存")),
    ],
)
def test_a_code_page_is_detected_and_kept(encoding, surname, labels):
    table = pd.DataFrame({surname: ["Aro", "Bex", "Cyr", "Dov"] * 10, "x": labels * 20})
    dataset = load(table.assign(n=np.arange(40) % 7).to_csv(index=False).encode(encoding))
    assert (list(dataset.train), dataset.schema.column("x").levels) == (["x", "n"], labels)
    assert encoding in told(dataset)
    assert labels[1] in table_bytes(dataset.train, dataset.schema, Format.CSV).decode(encoding)


DAY = 86_400


@pytest.mark.parametrize(
    ("format", "display", "count", "meant"),
    [
        ("dta", "%tdDD/NN/CCYY", 22_340, "2021-03-01"),
        ("dta", "%dM_d,_CY", 22_340, "2021-03-01"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", 22_340 * DAY * 1000, "2021-03-01"),
        ("dta", "%tw", 61 * 52 + 1, "2021-01-08"),
        ("dta", "%tmMon_CCYY", 61 * 12 + 2, "2021-03-01"),
        ("dta", "%tq", 61 * 4 + 1, "2021-04-01"),
        ("dta", "%th", 61 * 2 + 1, "2021-07-01"),
        *(
            ("sav", d, 163_768 * DAY - 3653 * DAY, "2021-03-01")
            for d in ("EDATE10", "MOYR8", "QYR8")
        ),
        *(("xpt", d, 22_340, "2021-03-01") for d in ("DDMMYYP10", "MONYY7", "E8601DA10", "YYQ6")),
        *(("xpt", d, 22_340 * DAY, "2021-03-01") for d in ("DATEAMPM22", "E8601DT19")),
        ("sav", "TIME8", 54 * 3600, 54),
        ("sav", "DTIME11", 54 * 3600, 54),
        ("xpt", "HHMM5", 54 * 3600, 54),
        ("dta", "%tcHH:MM", 9 * 3600 * 1000, 9),
    ],
)
def test_a_count_of_time_is_read_by_its_format_and_written_again(
    format, display, count, meant, tmp_path
):
    name = "xport" if format == "xpt" else format
    step = 1 if count < 1e5 else 3600 * (1000 if format == "dta" else 1)
    table = pd.DataFrame({"t": count + step * np.arange(40.0), "n": np.arange(40.0) % 7})
    getattr(pyreadstat, f"write_{name}")(table, tmp_path / "t", variable_format={"t": display})
    dataset = load((tmp_path / "t").read_bytes())
    assert dataset.train.t[0] == (pd.Timestamp(meant) if isinstance(meant, str) else meant)
    content = io.BytesIO(table_bytes(dataset.train, dataset.schema, Format(format)))
    again, about = getattr(pyreadstat, f"read_{name}")(content, disable_datetime_conversion=True)
    assert about.original_variable_types["t"].rstrip(".") == display
    assert again.t[0] == count


def test_a_transport_file_in_a_code_page_and_a_portable_file_are_read(tmp_path):
    table = pd.DataFrame({"UNIT": ["Xmol/l", "mg/dl"] * 20, "N": np.arange(40.0) % 7})
    pyreadstat.write_xport(table, tmp_path / "x")
    dataset = load((tmp_path / "x").read_bytes().replace(b"Xmol", "µmol".encode("cp1252")))
    assert dataset.train.UNIT[0] == "µmol/l"
    pyreadstat.write_por(table, tmp_path / "p")
    assert load((tmp_path / "p").read_bytes()).key == load(table).key


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", BODY)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html><body><table>", "HTML"),
        ('<?xml version="1.0"?>\n<Workbook>', "XML"),
        (zipped(), "zip"),
        (gzip.compress(BODY.encode()), "packed"),
        (RNG.bytes(5000), "table"),
    ],
    ids=range(5),
)
def test_a_whole_file_of_another_kind_is_not_called_damaged(content, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        load(content)
    assert "damaged" not in str(refused.value)
