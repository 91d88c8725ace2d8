"""Listing and cancelling runs, whoever started them: a page, a command or a program."""

from datetime import datetime
from typing import TypedDict

import pandas as pd

from engine.api.warming import open_store
from engine.api.workspace import Run, Stage, Workspace
from engine.errors import Refusal

ALL = "all"


class RunRecord(TypedDict):
    id: str
    name: str
    started: str
    stage: str
    done: int
    total: int


def runs() -> pd.DataFrame:
    """List the runs, the newest first, with their tables and scores that are `done`."""
    return pd.DataFrame(run_records(), columns=list(RunRecord.__annotations__))


def run_records() -> list[RunRecord]:
    return [_record(run) for run in Workspace(open_store()).runs()]


def cancel(*ids: str) -> list[str]:
    """Stop these runs, or `"all"`, and give those that were running. Finished results are kept."""
    known = {run.id: run for run in Workspace(open_store()).runs()}
    if not ids:
        raise Refusal(f"Name the runs to cancel by their ids, or give {ALL!r}.")
    for id_ in ids:
        if not isinstance(id_, str) or id_ not in (ALL, *known):
            raise Refusal(f"There is no run {id_!r}. `synthscope runs` lists their ids.")
    chosen = (run for run in known.values() if ALL in ids or run.id in ids)
    running = [run for run in chosen if run.status().stage is Stage.RUNNING]
    for run in running:
        run.cancel()
    return [run.id for run in running]


def _record(run: Run) -> RunRecord:
    status = run.status()
    return RunRecord(
        id=run.id,
        name=run.name,
        started=datetime.fromtimestamp(run.opened).isoformat(" ", "seconds"),
        stage=str(status.stage),
        done=status.done,
        total=status.total,
    )
