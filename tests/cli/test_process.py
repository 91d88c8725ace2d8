"""A command among pipes, code pages and closing terminals."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys

import pytest

import synthscope
from benchmarks.drivers.running import SYNTHSCOPE, command, environment, start
from engine.cli import main
from engine.jobs.launch import place_lock
from engine.store import progress, queue, runs
from engine.store.progress import Stage


def after_set_up(lines, *, is_json=False, **variables):
    script = f"from engine.cli.process import *\nset_up(is_json={is_json})\n{lines}"
    return subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, check=True
    )


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("cp1252", "-0.5 ± 1, Lódz"), ("ascii", "-0.5 +/- 1, Lodz"), ("utf-8", "−0.5 ± 1, Lódź")],
)
def test_any_encoding_keeps_the_minus_signs(encoding, expected):
    lines = "for stream in sys.stdout, sys.stderr: print('−0.5 ± 1, Lódź', end='', file=stream)"
    done = after_set_up(lines, PYTHONIOENCODING=encoding)
    assert done.stdout.decode(encoding) == done.stderr.decode(encoding) == expected


def test_nothing_but_json_reaches_standard_output():
    lines = (
        "import atexit; print('python'); os.write(1, b'native'); os.system('echo child')\n"
        "print('kept', file=sys.__stdout__); atexit.register(print, 'late'); print_json([1])"
    )
    done = after_set_up(lines, is_json=True)
    assert json.loads(done.stdout) == [1]
    assert all(word in done.stderr for word in (b"python", b"native", b"child", b"kept", b"late"))


def test_a_closed_terminal_cancels_its_run(store):
    ours, theirs = pty.openpty()

    def log_in():
        # Under nohup, the tests would pass on their own deafness to the signal.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.login_tty(theirs)

    # With its lock taken, no runner starts, and the run waits for as long as the test needs.
    with place_lock(store, queue.LOCAL):
        process = subprocess.Popen(
            [*SYNTHSCOPE, "compare", "weak:50", "--generators", "independent"],
            env=environment(store),
            preexec_fn=log_in,
        )
        os.close(theirs)
        shown = b""
        while b"tables and scores" not in shown:
            shown += os.read(ours, 1024)
        os.close(ours)
        assert process.wait(30) == 129
    assert progress.status(store, runs.rows_of_runs(store)[0]["id"]).stage is Stage.CANCELLED


def test_runs_are_listed_and_cancelled_from_anywhere(store, monkeypatch, capsys):
    monkeypatch.setenv("SYNTHSCOPE_HOME", str(store.home))
    assert synthscope.runs()["stage"].empty
    first, second, third = (start(store, f"weak:{rows}") for rows in (50, 51, 52))
    assert main(["cancel", first, "nothing"]) == 2
    assert main(["runs", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(r["id"], r["stage"]) for r in listed] == [
        (r, "running") for r in (third, second, first)
    ]
    assert main(["cancel", first]) == main(["runs"]) == 0
    assert any(first in s and "cancelled" in s for s in capsys.readouterr().out.splitlines()[1:])
    assert synthscope.cancel("all") == [third, second]
    assert set(synthscope.runs()["stage"]) == {"cancelled"}


def test_a_port_that_cannot_be_used_is_refused(store):
    assert "from 1 to 65535" in command(store, "--port", 99999, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command(store, "--no-browser", "--port", taken.getsockname()[1], status=2)
    assert "Choose another --port" in done.stderr
