"""The manual's examples. tests/browser/test_installed.py runs them from the wheel."""

import subprocess
import sys

import nbformat
import pandas as pd
from nbclient import NotebookClient

from benchmarks.drivers.running import environment
from tests.api.examples import examples


def test_they_run_in_a_script_with_no_main_guard(shared_store, tmp_path):
    (tmp_path / "script.py").write_text("\n".join(examples()))
    printed = subprocess.check_output(
        [sys.executable, "script.py"], env=environment(shared_store), cwd=tmp_path, text=True
    )
    assert printed.count("got dead") == 1
    assert pd.read_csv(tmp_path / "synthetic.csv").shape == (1000, 4)
    assert "SHA-256" in (tmp_path / "synthetic.csv.note.txt").read_text()


def test_they_show_their_progress_and_results_in_a_jupyter_kernel(shared_store, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, examples())))
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env=environment(shared_store))
    _, run, figure, export, *_ = (cell.outputs for cell in notebook.cells)
    assert run[0].output_type == "display_data"
    assert "ss-verdict" in run[-1].data["text/html"]
    assert "application/vnd.plotly.v1+json" in figure[-1].data
    assert "<th>pressure</th>" in export[-1].data["text/html"]
