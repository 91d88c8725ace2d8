"""How well boosted trees tell a generator's rows from real ones, by an outside yardstick.

    python -m benchmarks.detection --yardstick detection.py --tables magic.train.csv.gz

The yardstick is a Python file with `scores(train, test, synthetic)`. Each table is a CSV file
whose target is last, and whose test rows are in the file named with `.test.` for `.train.`. A copy
would pass for real too, so the product's own privacy scores are printed beside the yardstick's.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.exporting import as_file
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.generators.declaration import Generator
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_with_unseen_rows
from engine.keys import derive_seed
from engine.protection.protect import protect
from engine.protection.request import ExportRequest
from engine.scores.family import Scoring
from engine.scores.privacy import PRIVACY
from engine.verdict.privacy_checks import Mark, check_privacy

Yardstick = Callable[[pd.DataFrame, pd.DataFrame, pd.DataFrame], dict[str, float]]


def main() -> None:
    options = _parser().parse_args()
    yardstick = runpy.run_path(str(options.yardstick))["scores"]
    figures = {
        (path.name.split(".")[0], kind, draw): scores
        for path in options.tables
        for draw in range(options.draws)
        for kind, scores in measure(
            path, GENERATORS[options.generator], yardstick, derive_seed(options.seed, draw)
        ).items()
    }
    print(pd.DataFrame(figures).T.groupby(level=[0, 1], sort=False).mean().round(3).to_string())


@threadpool_limits.wrap(1)
def measure(
    path: Path, generator: Generator, yardstick: Yardstick, seed: int
) -> dict[str, dict[str, float]]:
    """Score the generator's own draw, and the protected export from the same fit."""
    train, test = pd.read_csv(path), pd.read_csv(str(path).replace(".train.", ".test."))
    files = [Upload("table.csv", rows.to_csv(index=False).encode()) for rows in (train, test)]
    choices = Choices(target=train.columns[-1])
    dataset = load_with_unseen_rows(files[0], files[1], choices, seed, tell=lambda _: None)
    encoder, start = Encoder(dataset.schema, dataset.train), time.process_time()
    model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
    seconds = time.process_time() - start

    def draw(rows: int, seed: int) -> pd.DataFrame:
        return encoder.decode(model.sample(rows, seed))

    tables = {
        "drawn": draw(len(train), seed),
        "exported": protect(dataset, draw, ExportRequest(), seed).table,
    }
    return {
        kind: yardstick(train, test, as_file(table, dataset.schema))
        | _privacy(dataset, table, seed)
        | {"seconds to fit": seconds}
        for kind, table in tables.items()
    }


def _privacy(dataset: Dataset, table: pd.DataFrame, seed: int) -> dict[str, float]:
    scores = PRIVACY.compute(Scoring(dataset, table, seed))
    checks = check_privacy([scores], len(dataset.test))
    return {
        "Copying": scores.copying or 0,
        "Membership": scores.membership_auc or float("nan"),
        "checks not passed": sum(len(checks.marked(mark)) for mark in Mark if mark != Mark.PASS),
    }


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--yardstick", type=Path, required=True)
    parser.add_argument("--tables", type=Path, nargs="+", required=True, help="the training files")
    parser.add_argument("--generator", choices=GENERATORS, default="matched")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    return parser


if __name__ == "__main__":
    main()
