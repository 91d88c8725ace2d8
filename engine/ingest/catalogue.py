"""The paper's three real tables: where each comes from, and how it is set up."""

import os
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.data.columns import Kind, find_name
from engine.errors import Refusal
from engine.ingest.choices import Choices, ColumnChoice
from engine.ingest.kaggle import KaggleFile, WrongFile
from engine.ingest.readers.all_columns import column_names
from engine.ingest.readers.files import read_table
from engine.ingest.readers.raw_table import RawColumn, RawTable

ON_KAGGLE = KaggleFile(
    "kukuroo3/body-performance-data",
    15,
    "bodyPerformance.csv",
    "b200de0bdcb1c8f6ca28050286adccb352b7ce2dca9e7d5fea98b9990e50eb8f",
)
NUCLEUS_FEATURES = (
    "radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity",
    "concave points", "symmetry", "fractal dimension",
)  # fmt: skip


@dataclass(frozen=True)
class Entry:
    name: str
    """As given to a command."""
    title: str
    description: str
    columns: tuple[str, ...]
    choices: Choices
    file: str = ""
    """What a copy is called in the folder that SYNTHSCOPE_DATA names."""


BREAST_CANCER = Entry(
    "breast-cancer",
    "Breast Cancer",
    "Thirty measures of cell nuclei in 569 breast biopsies, to tell malignant from benign.",
    (
        *(form.format(m) for form in ("mean {}", "{} error", "worst {}") for m in NUCLEUS_FEATURES),
        "malignant",
    ),
    Choices(target="malignant", positive="1"),
)
BODY_PERFORMANCE = Entry(
    "body-performance",
    "Body Performance",
    "Fitness tests of 13,393 Korean adults, graded from A to D; downloaded on first use.",
    (
        "age", "gender", "height_cm", "weight_kg", "body fat_%", "diastolic", "systolic",
        "gripForce", "sit and bend forward_cm", "sit-ups counts", "broad jump_cm", "class",
    ),
    Choices(target="class", columns={"class": ColumnChoice(kind=Kind.ORDINAL)}),
    ON_KAGGLE.name,
)  # fmt: skip
PIMA = Entry(
    "pima",
    "Pima diabetes",
    "Eight risk factors for diabetes in 768 women; from your own copy only.",
    (
        "Pregnancies", "Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI",
        "DiabetesPedigreeFunction", "Age", "Outcome",
    ),
    Choices(target="Outcome", positive="1"),
    "diabetes.csv",
)  # fmt: skip
CATALOGUE = {entry.name: entry for entry in (BREAST_CANCER, BODY_PERFORMANCE, PIMA)}


def read_entry(entry: Entry) -> RawTable:
    if entry is BREAST_CANCER:
        table = _breast_cancer()
    elif copy := own_copy(entry):
        table = read_table(copy, Choices())
        if recognise(table) is not entry:
            raise Refusal(f"{copy} must have the columns {', '.join(entry.columns)}.")
    elif entry is BODY_PERFORMANCE:
        table = _download()
    else:
        raise Refusal(f"{entry.title} was withdrawn from public collections. {_supply(entry)}")
    return replace(table, name=entry.title)


def own_copy(entry: Entry) -> Path | None:
    """Find the entry's file in the folder that SYNTHSCOPE_DATA names."""
    folder = os.environ.get("SYNTHSCOPE_DATA")
    return path if folder and (path := Path(folder, entry.file)).is_file() else None


def recognise(table: RawTable) -> Entry | None:
    names = column_names(table)
    for entry in CATALOGUE.values():
        if len(names) == len(entry.columns) and all(find_name(c, names) for c in entry.columns):
            return entry
    return None


def with_set_up(table: RawTable, choices: Choices) -> Choices:
    """Lay the user's choices over those of the entry that has this table's columns."""
    entry = recognise(table)
    if entry is None:
        return choices
    update: dict[str, object] = {"columns": entry.choices.columns | choices.columns}
    if choices.target is None:
        update |= {
            "target": entry.choices.target,
            "positive": choices.positive or entry.choices.positive,
        }
    return choices.model_copy(update=update)


def _breast_cancer() -> RawTable:
    # Importing scikit-learn for its loader would take longer than all the rest of a start-up.
    spec = find_spec("sklearn")
    assert spec is not None and spec.origin is not None  # noqa: PT018
    file = Path(spec.origin).parent / "datasets" / "data" / "breast_cancer.csv"
    numbers = np.loadtxt(file, delimiter=",", skiprows=1)
    numbers[:, -1] = 1 - numbers[:, -1]
    columns = map(RawColumn, BREAST_CANCER.columns, map(pa.array, numbers.T))
    return RawTable(file.name, tuple(columns), np.arange(len(numbers)) + 1)


def _download() -> RawTable:
    entry = BODY_PERFORMANCE
    try:
        path = ON_KAGGLE.path()
    except WrongFile:
        raise Refusal(
            f"What Kaggle sent is not the {entry.title} table. {_supply(entry)}"
        ) from None
    except Exception as error:
        raise Refusal(
            f"{entry.title} could not be downloaded from Kaggle ({type(error).__name__}). "
            f"{_supply(entry)}"
        ) from None
    return read_table(path, Choices())


def _supply(entry: Entry) -> str:
    return (
        f"Give your own copy as a file, or save it as {entry.file} in a folder and set "
        "SYNTHSCOPE_DATA to that folder."
    )
