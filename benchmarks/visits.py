"""Whole patients: speed beside SDV's PAR, time and memory up to a million visits, and quality.

    python -m benchmarks.visits quality --yardstick visits.py --studies visits.json
    python -m benchmarks.visits tracing --yardstick tracing.py
    python -m benchmarks.visits peer --table pbcseq.csv
    python -m benchmarks.visits scaling

Seconds are the process's own, on one thread.
"""

import argparse
import json
import resource
import runpy
import time
import warnings
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.exporting import as_file, default_export
from benchmarks.measuring import header, row
from engine.data.courses import PATIENT
from engine.data.dataset import Dataset
from engine.data.encoder import Encoder
from engine.data.visit_study import draw_visits, simulate_visits
from engine.generators.protocol import Training
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset

OURS = ("matched", "cart")
PATIENTS = (1650, 16_500, 165_000)
"""Of the simulation, who have about 6.1 visits each."""
OUTSIDERS = 2000


def run() -> None:
    peer(simulate_visits(300, 0))
    print()
    scaling()


def peer(dataset: Dataset) -> None:
    from sdv.metadata import Metadata
    from sdv.sequential import PARSynthesizer

    table = as_file(dataset.numbered, dataset.schema)
    patient, visit = str(dataset.schema.patient), str(dataset.schema.visit)
    fixed = table.groupby(patient).nunique().max() <= 1
    metadata = Metadata.detect_from_dataframes({"table": table}, infer_keys=None)
    metadata.update_column(patient, sdtype="id")
    metadata.update_column(visit, sdtype="numerical")
    metadata.set_sequence_key(patient)
    metadata.set_sequence_index(visit)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        start = time.process_time()
        model = PARSynthesizer(metadata, context_columns=list(fixed.index[fixed]))
        model.fit({"table": table})
        model.sample_sequences(table[patient].nunique())
        theirs = time.process_time() - start
    header("Table", "PAR", *OURS)
    # The faster of two, so that the import in the first does not count.
    ours = (min(fit_and_draw(dataset, name) for _ in range(2)) for name in OURS)
    row(dataset.schema.name, f"{theirs:.0f} s", *(f"{s:.1f} s, {theirs / s:.0f}×" for s in ours))


def scaling() -> None:
    header("Visits", *OURS, "Peak memory so far")
    for patients in PATIENTS:
        dataset = simulate_visits(patients, 0).without_test_rows()
        seconds = [f"{fit_and_draw(dataset, name):.1f} s" for name in OURS]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        row(f"{len(dataset.train):,}", *seconds, f"{peak:.1f} GB")


@threadpool_limits.wrap(1)
def fit_and_draw(dataset: Dataset, name: str) -> float:
    start, generator = time.process_time(), GENERATORS[name]
    encoder = Encoder(dataset.schema, dataset.train, dataset.patients)
    model = generator.fit(encoder.encoded, Training(1, generator.resolve({})))
    encoder.decode(model.sample(len(dataset.train), 1))
    return time.process_time() - start


def quality(yardstick: Path, studies: Path, draws: int) -> None:
    """Score default protected exports by a file with `scores(real, synthetic, about)`."""
    scores, found = runpy.run_path(str(yardstick))["scores"], {}
    for study, about in json.loads(studies.read_text()).items():
        path = studies.parent / about["file"]
        dataset = load_dataset(str(path), Choices(), 0, split=False)
        for name in OURS:
            tables = (default_export(dataset, name, seed + 1)[0] for seed in range(draws))
            files = (as_file(table, dataset.schema) for table in tables)
            found[study, name] = pd.DataFrame(
                [scores(pd.read_csv(path), f, about) for f in files]
            ).mean()
    print(pd.DataFrame(found).T.round(3).to_string())


def tracing(yardstick: Path, draws: int) -> None:
    """Trace simulated patients by their mean visit, with a file that has `tracing(...)`."""
    trace = runpy.run_path(str(yardstick))["tracing"]

    def means(table: pd.DataFrame) -> pd.DataFrame:
        codes = {name: table[name].cat.codes for name in table.select_dtypes("category")}
        return table.assign(**codes).groupby(PATIENT).mean()

    header("Patients", *OURS)
    for patients in (100, 300):
        found = dict.fromkeys(OURS, 0.0)
        for seed in range(draws):
            dataset = simulate_visits(patients, seed).without_test_rows()
            others = (draw_visits(OUTSIDERS, 2 * seed + part) for part in (0, 1))
            real = [dataset.numbered, *(rows.assign(**{PATIENT: who}) for rows, who in others)]
            for name in OURS:
                table = default_export(dataset, name, seed)[0]
                found[name] += trace(*map(means, [table, *real]))["auc"] / draws
        row(patients, *(f"{auc:.3f}" for auc in found.values()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("quality", "tracing", "peer", "scaling"))
    for name in ("--yardstick", "--studies", "--table"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--draws", type=int, default=10)
    asked = parser.parse_args()
    if asked.what == "quality":
        quality(asked.yardstick, asked.studies, asked.draws)
    elif asked.what == "tracing":
        tracing(asked.yardstick, asked.draws)
    elif asked.what == "peer":
        peer(load_dataset(str(asked.table or "visits:300"), Choices(), 0, split=False))
    else:
        scaling()


if __name__ == "__main__":
    main()
