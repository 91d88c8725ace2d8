"""Copy the paper study's results from the store into the package.

Run `synthscope study paper`, whole or in slices, then `python -m benchmarks.ship_paper`.
"""

from engine.store import runs
from engine.store.database import Store
from engine.store.loading import load_run
from engine.teaching.paper.grid import paper_study
from engine.teaching.paper.shipped import merged, shipped, write


def main() -> None:
    store = Store()
    computed = [r for run in runs.of_study(store, paper_study().name) for r in load_run(store, run)]
    for results in computed:
        results.others = [r for r in results.others if not (r.awaited or r.errors)]
    for results in merged([*computed, *shipped().values()]).values():
        if results.cells:
            print(f"{write(results).name}: {len(results.cells)} cells")


if __name__ == "__main__":
    main()
