"""From what a user names, a file or a built-in table, to a dataset."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from engine.data.analysis import Analysis
from engine.data.courses import PATIENT
from engine.data.dataset import Dataset, Schema
from engine.data.designs import DESIGNS, design_named
from engine.data.outsider import Outsider
from engine.data.simulation import Structure, simulate, simulation_named
from engine.data.spellings import Origin
from engine.errors import Refusal
from engine.ingest.alignment import conform
from engine.ingest.catalogue import CATALOGUE, Entry, own_copy, read_entry, with_set_up
from engine.ingest.choices import NO_PATIENT, Choices
from engine.ingest.description import Description, describe
from engine.ingest.named_analysis import find_analysis
from engine.ingest.preparation import prepare
from engine.ingest.readers.files import File, own_choices, read_table
from engine.ingest.readers.raw_table import RawTable
from engine.ingest.readers.typed import read_frame
from engine.ingest.unseen_rows import with_unseen_rows
from engine.ingest.visit_time import with_its_patients
from engine.paths import expanded

_log = logging.getLogger(__name__)


def load_dataset(data: str | File, choices: Choices, seed: int, *, split: bool = True) -> Dataset:
    """Load a file, a name in the catalogue, or a structure with a row count (`strong:500`).

    Without `split`, all rows are training rows.
    """
    if dataset := _simulated(data, seed):
        dataset = _with_choices(dataset, choices)
        return dataset if split else dataset.without_test_rows()
    description, choices = describe_source(data, choices, seed)
    return prepare(description, choices, seed, split=split).dataset


def load_with_unseen_rows(
    data: str | File, unseen: File, choices: Choices, seed: int, tell: Callable[[str], None]
) -> Dataset:
    """Load all of `data` as training rows, and the file `unseen` as test rows."""
    if _simulated(data, seed):
        return with_unseen_rows(load_dataset(data, choices, seed), unseen, choices, tell)
    real, choices = describe_source(data, choices, seed)
    dataset = prepare(real, choices, seed, split=False).dataset
    return with_unseen_rows(dataset, unseen, choices, tell, real)


def describe_source(data: str | File, choices: Choices, seed: int) -> tuple[Description, Choices]:
    """Read and describe a table, and add a built-in table's own choices to the user's."""
    table = read_source(data, choices, seed)
    choices = with_set_up(table, choices)
    return describe(table, choices), choices


def load_like(
    file: str | File,
    schema: Schema,
    choices: Choices | None = None,
    tell: Callable[[str], None] = _log.warning,
) -> pd.DataFrame:
    """Load another file, such as a synthetic table made elsewhere, as a table of `schema`.

    `choices.supplied` answers what the file leaves in doubt. `tell` hears of each value that was
    not taken as it stands, in sentences that may be stored.
    """
    path = Path(file) if isinstance(file, str) else file
    own = own_choices(path, (choices or Choices()).supplied)
    table = read_table(path, own)
    return with_its_patients(conform(table, schema, own, "supplied", tell), table, schema)


def read_source(data: str | File, choices: Choices, seed: int) -> RawTable:
    if not isinstance(data, str):
        return read_table(data, choices)
    if dataset := _simulated(data, seed):
        return read_frame(
            dataset.numbered.rename(columns={PATIENT: dataset.schema.patient}), dataset.schema.name
        )
    if path := named_file(data):
        return read_table(path, choices)
    if entry := _entry_named(data):
        return read_entry(entry)
    raise Refusal(
        f"There is no file {data}. The data must be a file, {', '.join(CATALOGUE)}, or one of "
        f"{', '.join([*Structure, *DESIGNS])} with a row count, such as strong:500."
    )


def named_file(data: str) -> Path | None:
    """Give the file that has this name. It goes before a built-in table's, as no folder does."""
    path = expanded(data)
    is_there = os.path.exists(path)  # noqa: PTH110 (Path's raises for a name that is too long)
    return path if is_there and not (data in CATALOGUE and path.is_dir()) else None


def file_of(data: str) -> Path | None:
    """Give the file that is read for this name: its own, or the user's copy of a built-in table."""
    entry = _entry_named(data)
    return named_file(data) or (own_copy(entry) if entry else None)


def _entry_named(data: str) -> Entry | None:
    return CATALOGUE.get(data.lower().replace("_", "-"))


def _simulated(data: str | File, seed: int) -> Dataset | None:
    if not isinstance(data, str):
        return None
    if simulation := simulation_named(data):
        return simulate(simulation, seed)
    return design.draw(seed) if (design := design_named(data)) else None


def _with_choices(simulated: Dataset, choices: Choices) -> Dataset:
    """A simulation takes an outsider and an analysis. All else about it is settled."""
    schema, free = simulated.schema, {*Outsider.model_fields, *Analysis.model_fields}
    own = {
        "target": schema.target,
        "time": schema.time,
        "visit": schema.visit,
        "patient": schema.patient or NO_PATIENT,
    }
    given = choices.model_dump(exclude_defaults=True, exclude=free | {"supplied", "unseen"})
    if any(value != own.get(name) for name, value in given.items()):
        raise Refusal(
            f"A simulated table has its own target, {schema.target}, and takes no choices about "
            "columns."
        )
    chosen = {
        "outsider": choices.outsider.among(list(simulated.train)),
        "analysis": find_analysis(schema, choices) or schema.analysis,
        "origin": Origin(),
    }
    return replace(simulated, schema=schema.model_copy(update=chosen))
