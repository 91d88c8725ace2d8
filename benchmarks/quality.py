"""A generator's scores under an outside yardstick, beside R synthpop's.

    python -m benchmarks.quality --yardstick yardstick.py --reference synthpop_scores.csv

The yardstick is a Python file with `scores(train, test, synthetic)`, `f1(table, test)` and
`correlation_distance(one, other)` for all-numeric tables whose target is last. The reference has
a row for each table, with synthpop's means. Figures are means over 20 draws or splits of a table
under 1,000 rows, and 5 of a larger one.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measuring import numeric
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.errors import Refusal
from engine.generators.declaration import Generator
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.keys import derive_seed

SMALL_TABLE = 1000
SMALL_DRAWS, LARGE_DRAWS = 20, 5
TIMED_SAMPLES = 10


@dataclass(frozen=True)
class Yardstick:
    scores: Callable[[pd.DataFrame, pd.DataFrame, pd.DataFrame], dict[str, float]]
    f1: Callable[[pd.DataFrame, pd.DataFrame], float]
    distance: Callable[[pd.DataFrame, pd.DataFrame], float]


@dataclass(frozen=True)
class Figures:
    correlation_distance: float
    distance_to_test: float
    real_distance_to_test: float
    f1_shortfall: float
    detection_auc: float
    closer_to_train: float
    seconds: float
    """CPU time on one thread, to fit and draw ten tables."""


def main() -> None:
    options = _parser().parse_args()
    outside = runpy.run_path(str(options.yardstick))
    yardstick = Yardstick(outside["scores"], outside["f1"], outside["correlation_distance"])
    reference = pd.read_csv(options.reference, index_col="dataset")
    generator = GENERATORS[options.generator]
    print(f"Each figure: {generator.name}'s mean ± its standard error (synthpop's mean)")
    shortfalls = {}
    for name in options.tables or reference.index:
        try:
            draws = _measure_table(name, generator, yardstick, options.seed, options.draws)
        except Refusal as refusal:
            print(f"{name}: skipped. {refusal}")
            continue
        print(_line(name, draws, reference.loc[name]), flush=True)
        shortfalls[name] = draws["f1_shortfall"].mean()
    theirs = reference.loc[list(shortfalls), "f1_shortfall"].mean()
    print(f"Mean F1 shortfall {pd.Series(shortfalls).mean():.4f} ({theirs:.4f})")


def measure(dataset: Dataset, generator: Generator, yardstick: Yardstick, seed: int) -> Figures:
    encoder = Encoder(dataset.schema, dataset.train)
    with threadpool_limits(1):
        start = time.process_time()
        model = generator.fit(encoder.encoded, Training(seed, generator.resolve({})))
        samples = [
            model.sample(len(dataset.train), derive_seed(seed, replicate))
            for replicate in range(TIMED_SAMPLES)
        ]
        seconds = time.process_time() - start
    # The yardstick may read only a table's first rows, and files are seldom in random order.
    train, test, synthetic = (
        numeric(table, dataset.schema).sample(frac=1, random_state=seed, ignore_index=True)
        for table in (dataset.train, dataset.test, encoder.decode(samples[0]))
    )
    scores = yardstick.scores(train, test, synthetic)
    return Figures(
        scores["correlation_distance"],
        yardstick.distance(test, synthetic),
        yardstick.distance(test, train),
        yardstick.f1(train, test) - scores["f1"],
        scores["detection_auc"],
        scores["closer_to_train"],
        seconds,
    )


def _measure_table(
    name: str, generator: Generator, yardstick: Yardstick, seed: int, draws: int | None
) -> pd.DataFrame:
    if draws is None:
        small = len(load_dataset(name, Choices(), seed).train) < SMALL_TABLE
        draws = SMALL_DRAWS if small else LARGE_DRAWS
    seeds = [derive_seed(seed, name, draw) for draw in range(draws)]
    return pd.DataFrame(
        asdict(measure(load_dataset(name, Choices(), each), generator, yardstick, each))
        for each in seeds
    )


def _line(name: str, draws: pd.DataFrame, synthpop: pd.Series) -> str:
    means, errors = draws.mean(), draws.sem()

    def beside(score: str) -> str:
        return f"{means[score]:.4f} ±{errors[score]:.4f} ({synthpop[score]:.4f})"

    ours, theirs = means["correlation_distance"], synthpop["correlation_distance"]
    return (
        f"{name:18} distance {ours:.2e} ({theirs:.2e}, {theirs / ours:.1f}× ours)"
        f"  to test rows {means['distance_to_test'] / means['real_distance_to_test']:.2f}× real"
        f"  F1 shortfall {beside('f1_shortfall')}  AUC {beside('detection_auc')}"
        f"  closer {beside('closer_to_train')}  {means['seconds']:.2f} s"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--yardstick", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--generator", choices=GENERATORS, default="matched")
    parser.add_argument("--tables", nargs="+", help="some of the reference's tables")
    parser.add_argument("--draws", type=int, help="draws or splits of each table")
    parser.add_argument("--seed", type=int, default=0)
    return parser


if __name__ == "__main__":
    main()
