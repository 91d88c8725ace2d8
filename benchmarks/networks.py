"""The three networks at 300 and 1,000 epochs on `alternating:500`, over several seeds."""

import time

import pandas as pd

from benchmarks.drivers.running import finish, start
from benchmarks.measuring import empty_store, header, numeric, row
from benchmarks.peers import scripts
from engine.scores.correlation import CORRELATION, DISTANCE
from engine.store import runs
from engine.store.loading import load_run
from engine.study.plan import plan_cells
from engine.study.spec import parse_study

RUNGS = (300, 1000)
SEEDS = (1, 2, 3)


def run() -> None:
    study = parse_study(
        {"datasets": ["alternating:500"], "generators": list(scripts.NETWORKS), "epochs": RUNGS}
    )
    dataset = study.datasets[0].load(0)
    times: dict[str, list[float]] = {"script": [], "ours": []}
    distances: dict[str, list[dict[tuple[str, int], float]]] = {"script": [], "ours": []}
    with empty_store() as store:
        # Neither side's imports are timed.
        finish(store, start(store, generators=study.generators, epochs=[1]))
        for seed in SEEDS:
            began = time.perf_counter()
            plan = plan_cells(dataset, study.cells(), [CORRELATION], 10, seed)
            ours = runs.add(store, study, [plan])
            finish(store, ours, 3600)
            times["ours"].append(time.perf_counter() - began)
            cells = load_run(store, ours)[0].cells
            distances["ours"].append(
                {(r.cell.generator, r.cell.epochs or 0): r.values(DISTANCE).mean() for r in cells}
            )
    for seed in SEEDS:
        began = time.perf_counter()
        distances["script"].append(
            scripts.networks(numeric(dataset.train, dataset.schema), RUNGS, seed)
        )
        times["script"].append(time.perf_counter() - began)
    script, synthscope = pd.DataFrame(times).mean()
    products = cells[0].facts["matrix_products"]
    print(
        f"Script {script:.1f} s, ours {synthscope:.1f} s: "
        f"{script / synthscope:.1f}×, with {products} products.\n"
    )
    header("Correlation distance, by seed", "Script", "Ours")
    for name, epochs in distances["ours"][0]:
        found = (sorted(one[name, epochs] for one in side) for side in distances.values())
        row(
            f"{name}, {epochs:,} epochs",
            *(", ".join(f"{value:.1f}" for value in side) for side in found),
        )
