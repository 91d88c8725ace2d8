"""How much work runs at once. The runner reads this, and so it imports nothing heavy."""

import os

MOST_WORKERS = 8


def workers() -> int:
    """Say how many quick tasks run at once, and how many trainings beside them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_WORKERS)
