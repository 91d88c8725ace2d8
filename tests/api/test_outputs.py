"""No output takes an input's place or another output's, and each stays the kind of file it was."""

import os
import stat
from pathlib import Path

import pytest

import synthscope
from engine.api.functions import write_built_in
from engine.api.outputs import check_output, write_output
from engine.errors import Refusal
from engine.ingest.catalogue import PIMA


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SYNTHSCOPE_DATA", ".")
    for name in ("a.csv", "b.csv", PIMA.file, "c.csv.note.txt"):
        Path(name).write_text("real")
    Path("soft.csv").symlink_to("a.csv")
    Path("hard.csv").hardlink_to("a.csv")


@pytest.mark.parametrize(
    "call",
    [
        lambda: synthscope.generate("~/a.csv", out="a.csv"),
        lambda: synthscope.generate("a.csv", out="~/soft.csv"),
        lambda: synthscope.generate("a.csv", out="hard.csv"),
        lambda: synthscope.generate("pima", out=PIMA.file),
        lambda: synthscope.generate("c.csv.note.txt", out="c.csv"),
        lambda: synthscope.generate("a.csv", columns="b.csv", out="b.csv"),
        lambda: synthscope.compare("Pima", report=PIMA.file),
        lambda: synthscope.evaluate("a.csv", "b.csv", report="b.csv"),
        lambda: synthscope.evaluate("a.csv", "a.csv", test="~/b.csv", report="b.csv"),
        lambda: write_built_in("pima", Path(PIMA.file), 0),
    ],
)
def test_no_input_is_written_over_by_any_of_its_names(call):
    with pytest.raises(Refusal, match="one of the inputs"):
        call()


def test_data_copies_no_file_by_any_of_its_names():
    with pytest.raises(Refusal, match="built-in tables only"):
        write_built_in("~/a.csv", Path("new.csv"), 0)


@pytest.mark.parametrize(
    ("out", "report"),
    [
        ("new.csv", "~/new.csv"),
        ("new.csv", "NEW.csv"),
        ("new.csv", "new.csv.note.txt"),
        ("a.csv", "soft.csv"),
        ("a.csv", "hard.csv"),
    ],
)
def test_two_outputs_never_share_a_file(out, report):
    with pytest.raises(Refusal, match="a file of their own"):
        synthscope.generate("strong:100", out=out, report=report)


@pytest.mark.parametrize("name", ["loop.csv", "x" * 300, "a.csv/b.csv", "~nobody-here/a.csv", "."])
def test_a_path_that_leads_nowhere_is_refused(name):
    Path("loop.csv").symlink_to("loop.csv")
    with pytest.raises(Refusal, match="cannot be written"):
        check_output(name, ())


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode(mode):
    (path := Path("b.csv")).chmod(mode)
    write_output(path, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)
    assert not list(Path().glob(".*"))


def test_links_are_written_through():
    Path("link.csv").symlink_to("b.csv")
    for link, target in (("link.csv", "b.csv"), ("hard.csv", "a.csv")):
        write_output(Path(link), b"new")
        assert Path(target).read_bytes() == b"new"
        assert Path(link).samefile(target)


def test_a_pipe_stays_a_pipe():
    os.mkfifo(pipe := Path("pipe.csv"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(check_output(pipe, ()), b"new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()
