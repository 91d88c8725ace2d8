"""How far default exports move the coefficients of published analyses, by an outside yardstick.

    python -m benchmarks.analyses --yardstick analyses.py --studies analyses.json

The yardstick is a Python file with `shifts(synthetic, real, analysis)`, in real standard errors.
The studies are a JSON object of analyses by name. Each has `file` (a CSV file beside it), `model`,
`target`, `exposure` and `adjust`, and may have `time` and `positive`.
"""

import argparse
import json
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.exporting import as_file, default_export
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset


def main() -> None:
    options = _parser().parse_args()
    shifts = runpy.run_path(str(options.yardstick))["shifts"]
    studies = json.loads(options.studies.read_text())
    seeds = range(options.seed, options.seed + options.seeds)
    figures = {
        (name, study, named): measure(
            options.studies.parent, studies[study], name, named == "analysis", seeds, shifts
        )
        for name in options.generators
        for study in options.only or studies
        for named in options.named
    }
    print(pd.DataFrame(figures).T.round(2).to_string())


@threadpool_limits.wrap(1)
def measure(
    folder: Path, study: dict[str, Any], name: str, is_named: bool, seeds: range, shifts: Callable
) -> dict[str, float]:
    path = folder / study["file"]
    fields = ["target", "time", "positive", *(["exposure", "adjust"] if is_named else [])]
    choices = Choices.model_validate({key: study[key] for key in fields if key in study})
    real, moved = pd.read_csv(path), []
    for seed in seeds:
        dataset = load_dataset(Upload(path.name, path.read_bytes()), choices, seed).whole()
        table, _ = default_export(dataset, name, seed)
        moved.append(shifts(as_file(table, dataset.schema), real, study))
    return {
        "mean shift": np.mean(moved),
        "mean of each file's worst": np.max(moved, axis=1).mean(),
        "worst of all": np.max(moved),
    }


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--yardstick", type=Path, required=True)
    parser.add_argument("--studies", type=Path, required=True)
    parser.add_argument("--only", nargs="+", help="the names of some of the studies")
    kinds = ["analysis", "outcome"]
    parser.add_argument("--named", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--generators", nargs="+", default=["matched"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    return parser


if __name__ == "__main__":
    main()
