"""What every generator in the registry must do."""

from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.generators.protocol import Model
from engine.generators.registry import GENERATORS
from tests.generators.helpers import fit
from tests.tables import clinic

ROWS = 300
# TVAE draws a category as a constant until it has learnt it, after some hundreds of updates.
RUNGS = {"copulagan": (3,), "ctgan": (3,), "tvae": (600,)}


def with_gaps_and_a_date():
    dataset = clinic(ROWS, gaps=True)
    days = np.random.default_rng(0).integers(0, 700, ROWS).astype("timedelta64[D]")
    dates = pd.Series(np.datetime64("2020-01-01T00:00:00") + days).mask(np.arange(ROWS) % 3 == 0)
    columns = (*dataset.schema.columns, Column(name="admitted", kind=Kind.DATE))
    schema = dataset.schema.model_copy(update={"columns": columns})
    return replace(dataset, schema=schema, train=dataset.train.assign(admitted=dates))


DATASETS = {"complete": lambda: clinic(ROWS), "gaps-and-date": with_gaps_and_a_date}


@dataclass
class Trial:
    dataset: Dataset
    encoder: Encoder
    values_before: np.ndarray
    model: Model
    refitted: Model
    first: np.ndarray
    folder: Path

    @property
    def table(self):
        return self.encoder.decode(self.first)


@pytest.fixture(
    scope="module",
    params=[(name, dataset) for name in GENERATORS for dataset in DATASETS],
    ids="-".join,
)
def trial(request, tmp_path_factory):
    name, dataset = request.param[0], DATASETS[request.param[1]]()
    if remedy := GENERATORS[name].remedy():
        pytest.skip(remedy)
    encoder = Encoder(dataset.schema, dataset.train, real_names=GENERATORS[name].reads_names)
    table, settings = encoder.encoded, {}
    if name == "great":
        settings = {"model": request.getfixturevalue("tiny_language_model")(table), "epochs": 1}
    before, folder = table.values.copy(), tmp_path_factory.mktemp("working")
    with chdir(folder):
        model, refitted = (fit(name, table, 1, settings, rungs=RUNGS.get(name, ())) for _ in "12")
        first = model.sample(ROWS, seed=1)
    return Trial(dataset, encoder, before, model, refitted, first, folder)


def test_columns_and_kinds_are_kept(trial):
    assert trial.first.shape == (ROWS, len(trial.encoder.encoded.fields))
    assert trial.first.dtype == np.float64
    assert np.isfinite(trial.first).all()
    pd.testing.assert_series_equal(trial.table.dtypes, trial.dataset.train.dtypes)
    assert (trial.table["age"] % 1 == 0).all()


def test_categories_come_back_as_their_codes(trial):
    for field, values in zip(trial.encoder.encoded.fields, trial.first.T, strict=True):
        if field.is_category:
            assert set(values) <= set(range(len(field.labels))), field.name


def test_only_columns_with_gaps_get_gaps(trial):
    assert not (trial.table.isna().any() & ~trial.dataset.train.isna().any()).any()


@pytest.mark.parametrize("rows", [1, 501])
def test_the_row_count_is_honoured(trial, rows):
    assert trial.model.sample(rows, seed=3).shape == (rows, trial.first.shape[1])


def test_the_input_is_untouched(trial):
    np.testing.assert_array_equal(trial.encoder.encoded.values, trial.values_before)


def test_replicates_differ_and_a_seed_repeats_whatever_came_between(trial):
    second = trial.model.sample(ROWS, seed=2)
    assert (second != trial.first).any(axis=0).all()
    np.testing.assert_array_equal(trial.model.sample(ROWS, seed=1), trial.first)


def test_a_second_fit_gives_the_same_table(trial):
    np.testing.assert_array_equal(trial.refitted.sample(ROWS, seed=1), trial.first)


def test_no_column_collapses(trial):
    assert (trial.table.nunique() > 1).all()
    assert (trial.first.std(axis=0) > 0.2 * trial.values_before.std(axis=0)).all()


def test_facts_are_plain_values(trial):
    assert all(type(fact) in (int, float, str, type(None)) for fact in trial.model.facts.values())


def test_the_working_directory_is_left_clean(trial):
    assert not list(trial.folder.iterdir())
