"""Each kind of awkward table gives the right result, from the file to the synthetic rows."""

import io

import numpy as np
import pandas as pd
import pytest

from engine.cli import main
from engine.data.encoder import Encoder
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.generators import cart, independent
from engine.generators.protocol import Training
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from tests.awkward import AWKWARD, ODD_NAMES, REFUSED
from tests.ingest.helpers import told


class Case:
    def __init__(self, path, target, generator, **choices):
        self.path = path
        self.real = pd.read_csv(path)
        self.dataset = load_dataset(str(path), Choices(target=target, **choices), seed=1)
        encoder = Encoder(self.dataset.schema, self.dataset.train)
        model = generator.fit(encoder.encoded, Training(1, {"leaf": 5}))
        table = encoder.decode(model.sample(2000, 1))
        self.text = table_bytes(table, self.dataset.schema, Format.CSV).decode("utf-8-sig")
        self.output = pd.read_csv(io.StringIO(self.text), keep_default_na=False, na_values=[""])


@pytest.fixture(params=[independent, cart], ids=["independent", "cart"])
def run(request, tmp_path):
    return lambda name, **choices: Case(*AWKWARD[name](tmp_path), request.param, **choices)


@pytest.mark.parametrize("name", ["integer_target", "boolean_target"])
def test_both_classes_come_out_near_their_shares(run, name):
    case = run(name)
    assert case.output.ill.dtype == case.real.ill.dtype
    assert case.output.ill.mean() == pytest.approx(case.real.ill.mean(), abs=0.05)


def test_a_scale_gives_only_its_own_values(run):
    assert set(run("scale").output.pain) == {0, 1, 2, 3}


def test_wide_and_mostly_zero_values_keep_their_shape(run):
    case = run("laboratory")
    assert (case.output.crp == 0).mean() == pytest.approx((case.real.crp == 0).mean(), abs=0.06)
    assert np.log10(case.output.virus).std() == pytest.approx(np.log10(case.real.virus).std(), 0.1)


def test_precision_is_kept(run):
    texts = pd.read_csv(io.StringIO(run("decimals").text), dtype=str)
    places = {name: texts[name].str.partition(".")[2].str.len().max() for name in texts}
    assert places == {"age": 0, "pressure": 1, "ill": 0, "ratio": 15}


def test_the_rate_of_gaps_is_kept(run):
    case = run("dependent_gaps")
    assert np.allclose(case.output.isna().mean(), case.real.isna().mean(), atol=0.05)


def test_cart_keeps_what_gaps_depend_on(tmp_path):
    case = Case(*AWKWARD["dependent_gaps"](tmp_path), cart)

    def rates(table):
        by_outcome = table.lactate.isna().groupby(table.ill).mean()
        return [*by_outcome, *table.ward.isna().groupby(table.age < 50).mean()]

    assert rates(case.output) == pytest.approx(rates(case.real), abs=0.1)


def test_constant_and_empty_columns_are_set_aside_and_put_back(run):
    case = run("constant_and_empty")
    assert list(case.dataset.train) == ["age", "pressure", "ill"]
    assert "site" in told(case.dataset)
    assert "spare" in told(case.dataset)
    assert set(case.output.site) == {"north"}
    assert case.output.spare.isna().all()


def test_names_come_back_as_typed_and_never_decide_a_measurement(run):
    case = run("odd_names")
    header = pd.read_csv(io.StringIO(case.text), header=None, dtype=str).iloc[0]
    assert list(header) == [*ODD_NAMES, "age", "pressure", "ill"]
    assert np.allclose(case.output.iloc[:, :7].std(), 9, atol=2)


def test_identifiers_and_notes_go_nowhere(run):
    case = run("identifiers")
    assert list(case.output) == list(case.dataset.test) == ["age", "pressure", "ill"]
    kept = case.dataset.schema.model_dump_json() + case.text
    for name in ("record", "who", "contact", "story"):
        assert name in told(case.dataset)
        assert not any(str(value) in kept for value in case.real[name])


def test_a_unique_measurement_is_modelled(run):
    case = run("unique_measurement")
    assert case.real.x.is_unique
    assert case.output.x.std() == pytest.approx(case.real.x.std(), 0.15)
    assert case.output.y.std() == pytest.approx(1, 0.2)


def test_two_thousand_levels_are_pooled_to_a_few(run):
    case = run("many_levels")
    assert case.real.code.nunique() == 2000
    assert 5 < case.output.code.nunique() < 60
    assert case.dataset.train.code.value_counts().min() >= 5
    assert "pooled" in told(case.dataset)


def test_a_level_of_the_test_rows_alone_joins_one_that_the_training_rows_have(run):
    dataset = run("lonely_levels").dataset
    assert set(dataset.test.ward) == set(dataset.train.ward) == {"heart", "lung", "Other"}


def test_dates_stay_dates_within_their_range(run):
    output = run("dates").output
    admitted = pd.to_datetime(output.admitted, format="%Y-%m-%d")
    sampled = pd.to_datetime(output.sampled, format="%Y-%m-%d %H:%M:%S")
    assert admitted.dropna().between("2020-01-01", "2021-12-01").all()
    assert sampled.dt.hour.nunique() == 24


def test_an_impossible_date_is_named_to_the_owner_alone(tmp_path, capsys):
    path, _ = AWKWARD["dates"](tmp_path)
    main(["inspect", str(path)])
    assert "1066-10-14 on line 9" in capsys.readouterr().out
    notes = told(load_dataset(str(path), Choices(), 0))
    assert "impossible" in notes
    assert "1066" not in notes


def test_none_is_a_level_and_na_is_one_by_choice(run):
    case = run("none_and_na")
    assert set(case.output.complication) == {"None", "bleeding", "infection"}
    assert case.dataset.train.region.isna().any()
    assert set(case.output.region) == {"NA", "EU", "AS"}
    chosen = run("none_and_na", columns={"region": {"na_is_level": True}}).output
    assert set(chosen.region) == {"NA", "EU", "AS"}


def test_a_short_table_runs(run):
    assert set(run("few_rows").output.ill) == {"yes", "no"}


@pytest.mark.parametrize(
    ("name", "why"),
    [("only_identifiers", "record numbers"), ("one_class", "one class"), ("five_rows", "5 rows")],
)
def test_a_table_that_cannot_run_is_refused_with_the_reason(tmp_path, capsys, name, why):
    path, target = REFUSED[name](tmp_path)
    with pytest.raises(Refusal, match=why):
        load_dataset(str(path), Choices(target=target), 0)
    main(["inspect", str(path), *(["--target", target] if target else [])])
    assert "cannot be run" in capsys.readouterr().out
