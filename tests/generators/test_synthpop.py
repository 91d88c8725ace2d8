import importlib.util
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from engine import versions
from engine.data.encoder import Encoded, Field
from engine.errors import Refusal
from engine.generators.r_setup import HAS_PACKAGE, R, find_r, synthpop_remedy
from tests.generators.helpers import encode, fit, numbers
from tests.install.stand_ins import fake_r
from tests.tables import ROOT, clinic

needs_r = pytest.mark.skipif(
    not (shutil.which("Rscript") and importlib.util.find_spec("rpy2")) and "CI" not in os.environ,
    reason="needs R and the extra `r`",
)
needs_package = pytest.mark.skipif(synthpop_remedy() is not None, reason="needs R's synthpop")


@needs_r
def test_r_gets_numbers_and_factors_and_gives_the_same_values_back():
    from engine.generators.synthpop import from_r, to_r

    table = encode(clinic(50, gaps=True))
    frame = to_r(table)
    # The pain score has gaps, which have no rank, so it loses its order.
    classes = ["numeric", "ordered", "factor", "ordered", "numeric", "factor", "ordered"]
    assert [column.rclass[0] for column in frame] == classes
    assert list(frame[2].levels) == ["0", "1", "2"]
    np.testing.assert_array_equal(from_r(frame), table.values)


@needs_r
def test_extreme_numbers_and_two_digit_codes_cross_unchanged():
    from engine.generators.synthpop import from_r, to_r

    values = np.column_stack([np.arange(12)[::-1], [-(2.0**31), 1e-300, 1 / 3] * 4])
    fields = (Field("NA", ("NA", *"abcdefghijk")), Field("x", decimals=None))
    np.testing.assert_array_equal(from_r(to_r(Encoded(values, fields))), values)


@needs_r
def test_starting_r_leaves_the_library_path_to_later_processes():
    script = "import os, engine.generators.synthpop; print(os.environ['LD_LIBRARY_PATH'])"
    path = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert path.strip() == os.environ.get("LD_LIBRARY_PATH", "")


@needs_r
@pytest.mark.skipif(synthpop_remedy() is None, reason="R's synthpop is installed")
def test_without_the_package_the_message_says_how_to_get_it():
    message = r'^To use synthpop, run `install.packages\("synthpop"\)` in R, .* choose cart'
    with pytest.raises(Refusal, match=message):
        fit("synthpop", encode(clinic(50)))


def test_without_r_the_message_starts_with_getting_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    remedy = synthpop_remedy.__wrapped__()
    assert remedy.startswith("To use synthpop, install R from")
    assert "install.packages" in remedy
    assert "cart" in remedy


@needs_r
def test_the_check_for_a_package_holds_no_quote_that_windows_would_strip():
    assert not set(HAS_PACKAGE) & set("\"' ")
    assert find_r().has_package("stats")
    assert not find_r().has_package("nosuchpackage")


def test_an_rpy2_that_r_has_outgrown_is_to_be_installed_again(monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(fake_r(tmp_path / "R", "4.6.1")))
    (tmp_path / "rpy2-3.5.17.dist-info").mkdir()
    (tmp_path / "rpy2-3.5.17.dist-info" / "METADATA").write_text("Name: rpy2\nVersion: 3.5.17\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert synthpop_remedy.__wrapped__().startswith("To use synthpop, run `make setup` again")


@pytest.mark.parametrize("minor", range(8))
def test_the_rpy2_that_is_chosen_for_an_r_runs_with_it(minor):
    r = R(ROOT, (4, minor, 1))
    assert r.runs_with(versions.numbers(r.rpy2))


@needs_package
def test_nominal_columns_of_many_levels_neither_hang_nor_lose_their_ties():
    site = np.random.default_rng(0).permutation(np.arange(800) % 80)
    fields = [Field(f"c{size}", tuple(map(str, range(size)))) for size in (80, 40, 4)]
    table = Encoded(np.column_stack([site, site % 40, site % 4]).astype(float), tuple(fields))
    sample = fit("synthpop", table).sample(500, seed=1)
    assert (sample[:, :2] % 4 == sample[:, 2:]).all()


@needs_package
def test_one_column_is_refused():
    with pytest.raises(Refusal, match="at least two columns"):
        fit("synthpop", numbers(range(50)))


@needs_r
def test_r_gets_no_number_that_it_would_take_for_constant_or_falsely_collinear():
    from engine.generators.synthpop import stand_ins

    sent = stand_ins(awkward_numbers()).values
    assert sent.var(axis=0).min() > 1e-6
    assert np.abs(np.corrcoef(sent, rowvar=False) - np.eye(4)).max() < 0.3


@needs_package
def test_tiny_numbers_and_columns_that_one_patient_ties_are_synthesised():
    table = awkward_numbers()
    sample = fit("synthpop", table).sample(len(table.values), seed=1)
    assert (sample == table.values).mean(axis=0).max() < 0.1
    assert all(
        np.isin(made, real).all() for made, real in zip(sample.T, table.values.T, strict=True)
    )
    pairs = set(map(tuple, table.values[:, 2:]))
    assert np.mean([tuple(row) in pairs for row in sample[:, 2:]]) < 0.3


def awkward_numbers():
    """A plain column, a tiny one, and two that only one patient's extremes have in common."""
    values = np.random.default_rng(0).normal(5, 1, (200, 4)) * [1, 1e-9, 1, 1]
    values[0, 2:] = 999_999
    return Encoded(values, tuple(Field(f"c{index}", decimals=None) for index in range(4)))
