"""Short ways from a table in memory to what the engine makes of it."""

import pandas as pd

from engine.ingest.choices import Choices
from engine.ingest.description import describe
from engine.ingest.readers.files import read_table
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset


def upload(content, name="table.csv"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return Upload(name, content.encode() if isinstance(content, str) else content)


def load(content, *, split=False, seed=0, **choices):
    return load_dataset(upload(content), Choices(**choices), seed, split=split)


def described(content, **choices):
    chosen = Choices(**choices)
    return describe(read_table(upload(content), chosen), chosen)


def told(dataset):
    return " ".join(dataset.schema.notes)
