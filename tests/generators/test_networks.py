import random
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from engine import torch_state
from engine.generators.sdv import networks
from tests.generators.helpers import encode, fit, numbers, simulated
from tests.tables import clinic

pytestmark = pytest.mark.parametrize("name", ["copulagan", "ctgan", "tvae"])


@pytest.fixture(scope="module")
def table():
    """Fewer rows than a batch."""
    return encode(clinic(120, gaps=True))


def test_each_rung_equals_a_run_that_stops_there(name, table):
    reached = {}

    def reach(epochs, model):
        reached[epochs] = model.sample(50, seed=7), dict(model.facts)
        torch.rand(1), np.random.rand()  # noqa: NPY002

    reach(6, fit(name, table, rungs=(2, 4, 6), reach=reach))
    assert list(reached) == [2, 4, 6]
    for epochs, (sample, facts) in reached.items():
        alone = fit(name, table, rungs=(epochs,))
        np.testing.assert_array_equal(sample, alone.sample(50, seed=7))
        assert facts == alone.facts
        assert facts["updates"] == epochs
    assert (reached[2][0] != reached[6][0]).any()


@pytest.mark.parametrize("categories", [True, False])
def test_the_shortcuts_leave_sdvs_training_as_it_is(name, categories, table, monkeypatch):
    monkeypatch.setattr(torch_state, "uses_bf16", lambda: False)
    table = table if categories else numbers(*table.values.T[[0, 4]])

    def weights():
        model = fit(name, table, rungs=(5,)).synthesizer._model
        network = model.decoder if name == "tvae" else model._generator
        # Batch normalisation cancels a bias, whose gradient is then rounding error alone.
        return {key: value for key, value in network.named_parameters() if "fc.bias" not in key}

    quick = weights()
    monkeypatch.setattr(networks, "shortcuts", lambda: nullcontext([]))
    for key, plain in weights().items():
        # One update moves a weight by about 2e-4.
        assert (quick[key] - plain).abs().mean() < 1e-6, key


def test_progress_counts_the_optimisers_updates(name):
    reports, steps = [], []
    table = encode(simulated("weak", 1100, features=2))
    with register_optimizer_step_post_hook(lambda optimiser, *_: steps.append(optimiser)):
        facts = fit(name, table, rungs=(2,), report=reports.append).facts
    assert [(report.epoch, report.epochs) for report in reports] == [(1, 2), (2, 2)]
    assert facts["updates"] == reports[-1].updates == steps.count(steps[-1])
    assert facts["device"] == torch_state.device()
    assert facts["matrix_products"] == ("bf16" if torch_state.uses_bf16() else "float32")
    expected = {"loss"} if name == "tvae" else {"generator loss", "discriminator loss"}
    assert reports[-1].losses.keys() == expected
    assert np.isfinite(list(reports[-1].losses.values())).all()


def test_the_process_is_left_as_it_was_even_after_a_failure(name, table):
    def state():
        return (
            torch.backends.mkldnn.matmul.fp32_precision,
            sys.float_info.min / 2,
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),  # noqa: NPY002
            random.getstate(),
            dict(vars(networks.ctgan.CTGAN)),
            networks.ctgan.optim,
            networks.tvae.tqdm,
        )

    before = state()
    fit(name, table, rungs=(1,)).sample(5, seed=1)
    with pytest.raises(ZeroDivisionError):
        fit(name, table, rungs=(1,), report=lambda _: 1 / 0)
    assert state() == before
