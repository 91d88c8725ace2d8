import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from benchmarks.drivers.running import SYNTHSCOPE, command, environment, everything_in, untimed
from engine.generators.registry import GENERATORS
from engine.store import runs
from tests.tables import ROOT, clinic

REFERENCE = ROOT / "tests" / "reference"
PROMISED = {
    *("generator", "epochs", "replicate", "correlation_distance", "target_agreement", "pmse"),
    *("pmse_logistic", "f1_forest", "real_f1_forest", "fit_seconds", "sample_seconds"),
}
QUICK = ("--generators", "cart,independent", "--replicates", "2")


@pytest.fixture
def store(shared_store):
    return shared_store


def test_compare_prints_a_verdict_and_the_same_records_each_time(store, tmp_path):
    compare = ("compare", "strong:300", "--generators", "matched,independent", "--replicates", 2)
    text = command(store, *compare, cwd=tmp_path).stdout
    assert "matched" in text.splitlines()[0]
    assert "matched: recommended" in text
    assert "independent: not good enough" in text
    printed = command(store, *compare, "--json", cwd=tmp_path).stdout
    records = json.loads(printed)
    assert [(r["generator"], r["replicate"]) for r in records] == [
        (g, n) for g in ("matched", "independent") for n in (1, 2)
    ]
    assert all(record.keys() >= PROMISED and record["epochs"] is None for record in records)
    assert printed == command(store, *compare, "--json").stdout
    assert not list(tmp_path.iterdir())


def test_a_saved_study_repeats_its_run(store, tmp_path):
    records = json.loads(
        command(store, "compare", "weak:150", *QUICK, "--seed", 4, "--json").stdout
    )
    (tmp_path / "again.toml").write_text(
        runs.study_of(store, runs.rows_of_runs(store)[0]["id"]).to_toml()
    )
    runs.delete(store, runs.rows_of_runs(store)[0]["id"])
    again = json.loads(command(store, "study", tmp_path / "again.toml", "--json").stdout)
    assert untimed(again) == untimed(records)


@pytest.mark.parametrize(
    ("rows", "epochs"), [(100, "2,4"), pytest.param(500, "300,1000", marks=pytest.mark.slow)]
)
def test_every_network_and_classifier_runs_and_leaves_the_directory_clean(
    store, tmp_path, rows, epochs
):
    is_small = rows < 500
    arguments = ["--generators", "cart,copula,ctgan,copulagan,tvae,tabula", "--epochs", epochs]
    arguments += ["--classifiers", "forest,xgboost,gate", "--replicates", 1 if is_small else 2]
    arguments += ["--set", "tabula.epochs=2"] if is_small else []
    records = json.loads(
        command(store, "compare", f"alternating:{rows}", *arguments, "--json", cwd=tmp_path).stdout
    )
    assert len(records) == (9 if is_small else 18)
    assert all(0 <= r[f"f1_{name}"] <= 1 for r in records for name in ("forest", "xgboost", "gate"))
    assert all(r["updates"] == r["epochs"] for r in records if r["generator"] == "ctgan")
    assert records[-1]["size"] == "compact"
    assert not list(tmp_path.iterdir())


def test_a_failed_cell_exits_1_and_the_rest_is_printed(store, tmp_path):
    arguments = (
        "--generators",
        "cart,great",
        "--set",
        f"great.model={tmp_path}",
        "--replicates",
        1,
    )
    done = command(store, "compare", "strong:100", *arguments, "--json", status=1)
    assert [record["generator"] for record in json.loads(done.stdout)] == ["cart"]
    assert "great failed" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "nowhere.csv"], "no file nowhere.csv"),
        (["compare", "strong:3"], "20 to 1,000,000"),
        (["compare", "strong:500", "--generators", "gan"], "no generator 'gan'"),
        (["compare", "strong:500", "--set", "cart"], "GENERATOR.SETTING=VALUE"),
        (["compare", "breast-cancer", "--target", "nope"], "nope"),
        (["generate", "strong:500", "--out", "table.pdf"], ".csv, .xlsx, .parquet"),
        (["generate", "strong:500", "--out", "no/such/folder.csv"], "cannot be written"),
        (["generate", "strong:500", "--out", "t.csv", "--share", "1=half"], "--share takes"),
        (["study", "nowhere.toml"], "cannot be read"),
        (["--host", "127.0.0.1"], "--host needs --demo"),
    ],
)
def test_a_refusal_is_one_line_and_status_2(store, tmp_path, arguments, message):
    done = command(store, *arguments, status=2, cwd=tmp_path)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_the_real_file_is_never_overwritten(store, tmp_path):
    real = tmp_path / "real.csv"
    command(store, "data", "strong:100", "--out", real)
    before = real.read_bytes()
    command(store, "generate", real, "--out", real, status=2)
    assert real.read_bytes() == before
    assert pd.read_csv(real).shape == (100, 11)


