"""Each way to write a value is read as that value, and written again as it came."""

import io

import numpy as np
import pandas as pd
import pytest

from engine.api.frames import from_frame, to_frame
from engine.data.columns import Kind
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.export.labels import verbatim_labels
from engine.ingest.choices import Choices, Question
from engine.ingest.sources import load_dataset, load_like
from tests.ingest.helpers import described, load, told, upload

ROWS = 120
RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(RNG.integers(0, 1400, ROWS), "D"))
MINUTES = pd.Series(RNG.integers(0, 1440, ROWS))
MOMENTS = DAYS + pd.to_timedelta(MINUTES, "min")
MONTHS = DAYS.dt.to_period("M").dt.to_timestamp()
AMOUNTS = pd.Series(RNG.normal(500, 3000, ROWS).round(2))
COUNTS = pd.Series(RNG.integers(170, 290, ROWS))
GERMAN = ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September"]
GERMAN += ["Oktober", "November", "Dezember"]


def beside(cells, name="x", **more):
    return pd.DataFrame({name: cells, "weight": np.arange(len(cells)) % 37 + 50.5, **more})


def written(dataset, plain=False):
    content = table_bytes(dataset.train, dataset.schema, Format.CSV, plain)
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)


def continental(text):
    return text.translate(str.maketrans(",.", ".,"))


