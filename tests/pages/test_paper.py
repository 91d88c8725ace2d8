import re

from benchmarks.drivers.running import work_here
from engine.ingest.catalogue import PIMA
from tests.pages.driving import enter, field, open_app, press, run
from tests.tables import like


def last_cell_of_cart(app):
    (row,) = (row for part in app.get("html") for row in part.value.split("<tr") if "cart" in row)
    return re.sub("<.*?>", "", re.findall("<td.*?</td>", row, re.DOTALL)[-1]).strip()


def test_a_cell_that_was_not_run_can_be_and_joins_the_grid(home, tmp_path, monkeypatch):
    like(PIMA, 100, [0, 1]).to_csv(tmp_path / PIMA.file, index=False)
    monkeypatch.setenv("SYNTHSCOPE_DATA", str(tmp_path))
    app = open_app("paper", view="Figures", figure="7. Scores on the real tables")
    press(app, "Choose a cell to run")
    assert field(app, "Table").value == PIMA.title
    assert last_cell_of_cart(app) == "not run"
    enter(app, "Not run on it", "cart")
    press(app, "Run this cell")
    work_here(home)
    assert re.fullmatch(r"[01]\.\d{3}", last_cell_of_cart(run(app)))
