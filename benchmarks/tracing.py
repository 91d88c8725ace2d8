"""How well default exports hide their patients from an outside yardstick for tracing.

    python -m benchmarks.tracing --yardstick tracing.py --table support.csv --target hospdead

The yardstick is a Python file with `tracing(synthetic, members, others, reference)`. Each draw
takes some patients of a large CSV file as the user's table. The rest are the outsider's.
"""

import argparse
import runpy
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.exporting import as_file, default_export
from engine.data.dataset import Dataset
from engine.data.numeric import to_design
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset, load_like
from engine.keys import derive_seed
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from engine.verdict.privacy_checks import Mark, check_privacy

UNSEEN = 2000


def main() -> None:
    options = _parser().parse_args()
    trace, whole = runpy.run_path(str(options.yardstick))["tracing"], pd.read_csv(options.table)
    choices = Choices(
        target=options.target, time=options.time, exposure=options.exposure, adjust=options.adjust
    )
    figures = {
        (name, patients, draw): measure(
            whole, choices, name, patients, derive_seed(options.seed, patients, draw), trace
        )
        for name in options.generators
        for patients in options.patients
        for draw in range(options.draws)
    }
    print(pd.DataFrame(figures).T.groupby(level=[0, 1], sort=False).mean().round(3).to_string())


@threadpool_limits.wrap(1)
def measure(
    whole: pd.DataFrame, choices: Choices, name: str, patients: int, seed: int, trace: Callable
) -> dict[str, float]:
    shuffled = whole.sample(frac=1, random_state=seed)
    own, others, reference = (
        shuffled.iloc[rows]
        for rows in np.split(np.arange(len(whole)), [patients, patients + UNSEEN])
    )
    dataset = load_dataset(_upload(own), choices, seed)
    schema, everyone = dataset.schema, dataset.whole()
    table = default_export(everyone, name, seed)[0]
    file = as_file(table, schema)
    numbers = [name for name in others.select_dtypes("number") if name in file]
    unseen = load_like(_upload(others), schema, tell=lambda _: None)
    # The product's own scores need unseen patients, so they are those of a rehearsal on the split.
    scores = PRIVACY.compute(Scoring(dataset, default_export(dataset, name, seed)[0], seed))
    differences = file[numbers].corr().fillna(0) - others[numbers].corr()
    return {
        "outside AUC": trace(file, own, others, reference)["auc"],
        "our Membership": scores.membership_auc or np.nan,
        "Copying": scores.copying or 0,
        "refused": float(bool(check_privacy([scores], len(dataset.test)).marked(Mark.FAIL))),
        "distance to unseen": float(np.nansum(differences**2)),
        "AUC lost": _auc(dataset, everyone.train, unseen) - _auc(dataset, table, unseen),
    }


def _auc(dataset: Dataset, table: pd.DataFrame, unseen: pd.DataFrame) -> float:
    (x, y), (new_x, new_y) = (
        (to_design(rows, dataset.schema.predictors), rows[dataset.schema.target].cat.codes)
        for rows in (table, unseen)
    )
    forest = RandomForestClassifier(random_state=0).fit(x, y)
    return float(roc_auc_score(new_y, forest.predict_proba(new_x)[:, 1]))


def _upload(rows: pd.DataFrame) -> Upload:
    return Upload("table.csv", rows.to_csv(index=False).encode())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--yardstick", type=Path, required=True)
    parser.add_argument("--table", type=Path, required=True)
    parser.add_argument("--target", required=True, help="a column of two classes")
    parser.add_argument("--time", help="the follow-up time")
    parser.add_argument("--exposure")
    parser.add_argument("--adjust", nargs="+", default=[])
    parser.add_argument("--generators", nargs="+", default=["matched", "cart"])
    parser.add_argument("--patients", nargs="+", type=int, default=[300, 500, 1000])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    return parser


if __name__ == "__main__":
    main()
