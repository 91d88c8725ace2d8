"""What can be chosen for a run, and a first look at the data."""

import pandas as pd

from engine.data.dataset import Dataset
from engine.data.numeric import Floats, variables
from engine.errors import Refusal
from engine.generators.declaration import Setting
from engine.generators.protocol import Value
from engine.generators.registry import GENERATORS, why_no_patients
from engine.ingest.catalogue import CATALOGUE, PIMA, Entry, own_copy
from engine.methods.correlation import correlation_matrix
from engine.scores.prediction import Classifier
from engine.study import demo
from engine.study.cells import Cell
from engine.study.plan import plan_study
from engine.teaching.paper.grid import study_of_cell
from engine.teaching.paper.shipped import shipped

__all__ = ["CATALOGUE", "GENERATORS", "Setting", "Value", "demo", "why_no_patients"]

PREVIEW_ROWS = 20_000


def offered_generators(*, is_demo: bool) -> list[str]:
    return [name for name in GENERATORS if not (is_demo and name in demo.UNAVAILABLE)]


def is_offered(table: str, *, is_demo: bool) -> bool:
    """Tell by a table's title. Pima comes from the user's own copy, which a demo never opens."""
    return not (is_demo and table == PIMA.title)


def needs_download(entry: Entry) -> bool:
    return bool(entry.file) and entry is not PIMA and not own_copy(entry)


def first_look(dataset: Dataset) -> tuple[Floats, list[str]]:
    """Give the correlations of the first training rows, and their labels."""
    columns = dataset.schema.correlated
    matrix = correlation_matrix(dataset.train.iloc[:PREVIEW_ROWS], columns)
    return matrix, [variable.label for variable in variables(columns)]


def suits_a_demo(dataset: str, cell: Cell, classifier: Classifier) -> bool:
    """Tell whether a demo would run this cell of the paper's study, without loading its table."""
    results = shipped()[dataset]
    # The caps go by a table's shape alone.
    blank = pd.DataFrame(0, range(results.train_rows), [one.name for one in results.schema.used])
    study = study_of_cell(dataset, cell, (classifier.name,))
    try:
        demo.check_caps([plan_study(study, Dataset(results.schema, blank, blank))])
    except Refusal:
        return False
    return True
