"""A small file that would fill the memory, and numbers that no model can take, are refused."""

import io
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.files import read_table
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset, load_like

LONG = "x" * 32_000
KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CAP = 1_500_000_000
UNDER_THE_CAP = f"""
import resource, sys
from engine.cli import main
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
for path in sys.argv[1:]:
    assert main(["inspect", path]) == 2, path
"""


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), compression="zstd", **options)
    return file.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def links(ending):
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'.format
    return {
        "_rels/.rels": link(f"{KINDS}/officeDocument", f"xl/workbook.{ending}"),
        f"xl/_rels/workbook.{ending}.rels": link(
            f"{KINDS}/worksheet", f"worksheets/sheet1.{ending}"
        ),
    }


def xlsx(text, rows, *, is_merged=False):
    first = '<row><c t="s"><v>0</v></c><c><v>1</v></c></row>'
    cells = first + ("<row><c/><c><v>1</v></c></row>" if is_merged else first) * (rows - 1)
    merges = f'<mergeCells><mergeCell ref="A1:A{rows}"/></mergeCells>' * is_merged
    return zipped(
        {
            **links("xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{KINDS}"><sheets><sheet name="a" r:id="r"/>'
            "</sheets></workbook>",
            "xl/sharedStrings.xml": f"<sst><si><t>{text}</t></si></sst>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData>{merges}"
            "</worksheet>",
        }
    )


def xls(text, rows):
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for row in range(rows):
        sheet.write(row, 0, text)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsb(text, rows):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)

    def record(kind, *fields):
        body = b"".join(
            struct.pack("<I", len(one)) + one.encode("utf-16-le") if isinstance(one, str) else one
            for one in (struct.pack("<I", one) if isinstance(one, int) else one for one in fields)
        )
        return number(kind) + number(len(body)) + body

    cells = b"".join(record(0, row) + record(7, 0, 0, 0) for row in range(rows))
    sheet = record(148, 0, rows - 1, 0, 0) + record(145) + cells + record(146) + record(130)
    return zipped(
        {
            **links("bin"),
            "xl/workbook.bin": record(156, 0, 1, "r", "a") + record(144) + record(132),
            "xl/sharedStrings.bin": record(159, rows, 1) + record(19, b"\0", text),
            "xl/worksheets/sheet1.bin": sheet,
        }
    )


def ods(text, rows):
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    cell = '<table:table-cell table:number-columns-repeated="{}" {}</table:table-cell>'.format
    # As LibreOffice does, it pads the sheet to its full size with empty cells.
    table = row(rows, cell(2, f'office:value-type="string"><text:p>{text}</text:p>'))
    table += row(900_000, cell(1024, ">"))
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<office:spreadsheet><table:table table:name="a">{table}</table:table>'
            "</office:spreadsheet>",
        }
    )


def prefixed(text, rows):
    cells = pa.chunked_array([pa.array([text] * 50)] * (rows // 50))
    return parquet({"a": cells}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")


def nested(text, rows):
    cells = pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32), repeated(text, rows))
    return parquet({"a": cells}, store_schema=False)


REPEATING = {
    "parquet": lambda text, rows: parquet({"a": repeated(text, rows)}, store_schema=False),
    "parquet of categories": lambda text, rows: parquet({"a": repeated(text, rows)}),
    "parquet of lists": nested,
    "parquet of prefixes": lambda text, rows: prefixed(text, min(rows, 8_000)),
    "xlsx": xlsx,
    "xlsx merged": lambda text, rows: xlsx(text, rows, is_merged=True),
    "xls": lambda text, rows: xls(text, min(rows, 7_000)),
    "xlsb": xlsb,
    "ods": ods,
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_small_file_of_many_values_is_refused_within_the_memory(tmp_path):
    files = {name: make(LONG, 100_000) for name, make in REPEATING.items()}
    files["numbers"] = parquet(dict.fromkeys(map(str, range(60)), pa.nulls(10**6, pa.float64())))
    for name, content in files.items():
        assert len(content) < 300_000
        (tmp_path / name).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-c", UNDER_THE_CAP, *(tmp_path / name for name in files)],
        capture_output=True,
        text=True,
    )
    assert done.stderr.count("the limit is 200 MB") == len(files), done.stderr


@pytest.mark.parametrize("kind", REPEATING)
def test_the_same_file_with_a_short_text_is_read(kind):
    table = read_table(Upload("a", REPEATING[kind]("ward", 100)), Choices(header=False))
    assert len(table.lines) == 100


def test_a_binary_sheet_that_ends_early_is_refused():
    with zipfile.ZipFile(io.BytesIO(xlsb("ward", 100))) as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    parts["xl/worksheets/sheet1.bin"] = parts["xl/worksheets/sheet1.bin"][:-20]
    with pytest.raises(Refusal, match="damaged"):
        read_table(Upload("a", zipped(parts)), Choices())


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("ward", {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"}),
        (["ward", "bed"], {}),
        ({"ward": "heart"}, {}),
    ],
)
def test_parquet_is_read_however_its_texts_are_stored(cell, options):
    content = parquet({"a": [cell] * 60}, row_group_size=25, **options)
    assert len(read_table(Upload("a", content), Choices()).lines) == 60


def test_a_compressed_spss_file_counts_at_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.ingest.readers.raw_table.MOST_BYTES", 100_000)

    def read(rows):
        path = tmp_path / "a.zsav"
        pyreadstat.write_sav(pd.DataFrame({"a": ["x" * 200] * rows}), path, compress=True)
        assert path.stat().st_size < 20_000
        return read_table(path, Choices())

    assert len(read(400).lines) == 400
    with pytest.raises(Refusal, match="or more unpacked"):
        read(600)


def with_dose(doses):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)).round(2))
    frame = frame.set_axis(["age", "pulse", "dose"], axis=1)
    return Upload("a.csv", frame.assign(dose=doses(frame["dose"])).to_csv(index=False).encode())


@pytest.mark.parametrize(
    "doses",
    [
        lambda doses: doses.mask(doses.index == 3, 1e39),
        lambda doses: doses * -1e300,
        lambda doses: doses * 1e-300,
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_numbers_that_no_model_can_take_are_refused_by_their_column(doses):
    schema = load_dataset(with_dose(lambda same: same), Choices(), 0).schema
    for target in (None, "dose"):
        with pytest.raises(Refusal, match=r"dose .* to model"):
            load_dataset(with_dose(doses), Choices(target=target), 0)
    with pytest.raises(Refusal, match=r"dose .* to model"):
        load_like(with_dose(doses), schema)
    load_dataset(with_dose(doses), Choices(columns={"dose": {"left_out": True}}), 0)


def test_a_huge_number_can_be_chosen_as_missing():
    file = with_dose(lambda doses: doses.mask(doses.index == 3, 1e39))
    dataset = load_dataset(file, Choices(columns={"dose": {"missing": ["1e39"]}}), 0, split=False)
    assert dataset.train["dose"].isna().sum() == 1
