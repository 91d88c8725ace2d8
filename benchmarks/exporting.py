"""A protected export, made in this process."""

import io
from collections.abc import Mapping

import pandas as pd

from engine.data.dataset import Dataset, Schema
from engine.data.encoder import Encoder
from engine.data.writers import Format, table_bytes
from engine.generators.protocol import Training, Value
from engine.generators.registry import GENERATORS
from engine.protection.protect import protect
from engine.protection.request import ExportRequest
from engine.protection.whole_patients import protect_patients


def default_export(
    dataset: Dataset, name: str, seed: int, rows: int | None = None
) -> tuple[pd.DataFrame, Mapping[str, Value]]:
    """Fit a generator on the training rows, and give its protected table and its facts."""
    generator = GENERATORS[name]
    dataset = dataset if generator.reads_analysis else dataset.with_analysis(None)
    encoder = Encoder(dataset.schema, dataset.train, dataset.patients)
    model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
    protected = (protect_patients if dataset.schema.patient else protect)(
        dataset, lambda *asked: encoder.decode(model.sample(*asked)), ExportRequest(rows=rows), seed
    )
    return protected.table, model.facts


def as_file(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Read a table back as the recipient of its CSV file would."""
    return pd.read_csv(io.BytesIO(table_bytes(table, schema, Format.CSV)))
