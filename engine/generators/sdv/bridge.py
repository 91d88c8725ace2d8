"""The way into SDV and back, for its four generators. Import SDV only through this module."""

from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from engine.data.encoder import Encoded, Field
from engine.data.numeric import Floats
from engine.generators.protocol import Value
from engine.importing import as_if_absent, uncollected

with (
    # On import SDV makes a folder among the user's own, and reads there whether to keep a log.
    TemporaryDirectory() as folder,
    patch("platformdirs.user_data_dir", return_value=folder),
    # torch would take longer to load than the copula takes to run.
    as_if_absent("torch"),
    uncollected(),
):
    from sdv import single_table
    from sdv.metadata import Metadata
    from sdv.single_table import ctgan as adapters


def _load_network(name: str, **options: Any) -> Any:
    return resolve_name(name)(**options)


# Without torch, SDV has left these two empty.
adapters.CTGAN = adapters.CTGAN or partial(_load_network, "ctgan:CTGAN")
adapters.TVAE = adapters.TVAE or partial(_load_network, "ctgan:TVAE")

TABLE = "table"


@dataclass(frozen=True)
class Fitted:
    synthesizer: Any
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        # Left alone, SDV starts from one fixed seed and carries on from sample to sample.
        self.synthesizer._set_random_state(seed)
        return self.synthesizer.sample(rows)[TABLE].to_numpy(float)


def new_synthesizer(name: str, table: Encoded, **options: Any) -> Any:
    """Make one of SDV's synthesizers, told each column's type so that it guesses none."""
    columns = {field.name: _describe(field) for field in table.fields}
    metadata = Metadata.load_from_dict({"tables": {TABLE: {"columns": columns}}})
    synthesizer = getattr(single_table, name)(
        metadata, enforce_min_max_values=False, enforce_rounding=False, **options
    )
    # Our encoder has seen to gaps, range and precision, which is all that SDV does to a number.
    synthesizer._data_processor._update_transformers_by_sdtypes("numerical", None)
    # The metadata is made from the table, and SDV would check the one against the other by cell.
    synthesizer.validate = lambda _: None
    return synthesizer


def to_tables(table: Encoded) -> dict[str, pd.DataFrame]:
    columns = {
        field.name: values.astype(np.int64 if field.is_category else float)
        for field, values in zip(table.fields, table.values.T, strict=True)
    }
    return {TABLE: pd.DataFrame(columns)}


def _describe(field: Field) -> dict[str, object]:
    if not field.is_category:
        return {"sdtype": "numerical"}
    if field.ordered:
        return {"sdtype": "ordinal", "range_values": list(range(len(field.labels)))}
    return {"sdtype": "categorical"}
