import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.encoder import Encoder
from tests.ingest.helpers import load
from tests.tables import clinic

ROWS = 40
MAKERS = {
    "integer": lambda rng: rng.integers(-500, 500, ROWS) * 10 ** rng.integers(0, 10),
    "rounded": lambda rng: rng.normal(0, 10.0 ** rng.integers(-2, 7), ROWS).round(
        rng.integers(1, 16)
    ),
    "precise": lambda rng: rng.normal(0, 10.0 ** rng.integers(-30, 30), ROWS),
    "label": lambda rng: rng.choice(["a", "missing value", "None"], ROWS),
    "scale": lambda rng: rng.integers(0, 3, ROWS),
    "day": lambda rng: rng.integers(-20_000, 20_000, ROWS).astype("datetime64[D]"),
    "time": lambda rng: rng.integers(-(10**9), 2 * 10**9, ROWS).astype("datetime64[s]"),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(list(MAKERS)), st.sampled_from([0, 0.1, 0.5])), max_size=5),
    st.integers(0, 2**32),
    st.booleans(),
)
def test_decoding_an_encoded_table_gives_it_back(kinds, seed, real_names):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.random(ROWS), "b": rng.random(ROWS).round(2)})
    for index, (kind, gaps) in enumerate(kinds):
        table[f"value {index}"] = pd.Series(MAKERS[kind](rng)).mask(rng.random(ROWS) < gaps)
    dataset = load(table)
    encoder = Encoder(dataset.schema, dataset.train, real_names=real_names)
    assert np.isfinite(encoder.encoded.values).all()
    decoded = encoder.decode(encoder.encoded.values)
    pd.testing.assert_frame_equal(decoded, dataset.train, check_exact=True)
    for name in decoded.select_dtypes(exclude="category"):
        pd.testing.assert_series_equal(
            decoded[name], table[name].astype(decoded[name].dtype), rtol=2e-15, atol=0
        )


def test_a_gap_is_a_flag_and_its_stand_in_keeps_the_correlation():
    dataset, whole = clinic(2000, gaps=True), clinic(2000).train
    encoded = Encoder(dataset.schema, dataset.train).encoded
    age, flag, pressure = encoded.values[:, [0, 3, 4]].T
    assert encoded.fields[4].gap_flag == 3
    assert np.array_equal(flag, dataset.train.iloc[:, 3].isna())
    assert np.corrcoef(age, pressure)[0, 1] == pytest.approx(
        whole.age.corr(whole.iloc[:, 3]), abs=0.06
    )


def test_decoding_keeps_to_the_real_range_precision_and_levels():
    dataset = clinic()
    encoder = Encoder(dataset.schema, dataset.train)
    decoded = encoder.decode(np.random.default_rng(0).normal(0, 200, (500, 6)))
    assert decoded.age.between(dataset.train.age.min(), dataset.train.age.max()).all()
    assert (decoded.age % 1 == 0).all()
    assert decoded.notna().all().all()
