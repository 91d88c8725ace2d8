"""Doing a task. It takes values and emits events, and knows nothing of who runs it."""

import pkgutil
import time

from engine.errors import Refusal
from engine.generators.registry import GENERATORS
from engine.scores.registry import FAMILIES
from engine.tasks.events import Emit, Failed, Finished, Scored, Task
from engine.tasks.scoring import score
from engine.tasks.synthesis import synthesise


def perform(task: Task, emit: Emit) -> None:
    key, item = next(iter(task.items.items()))
    try:
        # Loaded before the clock starts, so that no timing includes an import.
        generator = item.cell.generator
        slow = FAMILIES[item.family].imports if item.family else [GENERATORS[generator].function]
        for name in slow:
            pkgutil.resolve_name(name)
        start = time.perf_counter()
        if task.table is None:
            synthesise(task, emit)
        else:
            emit(Scored(key, score(task.dataset, task.table, item)))
        emit(Finished(time.perf_counter() - start))
    except Refusal as refusal:
        emit(Failed(str(refusal)))
    except MemoryError:
        emit(Failed("It ran out of memory. Close other programs, or use fewer rows or columns."))
    except Exception as error:  # Whatever a wrapped library raises fails this task alone.
        emit(Failed(f"{type(error).__name__}: {error}"))
