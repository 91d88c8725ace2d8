"""Every run that holds a table's rows is found, whatever it is called, and no other."""

from dataclasses import replace

import pandas as pd

from benchmarks.drivers.running import start
from engine.ingest.choices import Choices
from engine.store import runs
from engine.store.holders import other_holders
from engine.study.plan import plan_variants
from engine.study.spec import parse_study
from tests.tables import clinic


def run_on(store, path, table, target="disease_state", derive=None, **fields):
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False)
    source = {"data": str(path), "columns": Choices(target=target)}
    study = parse_study({"datasets": [source], "generators": ["cart"], **fields})
    dataset = study.datasets[0].load(study.seed)
    datasets = [derive(dataset) if derive else dataset]
    return runs.add(store, study, plan_variants(study, datasets))


def test_derived_runs_are_found_and_other_patients_are_not(store, tmp_path):
    table, others, path = clinic(gaps=True).train, clinic(seed=1).train, tmp_path / "ward.csv"

    def tested_elsewhere(dataset):
        whole = pd.concat([dataset.train, dataset.test], ignore_index=True)
        return replace(dataset, train=whole, test=clinic(50, seed=2).test)

    run = run_on(store, path, table)
    derived = {
        run_on(store, path, table, name="Export to x.csv"),
        run_on(store, path, table, seed=1),
        run_on(store, path, table, target="ward"),
        run_on(store, path, table, derive=tested_elsewhere),
        run_on(store, path, table, sweep={"vary": "rows", "values": [20, 40]}),
        run_on(store, path, table, sweep={"vary": "noise", "values": [0.5, 1]}),
        run_on(store, path, table, sweep={"vary": "features", "values": [2, 3]}),
        run_on(store, tmp_path / "renamed.csv", table.drop(columns="pain"), target=None),
        run_on(store, tmp_path / "later.csv", pd.concat([table[:150], clinic(seed=3).train])),
    }
    strangers = run_on(store, tmp_path / "next" / "ward.csv", others)
    start(store)
    assert other_holders(store, run) == derived
    assert all(run in other_holders(store, one) for one in derived)
    assert not other_holders(store, strangers) & {run}


def test_a_table_of_few_categories_goes_by_its_name(store, tmp_path):
    table, others = (clinic(seed=s).train[["sex", "ward", "disease_state"]] for s in (0, 1))
    run, again = (run_on(store, tmp_path / "poll.csv", table, seed=seed) for seed in (0, 1))
    run_on(store, tmp_path / "other.csv", others)
    assert other_holders(store, run) == {again}


def test_a_damaged_table_is_still_listed(store, tmp_path):
    run, again = (run_on(store, tmp_path / "a.csv", clinic().train, seed=seed) for seed in (0, 1))
    next(store.tables.glob("*.test.parquet")).write_bytes(b"damaged")
    assert other_holders(store, run) == {again}


def test_simulated_and_public_tables_need_no_offer(store):
    for data in ("strong:100", "breast-cancer"):
        run, _ = (start(store, data, name=name) for name in ("one", "two"))
        assert other_holders(store, run) == set()
