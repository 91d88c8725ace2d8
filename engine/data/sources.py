"""From what a user names, a file or a built-in table, to a dataset."""

from dataclasses import replace

import numpy as np

from engine.data.choices import Choices
from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import from_matrix
from engine.data.simulation import Simulation, simulate
from engine.data.splitting import held_out


def load_dataset(data: str, choices: Choices, seed: int, *, split: bool = True) -> Dataset:
    if data != "breast-cancer":
        structure, rows = data.split(":")
        dataset = simulate(Simulation(structure=structure, rows=rows), seed)
        return dataset if split else replace(dataset, test=dataset.test.iloc[:0])
    from sklearn.datasets import load_breast_cancer

    found = load_breast_cancer()
    columns = [Column(name=str(name), kind=Kind.CONTINUOUS) for name in found.feature_names]
    columns.append(Column(name="malignant", kind=Kind.BINARY, levels=("0", "1")))
    table = from_matrix(np.column_stack([found.data, 1 - found.target]), columns)
    test = held_out(found.target, np.arange(len(table)), seed) & split
    schema = Schema(name="Breast Cancer", columns=columns, target="malignant", positive="1")
    return Dataset(schema, table[~test].reset_index(drop=True), table[test].reset_index(drop=True))
