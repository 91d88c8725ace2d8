"""A scoring: one table and one family of scores."""

import pandas as pd

from engine.data.dataset import Dataset
from engine.keys import derive_seed
from engine.scores.family import Scores, Scoring
from engine.scores.registry import FAMILIES
from engine.study.cells import REAL, Item


def score(dataset: Dataset, table: pd.DataFrame, item: Item) -> Scores:
    family, supplied = FAMILIES[str(item.family)], item.cell.supplied
    dataset, whole = item.cell.seen(dataset), None
    if family.reads_analysis:
        dataset = dataset.with_analysis(item.analysis)
        whole = dataset.joined() if item.is_split else dataset.without_test_rows()
    if supplied and supplied.saw_test and family.needs_unseen_rows:
        dataset = dataset.without_test_rows()
    table = dataset.train if item.cell.generator == REAL else table
    seed = derive_seed(item.seed, family.name, item.replicate)
    return family.compute(Scoring(dataset, table, seed, item.outsider, whole))
