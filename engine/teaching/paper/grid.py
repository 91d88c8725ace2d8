"""The paper's grid of datasets and cells."""

from functools import cache
from pathlib import Path

from engine.generators.registry import GENERATORS
from engine.ingest.catalogue import CATALOGUE
from engine.scores.family import Family
from engine.study.cells import Cell
from engine.study.results import Results
from engine.study.spec import Study, read_study

LANGUAGE_MODEL_EPOCHS = (300, 1000)


@cache
def paper_study() -> Study:
    return read_study(Path(__file__).with_name("study.toml"))


def paper_datasets() -> dict[str, str]:
    """Map each table's name in results to its name in commands."""
    names = (str(source.data) for source in paper_study().datasets)
    return {CATALOGUE[name].title if name in CATALOGUE else name: name for name in names}


def paper_cells() -> list[Cell]:
    """List the study file's cells, and the paper's language model, which needs a GPU's hours."""
    resolve = GENERATORS["tabula"].resolve
    settings = (resolve({"size": "paper", "epochs": n}) for n in LANGUAGE_MODEL_EPOCHS)
    return paper_study().cells() + [Cell(generator="tabula", settings=one) for one in settings]


def cells_not_run(results: Results | None, classifier: Family) -> list[Cell]:
    """List the cells of one table that lack this classifier's scores."""
    done = {r.label for r in results.cells if r.of(classifier)} if results else set()
    return [cell for cell in paper_cells() if cell.label not in done]


def study_of_cell(dataset: str, cell: Cell, classifiers: tuple[str, ...]) -> Study:
    """Give the part of the paper's study that one cell is."""
    return Study.model_validate(
        paper_study().model_dump()
        | {
            "datasets": [paper_datasets()[dataset]],
            "generators": [cell.generator],
            "epochs": [cell.epochs or 300],
            "classifiers": classifiers,
            "settings": {cell.generator: cell.settings},
        }
    )
