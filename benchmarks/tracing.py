"""How well default exports hide their patients from an outside yardstick for tracing.

    python -m benchmarks.tracing --yardstick tracing.py --table support.csv --target hospdead

The yardstick is a Python file with `tracing(synthetic, members, others, reference)`. Each draw
takes some patients of a large CSV file as the user's table. The rest are the outsider's.
"""

import argparse
import io
import runpy
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.data.numeric import to_design
from engine.data.writers import Format, table_bytes
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset, load_like
from engine.keys import derive_seed
from engine.protection.protect import protect
from engine.protection.request import ExportRequest
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from engine.verdict.privacy_checks import Mark, check_privacy

UNSEEN = 2000


def main() -> None:
    options = _parser().parse_args()
    trace, whole = runpy.run_path(str(options.yardstick))["tracing"], pd.read_csv(options.table)
    figures = {
        (name, patients, draw): measure(
            whole, options.target, name, patients, derive_seed(options.seed, patients, draw), trace
        )
        for name in options.generators
        for patients in options.patients
        for draw in range(options.draws)
    }
    print(pd.DataFrame(figures).T.groupby(level=[0, 1], sort=False).mean().round(3).to_string())


@threadpool_limits.wrap(1)
def measure(
    whole: pd.DataFrame, target: str, name: str, patients: int, seed: int, trace: Callable
) -> dict[str, float]:
    shuffled = whole.sample(frac=1, random_state=seed)
    own, others, reference = (
        shuffled.iloc[rows]
        for rows in np.split(np.arange(len(whole)), [patients, patients + UNSEEN])
    )
    dataset = load_dataset(_upload(own), Choices(target=target), seed)
    schema, generator = dataset.schema, GENERATORS[name]
    encoder = Encoder(schema, dataset.train, dataset.patients)
    model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
    table = protect(
        dataset, lambda *asked: encoder.decode(model.sample(*asked)), ExportRequest(), seed
    )
    file, members = (
        pd.read_csv(io.BytesIO(table_bytes(rows, schema, Format.CSV)))
        for rows in (table.table, dataset.train)
    )
    numbers = [name for name in others.select_dtypes("number") if name in file]
    # As they are in the user's file, without pooling.
    exact = [column.name for column in schema.used if not column.is_category]
    members = own.merge(members[exact].astype(own[exact].dtypes).drop_duplicates())
    unseen = load_like(_upload(others), schema, tell=lambda _: None)
    scores = PRIVACY.compute(Scoring(dataset, table.table, seed))
    differences = file[numbers].corr().fillna(0) - others[numbers].corr()
    return {
        "outside AUC": trace(file, members, others, reference)["auc"],
        "our Membership": scores.membership_auc or np.nan,
        "Copying": scores.copying or 0,
        "refused": float(bool(check_privacy([scores], len(dataset.test)).marked(Mark.FAIL))),
        "distance to unseen": float(np.nansum(differences**2)),
        "AUC lost": _auc(dataset, dataset.train, unseen) - _auc(dataset, table.table, unseen),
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
    parser.add_argument("--generators", nargs="+", default=["matched", "cart"])
    parser.add_argument("--patients", nargs="+", type=int, default=[300, 500, 1000])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    return parser


if __name__ == "__main__":
    main()
