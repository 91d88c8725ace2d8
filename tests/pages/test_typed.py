import numpy as np
import pytest

from engine.errors import Refusal
from pages.parts.shell.typed import Numbers, spelled, spelled_list

COUNTS, FRACTIONS, ANY_COUNT = Numbers(1, 10**6), Numbers(is_whole=False), range(1, 13)


@pytest.mark.parametrize(
    ("allowed", "typed", "meant"),
    [
        *((COUNTS, typed, 1500) for typed in ("1500", " 1 500 ", "1,500", "1’500", "1\u202f500")),
        *((FRACTIONS, typed, -0.5) for typed in ("-0.5", "−.5", "-0,5", "-0,500")),
        *((COUNTS, typed, None) for typed in ("", "0", "abc", "2.5", "1.000", "1e3", "15 00")),
        *((FRACTIONS, typed, None) for typed in ("nan", "inf", "1,500", "1_0", "9" * 400)),
    ],
)
def test_a_number_is_read_as_meant_or_refused(allowed, typed, meant):
    assert allowed.one_or(typed, None) == meant


@pytest.mark.parametrize(
    ("allowed", "typed", "meant"),
    [
        (COUNTS, "100,200,400", [100, 200, 400]),
        (COUNTS, "100, 200; 400", [100, 200, 400]),
        (COUNTS, "300 1 000 10,000", [300, 1000, 10_000]),
        (COUNTS, "5, 100 30 100 2 1000", [5, 100, 30, 100, 2, 1000]),
        (COUNTS, "500,1,000,000", [500, 10**6]),
        (FRACTIONS, "0,0.3,0.6", [0, 0.3, 0.6]),
        (FRACTIONS, "0.5 0.025 −1", [0.5, 0.025, -1]),
    ],
)
def test_a_list_is_read_with_any_separator(allowed, typed, meant):
    assert allowed.many(typed, ANY_COUNT) == meant


@pytest.mark.parametrize(
    ("allowed", "typed", "advice"),
    [
        *((COUNTS, typed, "one number or two") for typed in ("500 1,500", "1 500", "300 2 500")),
        (FRACTIONS, "0,2 0,4", "one number or two"),
        (FRACTIONS, "0,025 0,050", "one number or two"),
        (COUNTS, " ", "whole numbers from 1 to 1,000,000"),
        (COUNTS, "5 5", "2 to 12 different"),
    ],
)
def test_a_list_that_is_unclear_is_refused(allowed, typed, advice):
    with pytest.raises(Refusal, match=advice):
        allowed.many(typed, range(2, 13))


def test_what_a_field_shows_is_read_back_as_it_was():
    rng = np.random.default_rng(0)
    for _ in range(300):
        counts = (10 ** rng.uniform(0, 6, 4)).astype(int).tolist()
        fractions = (rng.normal(size=4) * 10.0 ** rng.integers(-6, 7, 4)).tolist()
        for allowed, values in ((COUNTS, counts), (FRACTIONS, fractions)):
            assert allowed.many(spelled_list(values), ANY_COUNT) == values
            assert allowed.one(spelled(values[0])) == values[0]
