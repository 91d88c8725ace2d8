"""The paper study's results that ship with the package: scores and summaries, and no rows."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.dataset import Schema
from engine.scores.correlation import AGREEMENT, CORRELATION, DISTANCE
from engine.scores.effects import EFFECTS
from engine.scores.privacy import INFERENCE, MEMBERSHIP
from engine.scores.registry import FAMILIES, FAMILY_OF
from engine.study.cells import Cell
from engine.study.making import Making
from engine.study.results import CellResult, Replicate, Results
from engine.teaching.paper.grid import paper_cells, paper_datasets, paper_study

FOLDER = Path(__file__).with_name("results")
LEFT_OUT = (MEMBERSHIP, INFERENCE, *EFFECTS.scores)
"""No figure or claim reads these, and a new attack or analysis would outdate every cell."""
SUMMARIES = {
    "gini": True,
    "permutation": True,
    "own_trees": True,
    "measures": {"__all__": {"value"}},
}
REAL_SUMMARIES = {"class_shares": True, "resampled": {DISTANCE.name, AGREEMENT.name}}
SPELLINGS = {"columns": {"__all__": {"spelling"}}}
"""They serve only to write rows."""
DIGITS = 6


@cache
def shipped() -> dict[str, Results]:
    """Load the shipped results by dataset name, in the grid's order."""
    documents = (json.loads(path.read_bytes()) for path in FOLDER.glob("*.json"))
    return merged(_results(document) for document in documents)


def merged(parts: Iterable[Results]) -> dict[str, Results]:
    """Join slices of the grid as one. Where two have the same scores, the earlier stands."""
    order = {cell.label: index for index, cell in enumerate(paper_cells())}
    whole: dict[str, Results] = {}
    for part in parts:
        first = whole.setdefault(
            part.schema.name,
            replace(part, study=paper_study(), real=CellResult(part.real.cell), others=[]),
        )
        if part.dataset != first.dataset or part.study.seed != first.study.seed:
            continue
        _absorb(first.real, part.real)
        for result in part.cells:
            if result.replicates and result.label in order:
                if all(result.label != known.label for known in first.others):
                    first.others.append(CellResult(result.cell))
                _absorb(next(k for k in first.others if k.label == result.label), result)
        first.others.sort(key=lambda result: order[result.label])
    return {name: whole[name] for name in paper_datasets() if name in whole}


def write(results: Results) -> Path:
    """Write one file a dataset and one line a cell, so that each slice is a small change."""
    head = {
        "dataset": results.dataset,
        "train_rows": results.train_rows,
        "test_rows": results.test_rows,
        "schema": results.schema.model_dump(mode="json", exclude=SPELLINGS, exclude_defaults=True),
    }
    cells = [_document(results.real, SUMMARIES | REAL_SUMMARIES)]
    cells += [_document(result, SUMMARIES) for result in results.cells]
    lines = ",\n".join(json.dumps(cell, separators=(",", ":")) for cell in cells)
    path = FOLDER / f"{paper_datasets()[results.schema.name].replace(':', '-')}.json"
    path.write_text(f'{json.dumps(head)[:-1]}, "cells": [\n{lines}\n]}}\n')
    return path


def _absorb(whole: CellResult, part: CellResult) -> None:
    known = {replicate.number: replicate for replicate in whole.replicates}
    for replicate in part.replicates:
        first = known.setdefault(replicate.number, replace(replicate, scores={}))
        first.scores = replicate.scores | first.scores
    whole.replicates = [known[number] for number in sorted(known)]


def _document(result: CellResult, summaries: dict[str, Any]) -> dict[str, Any]:
    kept: Any = {score.name: True for score in FAMILY_OF if score not in LEFT_OUT} | summaries
    replicates: list[dict[str, Any]] = [
        {
            "number": replicate.number,
            "facts": replicate.making.facts,
            "scores": {
                family.name: _rounded(scores.model_dump(include=kept))
                for family, scores in replicate.scores.items()
                if family is not EFFECTS
            },
        }
        for replicate in result.replicates
    ]
    # The mean matrix stands for them all.
    replicates[0]["scores"][CORRELATION.name]["matrix"] = _rounded(result.mean_matrix())
    cell = result.cell.model_dump(exclude_defaults=True)
    machine = result.replicates[0].making.machine
    return {"cell": cell, "machine": machine, "replicates": replicates}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(one) for name, one in value.items()}
    if isinstance(value, bool):
        return value
    if np.ndim(value):
        return [_rounded(one) for one in value]
    return None if value is None else float(f"{value:.{DIGITS}g}")


def _results(document: dict[str, Any]) -> Results:
    real, *cells = map(_cell_result, document["cells"])
    schema = Schema.model_validate(document["schema"])
    rows = document["train_rows"], document["test_rows"]
    return Results(paper_study(), document["dataset"], schema, *rows, real, cells)


def _cell_result(document: dict[str, Any]) -> CellResult:
    result = CellResult(Cell.model_validate(document["cell"]))
    for one in document["replicates"]:
        making = Making(facts=one["facts"], machine=document["machine"])
        scores = {FAMILIES[name]: FAMILIES[name].result(**s) for name, s in one["scores"].items()}
        result.replicates.append(Replicate("", one["number"], making, scores))
    return result
