"""A training that the GPU fails goes to the processor, and what it makes there says so."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from engine.errors import Refusal
from engine.scores.family import Scores
from engine.study.making import Making
from engine.tasks.events import Checkpointed, Delivered, Emit, Event, Scored, Task
from engine.torch_state import has_unusable_gpu, is_gpu_fault, without_gpu

Work = Callable[[Task, Emit], None]
Noted = TypeVar("Noted", Making, Scores)

FULL = "the GPU ran out of memory"
UNUSABLE = "torch could not use the GPU; its driver, or the card, may be too old"


def with_fallback(work: Work, task: Task, emit: Emit, method: str) -> None:
    """Do the work on the GPU if there is one, and whatever that leaves undone on the processor."""
    left, checkpoint = dict(task.items), task.checkpoint

    def tick_off(event: Event) -> None:
        nonlocal checkpoint
        emit(event)
        if isinstance(event, Delivered):
            del left[event.key]
        elif isinstance(event, Checkpointed):
            checkpoint = event

    if reason := UNUSABLE if has_unusable_gpu() else _gpu_fault(work, task, tick_off):
        note = f"{method} ran on the processor, because {reason}."
        with without_gpu():
            rest = replace(task, items=left, checkpoint=checkpoint)
            work(rest, lambda event: emit(_noted(event, note)))


def _gpu_fault(work: Work, task: Task, emit: Emit) -> str | None:
    """Do the work, or say why the GPU could not. The error is let go, as it holds the tensors."""
    try:
        work(task, emit)
    except Exception as error:
        if isinstance(error, Refusal) or not is_gpu_fault(error):
            raise
        return FULL if "out of memory" in str(error) or "ALLOC_FAILED" in str(error) else UNUSABLE
    return None


def _noted(event: Event, note: str) -> Event:
    def add(result: Noted) -> Noted:
        return result.model_copy(update={"notes": (*result.notes, note)})

    if isinstance(event, Delivered):
        return replace(event, making=add(event.making))
    return replace(event, scores=add(event.scores)) if isinstance(event, Scored) else event
