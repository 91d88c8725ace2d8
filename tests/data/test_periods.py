"""Dates that are written as months or minutes are checked as they will be written."""

import io

import numpy as np
import pandas as pd
import pytest

from engine.data.numeric import from_matrix, to_matrix
from engine.data.writers import Format, table_bytes
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_like
from tests.ingest.helpers import load

ROWS = 120
MOMENTS = pd.Series(pd.date_range("2001-01-03 08:05:07", periods=ROWS, freq="3907141s"))


def beside(dates):
    return pd.DataFrame({"seen": dates, "weight": 60 + np.arange(ROWS) * 7 % 31})


def stata(period):
    file = io.BytesIO()
    beside(MOMENTS).to_stata(file, convert_dates={"seen": period}, write_index=False)
    return file.getvalue()


def few_with(finer, usual):
    return beside(
        MOMENTS.dt.strftime(usual).where(MOMENTS.index % 10 > 0, MOMENTS.dt.strftime(finer))
    )


FILES = {
    **{p: (beside(MOMENTS.dt.strftime(p)), "csv") for p in ("%Y-%m", "%Y%m", "%d.%m.%Y %H:%M")},
    **{period: (stata(period), "dta") for period in ("tw", "tm", "tq", "th")},
    "a few times": (few_with("%d.%m.%Y %H:%M", "%d.%m.%Y"), "csv"),
    "a few seconds": (few_with("%d.%m.%Y %H:%M:%S", "%d.%m.%Y %H:%M"), "csv"),
}


def drawn(dataset, spread):
    columns = dataset.schema.used
    rows = np.tile(to_matrix(dataset.train, columns), (10, 1))
    rows[:, 0] += np.random.default_rng(0).uniform(-spread, spread, len(rows))
    return from_matrix(rows, columns)


@pytest.mark.parametrize("name", FILES)
def test_a_file_holds_the_very_dates_that_were_checked(name):
    content, format = FILES[name]
    dataset = load(content)
    table = drawn(dataset, 200)
    written = table_bytes(table, dataset.schema, Format(format))
    read = load_like(Upload("table", written), dataset.schema, tell=lambda note: None)
    assert read.seen.tolist() == table.seen.tolist()


def test_months_are_not_made_early():
    dataset = load(FILES["%Y-%m"][0])
    assert abs((drawn(dataset, 60).seen.mean() - dataset.train.seen.mean()).days) < 4


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S"])
def test_days_and_seconds_are_left_as_they_are(pattern):
    assert load(beside(MOMENTS.dt.strftime(pattern))).schema.column("seen").period is None
