"""A table as its free columns, and back."""

import numpy as np
import pandas as pd
import pytest

from engine.data.derived.free_columns import FreeColumns
from engine.data.numeric import from_matrix, to_matrix
from engine.rules.formulas.search import find_formulas
from tests.ingest.helpers import load
from tests.rules.made import DERIVED, age_in, days, stay_in, with_derived

NAMES = ("stay", "age", "total", "bmi", "band", "unit")


def reduced(table, needed=()):
    dataset = load(table, patient="none")
    columns = dataset.schema.used
    real = to_matrix(dataset.train, columns)
    return FreeColumns(columns, find_formulas(dataset), real, None, needed), real, columns


def shuffled(table, needed=()):
    """The table that a generator without any correlation would give."""
    free, real, columns = reduced(table, needed)
    drawn = np.random.default_rng(0).permuted(free.reduce(real), axis=0)
    names = [column.name for column in free.columns]
    return from_matrix(free.finish(drawn), columns), pd.DataFrame(drawn, columns=names)


@pytest.mark.parametrize("needed", [(), NAMES])
@pytest.mark.parametrize("gaps", [0, 0.04])
def test_real_rows_come_back_as_they_were(needed, gaps):
    table = with_derived(*NAMES)
    table = table.mask(np.random.default_rng(0).random(table.shape) < gaps)
    free, real, _ = reduced(table, () if gaps else needed)
    back = free.finish(free.reduce(real))
    # Gaps that fewer than five patients have in a computed column are filled.
    filled = np.isnan(real) & ~np.isnan(back)
    assert filled.sum() < 5
    # A BMI that ends in exactly 5 may be rounded either way.
    np.testing.assert_allclose(back[~filled], real[~filled], atol=0.101, rtol=0)


def test_no_derived_column_is_free_and_each_is_computed_again():
    made, drawn = shuffled(with_derived(*NAMES))
    assert not set(NAMES) & set(drawn)
    for name in NAMES:
        assert np.array_equal(made[name], DERIVED[name](made)), name


def test_a_derived_column_keeps_gaps_of_its_own():
    table = with_derived("bmi")
    made, drawn = shuffled(table.assign(bmi=table.bmi.mask(table.index < 60)))
    assert "bmi" not in drawn
    assert made.bmi.isna().sum() == 60


def test_a_needed_interval_keeps_its_values_and_the_dates_follow_it():
    made, drawn = shuffled(with_derived("stay", "age"), needed=("stay", "age"))
    assert "discharged" not in drawn
    assert (made.stay == drawn.stay).all()
    assert (made.age == drawn.age).mean() > 0.98
    assert (made.stay == stay_in(made)).all()
    assert (made.age == age_in(made)).all()


def test_a_stay_survives_beside_a_birth_date_and_no_date_is_after_the_last():
    table = with_derived("exact age")
    table["age after"] = ((table.discharged - table.born).dt.days / 365.25).round(2)
    made, _ = shuffled(table, needed=("exact age", "age after"))
    assert sorted(stay_in(made)) == sorted(stay_in(table))
    assert made.discharged.max() <= table.discharged.max()


def test_dates_with_and_without_times_keep_their_order_and_their_minutes():
    table, rng = with_derived(), np.random.default_rng(0)
    arrived = table.admitted + pd.to_timedelta(rng.integers(0, 1440, 300), unit="min")
    table = table.assign(
        admitted=arrived, discharged=table.admitted + days(rng.integers(0, 3, 300))
    )
    made, _ = shuffled(table)
    assert (made.discharged - made.admitted.dt.floor("D")).dt.days.between(0, 2).all()
    assert (made.admitted.dt.second == 0).all()


def test_dates_that_are_months_stay_months():
    table = with_derived()[["weight", "admitted"]]
    start = table.admitted.dt.to_period("M")
    end = start + np.random.default_rng(0).integers(1, 9, 300)
    months = [span.n for span in end - start]
    dates = {"admitted": start.dt.to_timestamp(), "end": end.dt.to_timestamp()}
    made, drawn = shuffled(table.assign(**dates, months=months))
    between = made.end.dt.to_period("M") - made.admitted.dt.to_period("M")
    assert "months" not in drawn
    assert [span.n for span in between] == made.months.astype(int).tolist()
    assert (made.end.dt.day == 1).all()
    assert (made.end > made.admitted).all()


def test_two_columns_are_always_left():
    assert len(reduced(with_derived("band")[["sbp", "band"]])[0].columns) == 2
