"""The process-wide state that torch models need, set for a while and then put back."""

import gc
import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from unittest.mock import patch

import numpy as np
import torch

GPU_WORDS = re.compile(r"\b(cuda|cublas|cudnn|nvidia|mps|metal\b|hip\b|gpu)", re.IGNORECASE)


def device() -> str:
    """Choose a GPU where there is one."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_unusable_gpu() -> bool:
    """Tell whether torch sees a card that it cannot start, as under a driver that is too old."""
    return device() == "cpu" and torch.cuda.device_count() > 0


def is_gpu_fault(error: Exception) -> bool:
    """Tell by its words, since torch raises such faults as any of five built-in types."""
    return device() != "cpu" and bool(GPU_WORDS.search(str(error)))


@contextmanager
def without_gpu() -> Iterator[None]:
    """Free the GPU, and hide it from `device` and from libraries that choose one themselves."""
    gc.collect()
    with suppress(RuntimeError):
        torch.accelerator.empty_cache()
    with (
        patch.object(torch.cuda, "is_available", lambda: False),
        patch.object(torch.backends.mps, "is_available", lambda: False),
    ):
        yield


def uses_bf16() -> bool:
    """Tell whether the processor multiplies bf16 itself; emulating it is slower than float32."""
    return device() == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def hardware_facts() -> dict[str, str]:
    return {"device": device(), "matrix_products": "bf16" if uses_bf16() else "float32"}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that our libraries draw from."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    # Saving a GPU's generator starts that GPU, which may be the one that does not work.
    with torch.random.fork_rng([] if device() == "cpu" else None):
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def fast_arithmetic() -> Iterator[None]:
    """Round the inputs of large matrix products to bf16 where that is faster; flush denormals."""
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Until then it
    # returns each step's activations to the system, and faults them in again.
    np.empty(30 * 2**20, np.uint8)
    matmul = torch.backends.mkldnn.matmul
    precision, flushing = matmul.fp32_precision, sys.float_info.min / 2 == 0
    if uses_bf16():
        matmul.fp32_precision = "bf16"
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        matmul.fp32_precision = precision
        torch.set_flush_denormal(flushing)


def half_precision() -> torch.autocast:
    """Compute a large network in bf16 throughout, where that is faster."""
    is_faster = torch.cuda.is_bf16_supported(False) if device() == "cuda" else uses_bf16()
    return torch.autocast(device(), torch.bfloat16, enabled=is_faster)
