"""A small file that would fill the memory, and numbers that no model can take, are refused."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from engine.errors import Refusal
from engine.ingest.choices import Choices
from engine.ingest.readers.files import read_table
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset, load_like

LONG = "x" * 32_000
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


def xlsx(text, rows, *, is_merged=False):
    first = '<row><c t="s"><v>0</v></c><c><v>1</v></c></row>'
    cells = first + ("<row><c/><c><v>1</v></c></row>" if is_merged else first) * (rows - 1)
    merges = f'<mergeCells><mergeCell ref="A1:A{rows}"/></mergeCells>' * is_merged
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped(
        {
            "_rels/.rels": link(f"{kinds}/officeDocument", "xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": link(f"{kinds}/worksheet", "worksheets/sheet1.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets><sheet name="a" r:id="r"/>'
            "</sheets></workbook>",
            "xl/sharedStrings.xml": f"<sst><si><t>{text}</t></si></sst>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData>{merges}"
            "</worksheet>",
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