WAYS = {
    **{
        pattern: (DAYS.dt.strftime(pattern), DAYS)
        for pattern in (
            *("%d.%m.%Y", "%-m/%-d/%y", "%d-%b-%y", "%B %-d, %Y", "%a, %d %b %Y", "%Y/%m/%d"),
            *("%Y年%-m月%-d日", "%Y%m%d", "%d%m%Y", "%m%d%Y"),
        )
    },
    **{
        pattern: (MOMENTS.dt.strftime(pattern), MOMENTS)
        for pattern in (
            *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.000", "%d/%m/%Y %H:%M", "%Y%m%d%H%M"),
            *("%-m/%-d/%Y %-I:%M %p", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S000000"),
        )
    },
    **{p: (MONTHS.dt.strftime(p), MONTHS) for p in ("%Y-%m", "%m/%Y", "%m.%Y", "%b %Y", "%Y%m")},
    "SAS": (DAYS.dt.strftime("%d%b%Y").str.upper(), DAYS),
    "German": (DAYS.map(lambda day: f"{day.day}. {GERMAN[day.month - 1]} {day.year}"), DAYS),
    "day counts": ((DAYS - pd.Timestamp("1899-12-30")).dt.days.astype(str), DAYS),
    "fixed decimals": (AMOUNTS.map("{:.2f}".format), AMOUNTS),
    "thousands": (AMOUNTS.map("{:,.2f}".format), AMOUNTS),
    "decimal comma": (AMOUNTS.map("{:,.2f} €".format).map(continental), AMOUNTS),
    "unit": (COUNTS.map("{} mg/dl".format), COUNTS),
    "currency": (COUNTS.map("${}".format), COUNTS),
    "whole floats": (COUNTS.map("{}.0".format), COUNTS),
    "time of day": (MOMENTS.dt.strftime("%H:%M"), MINUTES),
    "twelve hours": (MOMENTS.dt.strftime("%-I:%M %p"), MINUTES),
    "French time": (MOMENTS.dt.strftime("%Hh%M"), MINUTES),
    "duration": ((MINUTES * 3 + 1).map(lambda m: f"{m // 60}:{m % 60:02}:00"), MINUTES * 3 + 1),
    "weeks": (COUNTS.map(lambda days: f"{days // 7}+{days % 7}"), COUNTS),
    "weeks in letters": (COUNTS.map(lambda days: f"{days // 7}w{days % 7}d"), COUNTS),
    "pair": (COUNTS.astype(str) + "/" + (MINUTES % 40 + 60).astype(str) + " mmHg", COUNTS),
}


@pytest.mark.parametrize("way", WAYS)
def test_values_are_read_as_meant_and_written_as_they_came(way):
    texts, meant = (part.mask(part.index % 9 == 0) for part in WAYS[way])
    name = "visit date" if meant.dtype.kind == "M" else "x"
    dataset = load(beside(texts, name))
    assert dataset.train[name].astype(meant.dtype).equals(meant)
    assert list(written(dataset)[name]) == list(texts.fillna(""))
    for format in Format:
        for plain in (False, True):
            content = upload(table_bytes(dataset.train, dataset.schema, format, plain))
            again = load_like(content, dataset.schema, tell=lambda _: None)
            pd.testing.assert_frame_equal(again, dataset.train, obj=f"{format}, {plain=}")


def test_a_label_with_a_year_is_no_month():
    assert load(beside([f"Marker {2010 + n % 4}" for n in COUNTS])).schema.columns[0].levels


def test_a_frame_gets_its_own_codes_and_spellings_back():
    cells = {way: WAYS[way][0] for way in ("pair", "%d.%m.%Y", "decimal comma")}
    frame = beside(COUNTS.mask(COUNTS < 190, -99), at=MOMENTS.dt.time, **cells)
    dataset = load_dataset(from_frame(frame, "frame"), Choices(), 0, split=False)
    assert dataset.train.x.isna().any()
    pd.testing.assert_frame_equal(to_frame(dataset.train, dataset.schema, frame), frame)


def test_a_pair_is_two_columns_inside_and_one_outside():
    dataset = load(beside(WAYS["pair"][0], "BP"))
    assert list(dataset.train["BP (second number)"]) == list(MINUTES % 40 + 60)
    assert list(written(dataset, plain=True)) == ["BP", "weight"]
    without = load(beside(WAYS["pair"][0], "BP", n=COUNTS), columns={"BP": {"left_out": True}})
    assert list(without.train) == ["weight", "n"]


def test_a_record_number_is_no_pair_and_no_time():
    for cells in (WAYS["pair"][0].str[:-5], WAYS["%Y%m%d%H%M"][0]):
        assert described(beside(cells, "case no")).columns[0].set_aside


def test_a_partial_date_among_whole_ones_is_the_middle_of_its_period():
    cells = [*DAYS.dt.strftime("%Y-%m-%d"), "2020-03", "2020", "2020-03-UN", "UN-MAR-2020"]
    dataset = load(beside(cells))
    middles = dataset.train.x[ROWS:].dt.strftime("%m-%d")
    assert list(middles) == ["03-15", "07-01", "03-15", "03-15"]
    assert "middle" in told(dataset)


def test_two_digit_years_put_births_in_the_past_and_due_dates_ahead():
    visits = pd.Timestamp.today().normalize() - pd.to_timedelta(MINUTES % 300 + 400, "D")
    for youngest in (0, 30):
        births = visits - pd.to_timedelta(np.linspace(youngest, 99.5, ROWS) * 365.25 // 1, "D")
        meant = pd.DataFrame(
            {"dob": births, "visit": visits, "due": visits + pd.Timedelta(days=2000)}
        )
        read = load(meant.to_csv(index=False, date_format="%d.%m.%y"), patient="none").train
        pd.testing.assert_frame_equal(read.astype(meant.dtypes), meant)


@pytest.mark.parametrize("name", ["ICD9", "Hauptdiagnose", "x"])
def test_diagnosis_codes_stay_as_typed(name):
    codes = ["038.9", "345.1", "345.10", "486", "250.00", "428.0"]
    dataset = load(beside(codes * 10, name))
    assert list(written(dataset)[name]) == codes * 10
    assert load_like(upload(beside(codes[1:3] * 10, name)), dataset.schema)[name][1] == "345.10"


@pytest.mark.parametrize("name", ["age at diagnosis", "weight_dx", "bmi diagnosis", "x"])
def test_a_measurement_is_no_diagnosis_code(name):
    assert load(beside(COUNTS / 4, name)).schema.column(name).kind is Kind.CONTINUOUS


@pytest.mark.parametrize("codes", [(-7,), (-99,), (999,), (-9, -8), (8888, 9999)])
def test_far_codes_are_gaps_with_a_note_and_are_written_again(codes):
    cells = [*(COUNTS - 170), *codes * 10]
    dataset = load(beside(cells))
    assert dataset.train.x.isna().sum() == 10 * len(codes)
    assert "In x, numbers that look like missing codes" in told(dataset)
    assert set(written(dataset).x[ROWS:]) == set(map(str, codes))
    assert set(written(dataset, plain=True).x[ROWS:]) == {""}
    assert load(beside(cells), columns={"x": {"missing": []}}).train.x.notna().all()


@pytest.mark.parametrize("cells", [[-1, 0, 1], range(-9, 9), range(40, 100), [-2, 0, 2, 4]])
def test_numbers_that_belong_to_their_scale_are_no_codes(cells):
    dataset = load(beside(list(cells) * 10))
    assert dataset.train.x.notna().all()
    assert "code" not in told(dataset)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*(COUNTS - 170), *[-1] * 20], "may be a missing code"),
        ([*(COUNTS[:60] / 100), *COUNTS[60:]], "different units"),
        ([f"{n} {'kg' if n % 3 else 'lb'}" for n in COUNTS], "different units"),
        ([f"{n % 9 + 1},{n}" for n in COUNTS], "mark of thousands"),
    ],
)
def test_what_is_doubtful_gets_a_note_that_names_the_column(cells, cause):
    assert any(
        cause in note and "In x," in note
        for note in load(beside(cells, n=np.arange(len(cells)) % 2)).schema.notes
    )


