"""Plain scripts on SDV and scikit-learn, with their defaults and every core."""

import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import torch
from sdv import single_table
from sdv.metadata import Metadata
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

from benchmarks.peers.synthpop import ten_tables

NETWORKS = {
    "copulagan": single_table.CopulaGANSynthesizer,
    "ctgan": single_table.CTGANSynthesizer,
    "tvae": single_table.TVAESynthesizer,
}


def warm() -> None:
    rows = np.random.default_rng(0).random((60, 2))
    cross_val_predict(HistGradientBoostingClassifier(), rows, rows[:, 0] > 0.5, n_jobs=-1)


def comparison(train: pd.DataFrame, test: pd.DataFrame, *, with_r: bool = True) -> dict[str, float]:
    """Seconds for each part of comparing synthpop with the copula, over ten replicates each."""
    seconds, tables = ten_tables(train) if with_r else (0.0, [])
    parts = {"synthpop": seconds, "copula": 0.0, "forests": 0.0, "importance": 0.0, "pmse": 0.0}
    clock = time.perf_counter()

    def charge(part: str) -> None:
        nonlocal clock
        parts[part] += time.perf_counter() - clock
        clock = time.perf_counter()

    tables += _sdv_tables(single_table.GaussianCopulaSynthesizer, train)
    charge("copula")
    features, outcome = test.drop(columns="y"), test["y"]
    for table in [train, *tables]:
        forest = RandomForestClassifier(n_jobs=-1).fit(table.drop(columns="y"), table["y"])
        f1_score(outcome, forest.predict(features))
        charge("forests")
        # Parallel at one level only: nested pools would slow the script, and flatter us.
        permutation_importance(forest.set_params(n_jobs=1), features, outcome, n_jobs=-1)
        charge("importance")
        _distance(train, table)
        pooled, label = pd.concat([test, table]), np.repeat([0, 1], [len(test), len(table)])
        model = HistGradientBoostingClassifier(early_stopping=True)
        chances = cross_val_predict(model, pooled, label, cv=3, method="predict_proba", n_jobs=-1)
        np.mean((chances - 0.5) ** 2)
        charge("pmse")
    return parts


def networks(
    train: pd.DataFrame, rungs: tuple[int, ...], seed: int
) -> dict[tuple[str, int], float]:
    """Fits each network for each epoch count in turn, and gives its mean correlation distance."""
    distances = {}
    for name, network in NETWORKS.items():
        for epochs in rungs:
            np.random.seed(seed)  # noqa: NPY002
            torch.manual_seed(seed)
            tables = _sdv_tables(network, train, epochs=epochs, batch_size=500)
            distances[name, epochs] = float(np.mean([_distance(train, table) for table in tables]))
    return distances


def _sdv_tables(kind: Any, train: pd.DataFrame, **options: int) -> list[pd.DataFrame]:
    columns = {name: {"sdtype": "categorical" if name == "y" else "numerical"} for name in train}
    with warnings.catch_warnings(action="ignore"):
        model = kind(
            Metadata.load_from_dict({"tables": {"table": {"columns": columns}}}), **options
        )
        model.fit({"table": train})
        return [model.sample(len(train))["table"] for _ in range(10)]


def _distance(real: pd.DataFrame, synthetic: pd.DataFrame) -> float:
    return float(((real.corr() - synthetic.corr().fillna(0)).to_numpy() ** 2).sum())


if __name__ == "__main__":
    comparison(*map(pd.read_parquet, sys.argv[1:3]), with_r=False)
