"""Ordinary columns that resemble a position on a map, or a follow-up time."""

import numpy as np
import pandas as pd
import pytest

from tests.ingest.helpers import load

ROWS = 300


@pytest.mark.parametrize("right", [True, False])
def test_bands_of_a_number_are_no_coordinates(right):
    score = np.random.default_rng(0).random(ROWS)
    edges = [-0.001, 0.333, 0.665, 1.001]
    table = pd.DataFrame(
        {"score": score, "band": pd.cut(score, edges, right=right), "n": score > 0.5}
    )
    column = load(table).schema.column("band")
    assert column.used
    assert len(column.levels) == 3


@pytest.mark.parametrize("shape", ["({}, {})", "[{}, {}]", "{}, {}"])
def test_pairs_of_degrees_are_still_set_aside(shape):
    rows = np.arange(ROWS)
    places = [shape.format(f"51.50{row % 4}", f"-0.12{row % 4}") for row in rows]
    table = pd.DataFrame({"a": rows % 7, "b": rows % 13, "where": places})
    assert not load(table).schema.column("where").used


@pytest.mark.parametrize(
    ("name", "gaps", "is_time"),
    [("x7", 0, True), ("x7", 40, False), ("glucose", 0, False), ("stay_days", 40, True)],
)
def test_a_laboratory_value_that_is_low_before_an_event_stays_a_predictor(name, gaps, is_time):
    rng = np.random.default_rng(0)
    event = rng.random(ROWS) < 0.4
    values = np.where(event, rng.exponential(25, ROWS), rng.normal(70, 15, ROWS).clip(1)).round()
    values[:gaps] = np.nan
    table = pd.DataFrame({name: values, "age": rng.integers(20, 80, ROWS), "ill": event * 1})
    column = load(table, target="ill").schema.column(name)
    assert (column.is_follow_up, column.predictor) == (is_time, not is_time)
