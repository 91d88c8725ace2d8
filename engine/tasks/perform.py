"""Doing a task. It takes values and emits events, and knows nothing of who runs it."""

import pkgutil
import time

from engine.errors import Refusal
from engine.generators.registry import GENERATORS
from engine.scores.family import Family
from engine.scores.registry import FAMILIES
from engine.tasks.events import Emit, Failed, Finished, Scored, Task
from engine.tasks.scoring import score
from engine.tasks.synthesis import synthesise


def perform(task: Task, emit: Emit) -> None:
    item = next(iter(task.items.values()))
    try:
        # Loaded before the clock starts, so that no timing includes an import.
        method = FAMILIES[item.family] if item.family else GENERATORS[item.cell.generator]
        for name in method.imports if isinstance(method, Family) else [method.function]:
            pkgutil.resolve_name(name)
        start = time.perf_counter() - (task.checkpoint.log.seconds if task.checkpoint else 0)
        if method.trains:
            # It loads torch, which quick tasks never wait for.
            from engine.tasks.gpu_fallback import with_fallback

            with_fallback(_do, task, emit, method.name)
        else:
            _do(task, emit)
        emit(Finished(time.perf_counter() - start))
    except Refusal as refusal:
        emit(Failed(str(refusal)))
    except MemoryError:
        emit(Failed("It ran out of memory. Close other programs, or use fewer rows or columns."))
    except Exception as error:  # Whatever a wrapped library raises fails this task alone.
        emit(Failed(f"{type(error).__name__}: {error}"))


def _do(task: Task, emit: Emit) -> None:
    if task.table is None:
        synthesise(task, emit)
    else:
        ((key, item),) = task.items.items()
        emit(Scored(key, score(task.dataset, task.table, item)))
