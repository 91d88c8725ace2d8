"""`import synthscope`, as a data scientist uses it."""

import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import synthscope
from benchmarks.drivers.running import command, everything_in
from engine.api.memo import forget_tables
from engine.api.workspace import Workspace
from tests.copiers import WIDE

ROWS = 400
QUICK = {"generators": "matched", "replicates": 1}


@pytest.fixture(autouse=True)
def store(shared_store, monkeypatch, tmp_path):
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(shared_store.home))
    monkeypatch.chdir(tmp_path)
    return shared_store


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"age": rng.integers(20, 90, ROWS), 7: rng.normal(size=ROWS)}
    columns |= {"ward": rng.choice(["a", "b"], ROWS), "died": rng.random(ROWS) < 0.4}
    return pd.DataFrame(columns, pd.Index([f"P{n:04}" for n in range(ROWS)], name="patient_id"))


@pytest.mark.filterwarnings("error::FutureWarning")
def test_an_export_has_the_frames_dtypes_and_its_own_labels(frame):
    rng = np.random.default_rng(1)

    def drawn(values, dtype=None):
        return pd.Series([values[n] for n in rng.integers(len(values), size=ROWS)], dtype=dtype)

    days = pd.date_range("2020-01-01", periods=700)
    labels = {
        "flag": drawn([True, False, None], "boolean"),
        "word": drawn(["x", "y", None], "string"),
        "digits": drawn(["1", "2", None], object),
        "mixed": drawn([1, "a", 2.5, None], object),
        "grade": drawn(["hi", "lo", "mid"], pd.CategoricalDtype(["lo", "mid", "hi"], True)),
        "code": drawn([1, 2, 3], "category"),
        "band": pd.cut(drawn(range(1, 90)), [0, 40, 65, 90]),
        "round": drawn([datetime.time(8), datetime.time(20)]),
    }
    others = {
        "small": drawn(range(100), "int8"),
        "count": drawn([*range(30), None], "Int32"),
        "single": drawn(rng.random(99), "float32"),
        "arrow": drawn(range(99), "int64[pyarrow]"),
        "seen": drawn(days + pd.Timedelta("150min")).dt.tz_localize("UTC").dt.tz_convert("CET"),
        "taken": drawn(days.tz_localize("CET"), pd.ArrowDtype(pa.timestamp("s", "CET"))),
        "month": drawn(days).dt.to_period("M"),
        "stay": drawn(pd.to_timedelta(range(30), "D")),
        "day": drawn(days.date),
        "dose": drawn([Decimal(n) / 10 for n in range(200)]),
    }
    frame = frame.reset_index(drop=True).assign(**labels, **others)
    before = frame.copy()
    table = synthscope.generate(frame, target="died").table
    pd.testing.assert_frame_equal(frame, before)
    assert table.dtypes.to_dict() == frame.dtypes.to_dict()
    for name in labels:
        assert set(table[name].dropna()) == set(frame[name].dropna())
    for name in others:
        assert type(table[name].dropna().iloc[0]) is type(frame[name].dropna().iloc[0])
        assert frame[name].min() <= table[name].dropna().sort_values().iloc[99] <= frame[name].max()


def test_no_rare_label_or_identifier_reaches_the_table_or_the_store(frame, store, capsys):
    frame["ward"] = pd.Categorical(["leprosy", *frame["ward"][1:]], ["unused", "leprosy", "b", "a"])
    frame["rare"] = np.arange(ROWS) < 2
    export = synthscope.generate(frame, target="died")
    frame.drop(columns="age", inplace=True)
    assert list(export.table)[:4] == ["age", 7, "ward", "died"]
    assert list(export.table["ward"].cat.categories) == ["b", "a"]
    assert export.table["rare"].eq(True).sum() == 0
    assert "patient_id" in capsys.readouterr().err
    for secret in (b"leprosy", b"P0001"):
        assert secret not in everything_in(store.home)


def test_a_program_that_imports_a_kernel_is_not_taken_for_a_notebook(capsys):
    import ipykernel.ipkernel  # noqa: F401

    synthscope.compare("weak:60", **QUICK)
    assert capsys.readouterr().out == ""


