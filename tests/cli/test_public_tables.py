"""Public clinical tables go through `compare` with no help but their target's name."""

import json

import pytest

from benchmarks.drivers.running import command
from tests.tables import PUBLIC_TABLES, shared

SIZES = [("--epochs", 2, "--replicates", 1), pytest.param((), marks=pytest.mark.slow)]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_it_runs_through_compare(shared_store, name, size):
    file = shared(f"tables/{name}")
    target = json.loads(shared("tables/expected.json").read_text())[name]["target"]
    if file.suffix == ".data":  # It has no header, and its target is its last column.
        target = json.loads(command(shared_store, "inspect", file, "--json").stdout)["columns"][-1][
            "name"
        ]
    arguments = ("--target", target, "--generators", "cart,copula,tvae", *size, "--json")
    records = json.loads(command(shared_store, "compare", file, *arguments).stdout)
    assert {record["generator"] for record in records} == {"cart", "copula", "tvae"}
    for score in ("correlation_distance", "pmse", "f1_forest", "auc_forest", "copying"):
        assert None not in [record[score] for record in records]


def test_body_performance_runs_from_a_local_copy(shared_store, monkeypatch):
    monkeypatch.setenv("SYNTHSCOPE_DATA", str(shared("data/bodyPerformance.csv").parent))
    arguments = ("--generators", "cart", "--replicates", 1, "--json")
    (record,) = json.loads(command(shared_store, "compare", "body-performance", *arguments).stdout)
    assert 0.6 < record["f1_forest"] < record["real_f1_forest"]
