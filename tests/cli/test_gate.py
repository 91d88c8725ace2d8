"""What `generate` lets out, and what it says of the file."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.drivers.running import command
from tests.copiers import WIDE
from tests.ingest.test_patients import doubtful
from tests.tables import clinic


@pytest.fixture
def ward(tmp_path):
    table = clinic(1500).train.astype({"ward": object})
    table.loc[:1, "ward"] = "leprosy"
    days = np.random.default_rng(0).integers(20_000, size=len(table))
    table["Geburtsdatum"] = pd.Timestamp("1940-01-01") + pd.to_timedelta(days, "D")
    table.assign(country="Atlantis").to_csv(tmp_path / "ward.csv", index=False)
    return tmp_path / "ward.csv"


def test_a_file_that_gives_its_patients_away_is_not_written(shared_store, tmp_path):
    WIDE.fresh(600, 0).round(0).to_csv(tmp_path / "wide.csv", index=False)
    out, report = tmp_path / "out.csv", tmp_path / "report.html"
    asked = ("generate", tmp_path / "wide.csv", "--target", "y", "--out", out, "--report", report)
    done = command(shared_store, *asked, "--generator", "cart", "--rows", 10_000, status=2)
    assert "The table was not written" in done.stderr
    assert "What should pass: the generator matched" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "wide.csv"]
    assert "fails a privacy check" in report.read_text()
    command(shared_store, *asked)
    assert len(pd.read_csv(out)) == 600


def test_every_warning_reaches_the_terminal_the_note_and_the_report(shared_store, ward, tmp_path):
    out, report = tmp_path / "out.csv", tmp_path / "report.html"
    done = command(
        shared_store,
        *("generate", ward, "--target", "disease_state", "--out", out, "--report", report),
        *("--known", 'AGE,"BP, sitting (mmHg)"', "--sensitive", "pain"),
        *("--share", "0=0.5", "--share", "1=0.5"),
    )
    page = report.read_text().partition("<body>")[2]
    for said in (done.stdout, (tmp_path / "out.csv.note.txt").read_text(), page):
        text = " ".join(said.split())
        for fact in ("pooled in ward", "were chosen", "Geburtsdatum holds dates of birth"):
            assert fact in text
        assert "On age, BP, sitting (mmHg)," in text
        assert "leprosy" not in text
    assert page.index("Verdict on this file") < page.index("The exported file")
    for check in ("Copying", "Membership", "Sensitive columns", "Known columns"):
        assert f"{check}: " in done.stdout


def test_every_label_that_leaves_is_shown_first(shared_store, ward, tmp_path):
    done = command(shared_store, "generate", ward, "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    labels = written[["sex", "ward", "pain", "country"]].stack().unique()
    assert "Atlantis" in labels
    assert all(text in done.stderr for text in (*labels, *written.columns))


def test_known_and_sensitive_columns_are_scored_and_checked(shared_store, ward):
    asked = ("compare", ward, "--generators", "independent", "--replicates", 1, "--json")
    done = command(shared_store, *asked, "--known", "age,sex", "--sensitive", "pain")
    (record,) = json.loads(done.stdout)
    assert abs(record["inference_gain"]) < 0.1
    assert record["known_matches"] == pytest.approx(record["test_known_matches"], abs=0.03)
    assert "got shoe" in command(shared_store, *asked, "--known", "shoe", status=2).stderr


def test_a_label_of_one_doubtful_patient_stays_behind_and_the_note_says_so(shared_store, tmp_path):
    doubtful().to_csv(tmp_path / "visits.csv", index=False)
    command(shared_store, "generate", tmp_path / "visits.csv", "--out", tmp_path / "out.csv")
    note = (tmp_path / "out.csv.note.txt").read_text()
    assert "porphyria" not in note + (tmp_path / "out.csv").read_text()
    assert "In disease, levels that fewer than 5 patients may hold were replaced" in note