def test_evaluate_gives_rs_scores_and_withholds_what_needs_test_rows(store, tmp_path):
    files = (REFERENCE / "real.csv", REFERENCE / "synthetic_cart.csv", "--target", "y", "--json")
    done = command(store, "evaluate", *files)
    (record,) = json.loads(done.stdout)
    expected = json.loads((REFERENCE / "r_metrics.json").read_text())["synthetic_cart"]
    assert record["correlation_distance"] == pytest.approx(
        expected["correlation_distance"], abs=1e-6
    )
    assert record["pmse_logistic"] == pytest.approx(
        expected["pmse_logistic_interactions"], abs=1e-6
    )
    assert record["f1_forest"] is record["copying"] is None
    assert "would flatter it" in done.stderr
    command(store, "data", "alternating:500", "--out", tmp_path / "test.csv")
    (tested,) = json.loads(
        command(store, "evaluate", *files, "--test", tmp_path / "test.csv").stdout
    )
    assert 0.7 < tested["f1_forest"] < tested["real_f1_forest"]


def test_generate_protects_scores_and_names_the_very_file(store, tmp_path):
    out, report = tmp_path / "out.parquet", tmp_path / "report.html"
    shares = ("--share", "1=0.75", "--share", "0=0.25", "--rows", 200)
    done = command(
        store,
        "generate",
        "weak:300",
        "--out",
        out,
        "--generator",
        "cart",
        *shares,
        "--report",
        report,
    )
    command(store, "data", "weak:300", "--out", tmp_path / "real.csv")
    made, real = pd.read_parquet(out), pd.read_csv(tmp_path / "real.csv")
    assert made["y"].value_counts().to_dict() == {1: 150, 0: 50}
    assert made["X1"].isin(real["X1"]).mean() < 0.1
    distance = ((real.corr() - made.corr()).to_numpy() ** 2).sum()
    assert f"{distance:.3f}" in next(
        line for line in done.stdout.splitlines() if line.startswith("this file")
    )
    sha256 = hashlib.sha256(out.read_bytes()).hexdigest()
    note = (tmp_path / "out.parquet.note.txt").read_text()
    assert all(sha256 in text for text in (done.stdout, note, report.read_text(encoding="utf-8")))
    assert "1 75.0%" in note


def test_without_a_target_all_but_prediction_still_works(store, tmp_path):
    real, report = tmp_path / "real.csv", tmp_path / "report.html"
    clinic(300, gaps=True).train.to_csv(real, index=False)
    arguments = ("--generators", "matched", "--replicates", 2)
    assert (
        "With no target" in command(store, "compare", real, *arguments, "--report", report).stdout
    )
    record = json.loads(command(store, "compare", real, *arguments, "--json").stdout)[0]
    assert record["f1_forest"] is record["target_agreement"] is None
    assert None not in (record["correlation_distance"], record["pmse"], record["copying"])
    command(store, "generate", real, "--out", tmp_path / "out.csv", "--report", report)
    assert list(pd.read_csv(tmp_path / "out.csv")) == list(pd.read_csv(real))


def test_generate_raw_fits_on_all_rows_and_says_that_it_is_unprotected(store, tmp_path):
    done = command(
        store,
        "generate",
        "breast-cancer",
        "--out",
        tmp_path / "raw.csv",
        "--raw",
        "--generator",
        "cart",
    )
    assert pd.read_csv(tmp_path / "raw.csv").shape == (569, 31)
    assert "privacy was not measured" in done.stderr


def test_names_and_record_numbers_reach_no_store_log_or_output(store, tmp_path):
    rng = np.random.default_rng(0)
    table = clinic(300, gaps=True).train
    planted = {
        "patient": [
            "".join(rng.choice(list("qxzjkv"), 7)).title() + " Planted" for _ in table.index
        ],
        "mrn": [str(number) for number in 731_000_000 + rng.permutation(900_000)[:300]],
        "notes": [f"seen by the zebra team on round {n}, and doing well" for n in table.index],
    }
    table.assign(**planted).to_csv(tmp_path / "ward.csv", index=False)
    out = tmp_path / "out"
    out.mkdir()
    reading = (tmp_path / "ward.csv", "--target", "disease_state")
    done = [
        command(store, "compare", *reading, *QUICK, "--report", out / "report.html"),
        command(store, "generate", *reading, "--generator", "cart", "--out", out / "a.csv"),
        command(
            store, "generate", *reading, "--generator", "cart", "--out", out / "b.csv", "--raw"
        ),
        command(store, "inspect", *reading),
    ]
    unpacked = "".join(
        pq.read_table(path).to_pandas().to_csv() for path in store.tables.glob("*.parquet")
    )
    texts = [unpacked, *(one.stdout + one.stderr for one in done)]
    haystack = everything_in(store.home) + everything_in(out) + "".join(texts).encode()
    assert b"BP, sitting" in haystack
    for secret in ("Planted", "zebra team", *planted["mrn"][:40]):
        assert secret.encode() not in haystack
    assert "mrn" in done[0].stderr


def test_help_loads_nothing_heavy_and_names_every_generator():
    probe = (
        "import sys, contextlib\nfrom engine.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['compare', '--help'])\n"
        "assert not {'pandas', 'torch', 'sdv', 'transformers', 'rpy2'} & set(sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    ).stdout
    assert all(name in printed for name in GENERATORS)


def test_a_closed_pipe_costs_no_report(store, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    report = tmp_path / "r.html"
    arguments = [*SYNTHSCOPE, "compare", "strong:300", *QUICK, "--report", report]
    done = subprocess.run(arguments, env=environment(store), stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 141
    assert "cart" in report.read_text(encoding="utf-8")
