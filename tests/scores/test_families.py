"""A family of scores needs one new module, and no other change."""

import json
import shutil

import pytest

from benchmarks.drivers.running import command, scores
from engine.store import runs
from tests.tables import ROOT

MODULE = """
from engine.scores.family import HIGHER, Family, Score, Scores

CELLS = Score("cells", "Cells held", "Rows times columns.", HIGHER, ".0f", is_headline=True)


class Size(Scores):
    cells: float


SIZE = Family(
    name="size",
    result=Size,
    compute=lambda scoring: Size(cells=scoring.table.size),
    scores=(CELLS,),
    seconds=lambda rows, columns: 0.001,
)
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "engine", tmp_path / "copy" / "engine")
    (tmp_path / "copy" / "engine" / "scores" / "size.py").write_text(MODULE)
    return tmp_path / "copy"


def test_a_family_in_one_new_module_is_computed_stored_and_printed(store, checkout):
    asked = ("compare", "strong:100", "--generators", "cart", "--replicates", 1)
    printed = command(store, *asked, "--report", "report.html", cwd=checkout).stdout
    assert "Cells held" in printed
    assert "1100" in printed
    assert "Cells held" in (checkout / "report.html").read_text("utf-8")
    (record,) = json.loads(command(store, *asked, "--json", cwd=checkout).stdout)
    assert record["cells"] == 1100
    stored = store.query("SELECT result FROM items WHERE method = 'size'")
    assert [json.loads(result)["cells"] for (result,) in stored] == [1100, 1100]
    # Without the module, as after a downgrade, the run still opens.
    assert "cells" not in scores(store, runs.rows_of_runs(store)[0]["id"])[0]
