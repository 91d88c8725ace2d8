"""The paper's study and the sliders, as the teaching pages need them."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.api.memo import Memo
from engine.api.proposals import Proposal, propose
from engine.api.workspace import Run, Workspace
from engine.scores.prediction import Classifier
from engine.store import runs
from engine.store.loading import load_run
from engine.study.cells import Cell
from engine.study.results import Results
from engine.teaching.mechanism import experiment
from engine.teaching.paper.claims import check_beyond, check_claims, stand_ins, tally
from engine.teaching.paper.grid import (
    cells_not_run,
    paper_cells,
    paper_datasets,
    paper_study,
    study_of_cell,
)
from engine.teaching.paper.shipped import merged, shipped
from engine.teaching.swapped_arms import swapped_arms

__all__ = [
    "Paper",
    "cells_not_run",
    "check_beyond",
    "check_claims",
    "experiment",
    "paper_cells",
    "paper_datasets",
    "paper_runs",
    "paper_study",
    "propose_cell",
    "stand_ins",
    "swapped_arms",
    "tally",
]


@dataclass(eq=False)
class Paper(Memo):
    study: dict[str, Results]

    @classmethod
    def load(cls, own: Sequence[Run]) -> "Paper":
        """Join the shipped results and those of the user's own runs."""
        ran = (results for run in own for results in load_run(run.store, run.id))
        return cls(merged([*shipped().values(), *ran]))


def paper_runs(workspace: Workspace) -> list[Run]:
    ids = runs.of_study(workspace.store, paper_study().name)
    return [run for run in workspace.runs() if run.id in ids]


def propose_cell(dataset: str, cell: Cell, classifier: Classifier) -> Proposal:
    return propose(study_of_cell(dataset, cell, (classifier.name,)))
