"""A GPU that fails, stood in for by making torch claim one whose start raises its real errors."""

import pytest
import torch
from ctgan.synthesizers import tvae
from torch.optim.optimizer import register_optimizer_step_post_hook

from benchmarks.drivers.running import start, work_here
from engine.store.loading import failures, load_run
from engine.tasks.gpu_fallback import FULL, UNUSABLE

OUT_OF_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")
TOO_OLD = RuntimeError("CUDA error: no kernel image is available for execution on the device")
SMALL = {"data": "strong:60", "replicates": 1, "epochs": [1], "settings": {"tabula": {"epochs": 1}}}


def claim_gpu(monkeypatch, error, *, available=True):
    def fail():
        raise error

    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for module in (torch.cuda, torch.cuda.random):
        monkeypatch.setattr(module, "_lazy_init", fail)


def results_of(store, **fields):
    run = start(store, **SMALL | fields)
    work_here(store)
    assert failures(store, run) == []
    return load_run(store, run)[0]


@pytest.mark.parametrize(
    ("name", "error", "available", "reason"),
    [
        ("tvae", OUT_OF_MEMORY, True, FULL),
        ("tabula", TOO_OLD, True, UNUSABLE),
        ("tabula", RuntimeError("The NVIDIA driver on your system is too old"), False, UNUSABLE),
        ("diffusion", OUT_OF_MEMORY, True, FULL),
        pytest.param("ctgan", TOO_OLD, True, UNUSABLE, marks=pytest.mark.slow),
        pytest.param("copulagan", OUT_OF_MEMORY, True, FULL, marks=pytest.mark.slow),
    ],
)
def test_a_generator_gives_way_to_the_processor_with_a_note(
    store, monkeypatch, name, error, available, reason
):
    claim_gpu(monkeypatch, error, available=available)
    results = results_of(store, generators=[name, "independent"])
    assert results.cells[0].facts["device"] == "cpu"
    said = [note for note in results.notes() if "GPU" in note]
    assert said == [f"{name} ran on the processor, because {reason}."]
    assert torch.cuda.is_available() == available


def test_gate_gives_way_with_a_note(store, monkeypatch):
    claim_gpu(monkeypatch, OUT_OF_MEMORY)
    monkeypatch.setattr("engine.methods.gate.MOST_UPDATES", 20)
    results = results_of(store, generators=["independent"], classifiers=["gate"])
    assert results.records()[0]["f1_gate"] is not None
    assert f"gate ran on the processor, because {FULL}." in results.notes()


def fail_at_update(monkeypatch, error, update):
    """Let TVAE train as if on a GPU, up to this update."""
    claim_gpu(monkeypatch, error)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(tvae, "validate_and_set_device", lambda *_: torch.device("cpu"))
    updates = []

    def count(*_):
        updates.append(None)
        if len(updates) == update:
            raise error

    return register_optimizer_step_post_hook(count)


def test_tables_from_before_the_fault_are_kept_and_the_rest_are_made(store, monkeypatch):
    with fail_at_update(monkeypatch, OUT_OF_MEMORY, 2):
        results = results_of(store, generators=["tvae"], epochs=[1, 3])
    assert [cell.facts["device"] for cell in results.cells] == ["cuda", "cpu"]
    assert [cell.facts["updates"] for cell in results.cells] == [1, 3]


def test_the_processor_goes_on_from_the_gpus_last_checkpoint(store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_CHECKPOINT_SECONDS", "0")
    updates = []
    with (
        register_optimizer_step_post_hook(lambda *_: updates.append(None)),
        fail_at_update(monkeypatch, OUT_OF_MEMORY, 3),
    ):
        for name in ("get_rng_state", "set_rng_state"):
            monkeypatch.setattr(torch.cuda, name, lambda *_: torch.zeros(1))
        results_of(store, generators=["tvae"], epochs=[4])
    assert len(updates) == 5


def test_a_fault_that_is_not_the_gpus_is_reported_and_not_tried_again(store, monkeypatch):
    with fail_at_update(monkeypatch, RuntimeError("The shapes differ."), 1):
        run = start(store, generators=["tvae"], **SMALL)
        work_here(store)
    assert ("tvae", "RuntimeError: The shapes differ.") in failures(store, run)
