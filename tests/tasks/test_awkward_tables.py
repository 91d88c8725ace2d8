"""Every generator and score, on each kind of table that breaks this field's tools."""

import pytest

from benchmarks.drivers.running import start, work_here
from engine.data.numeric import to_design
from engine.figures.report import report
from engine.generators.registry import GENERATORS
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.store.files import read_dataset
from engine.store.loading import failures, load_run
from engine.verdict.decision import decide
from tests.awkward import AWKWARD, base

QUICK = (["matched", "copula", "tvae"], ["xgboost"])
REST = (["cart", "synthpop", "copulagan", "ctgan", "tabula", "diffusion", "independent"], ["gate"])


def test_thousands_of_common_levels_are_kept_but_do_not_widen_the_scores(tmp_path):
    table = base(20_000).assign(drug=[f"drug {number % 2000}" for number in range(20_000)])
    table.to_csv(tmp_path / "drugs.csv", index=False)
    dataset = load_dataset(str(tmp_path / "drugs.csv"), Choices(target="ill"), 0)
    assert len(dataset.schema.column("drug").levels) > 1900
    assert to_design(dataset.train, dataset.schema.used).shape == (16_000, 53)


@pytest.mark.parametrize("methods", [QUICK, pytest.param(REST, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", AWKWARD)
def test_it_is_generated_scored_judged_and_reported(store, tmp_path, name, methods):
    path, target = AWKWARD[name](tmp_path)
    generators = [name for name in methods[0] if not GENERATORS[name].remedy()]
    source = {"data": str(path), "columns": Choices(target=target)}
    settings = {"tabula": {"epochs": 1}}
    run = start(
        store, [source], generators, 1, epochs=[2], classifiers=methods[1], settings=settings
    )
    work_here(store)
    assert failures(store, run) == []
    (results,) = load_run(store, run)
    for record in results.records():
        assert None not in [
            record[score] for score in ("correlation_distance", "pmse", "f1_forest")
        ]
        assert record["epochs"] is None or record["updates"] >= 1
    assert len(decide(results).ranking) == len(generators)
    assert "Verdict" in report(
        results, read_dataset(store, results.dataset).described_as(results.schema)
    )