def test_a_table_that_fails_a_check_is_not_given():
    with pytest.raises(synthscope.Refusal, match="What should pass"):
        synthscope.generate(WIDE.fresh(600, 0).round(0), target="y", generator="cart", rows=10_000)


@pytest.mark.parametrize(
    ("function", "option", "value"),
    [
        (synthscope.compare, "tagret", "died"),
        (synthscope.compare, "target", ["died"]),
        (synthscope.compare, "generators", []),
        (synthscope.compare, "generators", 3),
        (synthscope.compare, "replicates", 0),
        (synthscope.compare, "epochs", 0),
        (synthscope.compare, "name", 3),
        (synthscope.compare, "report", 3),
        (synthscope.compare, "columns", ["age"]),
        (synthscope.generate, "generator", ["cart", "matched"]),
        (synthscope.generate, "shares", 3),
        (synthscope.generate, "rows", "many"),
        (synthscope.generate, "raw", "perhaps"),
        (synthscope.generate, "out", 3),
    ],
)
def test_a_bad_option_is_refused_by_its_name(frame, function, option, value):
    with pytest.raises(synthscope.Refusal, match=option.removesuffix("s")):
        function(frame, **{option: value})


def test_a_message_about_a_flag_says_what_to_do_in_python():
    frame = pd.DataFrame({"status": np.arange(90) % 3, "days": np.arange(90) * 7 % 40 + 0.5})
    with pytest.raises(synthscope.Refusal, match="as a keyword"):
        synthscope.compare(frame, target="status", time="days")


def test_a_run_takes_the_frames_labels_draws_every_figure_and_is_listed(frame, store):
    known = frame.columns[:2]
    run = synthscope.compare(frame, target="died", positive=True, known=known, name="Ward", **QUICK)
    assert Workspace(store).run(run.run).dataset_names() == ["Ward"]
    assert list(run.scores["generator"]) == ["matched"]
    arguments = {"pair": ("age", 7), "distribution": ("ward",)}
    with pytest.raises(synthscope.Refusal, match="need a follow-up time"):
        run.figures.survival()
    with pytest.raises(synthscope.Refusal):
        run.figures.courses("age")
    names = {name for name in dir(run.figures) if not name.startswith("_")}
    for name in names - {"survival", "courses"}:
        assert getattr(run.figures, name)(*arguments.get(name, ())).data


def test_nothing_is_written_over_the_real_table(frame, tmp_path, monkeypatch):
    frame.to_csv(real := tmp_path / "real.csv")
    before, export = real.read_bytes(), synthscope.generate(real.name, target="died", out="a.csv")
    with pytest.raises(synthscope.Refusal, match="a file of their own"):
        export.report("a.csv")
    monkeypatch.chdir(tmp_path.parent)
    for write in (export.save, export.report, export.comparison.report):
        with pytest.raises(synthscope.Refusal, match="one of the inputs"):
            write(real)
    assert real.read_bytes() == before


def test_the_command_writes_and_prints_what_the_function_gives(store, tmp_path):
    asked = ("generate", "strong:200", "--out", "one.csv", "--json")
    printed = json.loads(command(store, *asked, cwd=tmp_path).stdout)
    export = synthscope.generate("strong:200", out="two.csv")
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()
    assert printed["sha256"] == export.summary()["sha256"]
    assert (printed["file"], printed["rows"], printed["protected"]) == ("one.csv", 200, True)
    assert printed["scores"]["pmse"] == export.scores["pmse"].item()
    raw = json.loads(command(store, *asked, "--raw", cwd=tmp_path).stdout)
    assert raw.keys() == {"file", "protected", "rows", "note", "scores"}
    assert not raw["protected"]
    assert "unprotected" in (tmp_path / "one.csv.note.txt").read_text()


def test_a_damaged_stored_table_is_made_again_the_same(store, capsys):
    first = synthscope.generate("strong:200")
    for table in first.file.parts.tables:
        (store.tables / f"{table.replicates[0].key}.parquet").write_bytes(b"PAR1")
    forget_tables()
    assert synthscope.generate("strong:200").table.equals(first.table)
    assert "was damaged" in capsys.readouterr().err
