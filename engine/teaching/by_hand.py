"""A table that was changed by hand, scored on the spot like any supplied one."""

from collections.abc import Sequence

import pandas as pd

from engine.data.dataset import Dataset
from engine.scores.family import Family
from engine.study.cells import REAL, SUPPLIED, Cell, Item, Supplied
from engine.study.making import Making
from engine.study.results import CellResult, Replicate, Results
from engine.study.spec import Source, Study
from engine.tasks.scoring import score


class Bench:
    """Scores the real rows once, and any number of changed tables beside them."""

    def __init__(self, source: Source, families: Sequence[Family]) -> None:
        self.dataset: Dataset = source.load(0)
        self._study, self._families = Study(datasets=(source,), generators=()), families
        self._real = self._scored(Cell(generator=REAL), self.dataset.train)

    def beside(self, name: str, table: pd.DataFrame) -> Results:
        cell = Cell(generator=SUPPLIED, supplied=Supplied(name=name, digest="", saw_test=False))
        dataset, scored = self.dataset, [self._scored(cell, table)]
        sizes = len(dataset.train), len(dataset.test)
        return Results(self._study, dataset.key, dataset.schema, *sizes, self._real, scored)

    def _scored(self, cell: Cell, table: pd.DataFrame) -> CellResult:
        item = Item(cell=cell, replicate=1, seed=0, analysis=self.dataset.schema.analysis)
        scores = {
            family: score(self.dataset, table, item.model_copy(update={"family": family.name}))
            for family in self._families
        }
        return CellResult(cell, [Replicate("", 1, Making(), scores)])
