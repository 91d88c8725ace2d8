"""Analyses, visits, tracing, cohorts and each format from Python: small, and ten times that."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import synthscope
from benchmarks.drivers.running import finish, start
from benchmarks.exporting import as_file
from benchmarks.measuring import empty_store, header, row, seconds
from benchmarks.scaling import registry
from engine.data.trial import simulate_trial
from engine.data.visit_study import simulate_visits
from engine.data.writers import Format
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset

PATIENTS = (1_000, 10_000)
COX: dict[str, Any] = {
    "target": "died",
    "time": "days",
    "exposure": "arm",
    "adjust": ["age", "stage", "marker"],
}


def run() -> None:
    with empty_store() as store:
        os.environ["SYNTHSCOPE_HOME"] = str(store.home)
        finish(store, start(store, "trial:200", ["matched"]))
        times = [
            {name: seconds(step) for name, step in steps(rows, store.home.parent).items()}
            for rows in PATIENTS
        ]
    header("Seconds, with warm workers", *(f"{rows:,} rows" for rows in PATIENTS))
    for name in times[0]:
        row(name, *(f"{one[name]:.2f}" for one in times))


def steps(rows: int, folder: Path) -> dict[str, Callable[[], object]]:
    """Name each step. They are to be taken in order."""
    generate = partial(synthscope.generate, progress=False)
    trial, visits, wide = (
        as_file(dataset.numbered, dataset.schema)
        for dataset in (simulate_trial(rows, 0), simulate_visits(rows // 5, 0), registry(rows, 30))
    )
    made: list[synthscope.Export] = []

    def export() -> pd.DataFrame:
        made.append(generate(wide, target="y"))
        return made[0].table

    def write(path: Path) -> None:
        made[0].save(path)

    found: dict[str, Callable[[], object]] = {
        "`compare` a trial, with a Cox model": partial(
            synthscope.compare, trial, generators="matched", replicates=3, progress=False, **COX
        ),
        "`generate`, keeping that model": partial(generate, trial, **COX),
        "`generate` another cohort": partial(
            generate, trial, shares={"diabetes": {"yes": 0.4}}, means={"age": 66}, **COX
        ),
        "`generate` linked visits": partial(
            generate, visits, target="egfr", patient="patient", visit="month", exposure="arm"
        ),
        "`generate` 30 columns": export,
        "`evaluate` those, with tracing": lambda: synthscope.evaluate(
            wide[: rows // 2], made[0].table, test=wide[rows // 2 :], target="y", progress=False
        ),
        "Their report": lambda: made[0].report(),
    }
    for kind in Format:
        path = folder / f"{rows}.{kind}"
        found[f"Write {kind}"] = partial(write, path)
        found[f"Read {kind}"] = partial(load_dataset, str(path), Choices(target="y"), 0)
    return found