def test_a_comma_beside_both_marks_is_a_question():
    table = beside([f"1,{n}" for n in COUNTS], height=[f"1,{n % 90 + 10}" for n in COUNTS])
    with pytest.raises(Question, match="In x"):
        load(table)
    assert load(table, decimal="comma").train.x.max() < 2


def test_an_answer_about_the_real_file_is_not_applied_to_a_supplied_one():
    schema = load(beside(DAYS.dt.strftime("%d/%m/%Y"))).schema
    other = upload(beside(["01/02/2020", "03/04/2020"] * 10), "made.csv")
    with pytest.raises(Question, match=r"made\.csv: In x.*supplied\.date_order"):
        load_like(other, schema, Choices(date_order="day-first"))
    own = Choices(date_order="day-first", supplied={"date_order": "month-first"})
    assert load_like(other, schema, own).x[0] == pd.Timestamp("2020-01-02")


def test_only_spellings_that_five_patients_have_are_kept():
    cells = [*(COUNTS / 100), *["<0.01"] * 5, *[">7.5"] * 4, *["not done"] * 5, *["see Ames"] * 4]
    dataset = load(beside(cells))
    assert list(written(dataset).x[ROWS:]) == ["<0.01"] * 5 + ["7.5"] * 4 + ["not done"] * 9
    assert "Ames" not in dataset.schema.model_dump_json()
    assert "not done" in verbatim_labels(dataset.schema)["x"]
    visits = load(beside(cells, patient_id=np.arange(len(cells)) // 6 + 1000))
    assert visits.schema.column("x").spelling.cells == visits.schema.column("x").spelling.gaps == ()


def test_a_tables_key_does_not_depend_on_its_spelling():
    table = beside(AMOUNTS, day=DAYS)
    other = table.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    assert load(other.encode("utf-16")).key == load(table).key


def test_a_wrong_encoding_is_refused_with_the_line():
    with pytest.raises(Refusal, match="line 3"):
        load("a,b\n1,x\n2,é\n".encode("cp1252"), encoding="utf-8")
