"""What a real table leaves on the disk: nothing of its upload, and nothing once it is deleted."""

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import Server, button, press
from benchmarks.drivers.running import start
from engine.store import runs
from tests.store.test_holders import run_on
from tests.tables import clinic


def test_a_large_upload_is_never_written_to_a_temporary_file(idle_store, page, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    content = clinic(60_000).train.to_csv(index=False).encode()
    assert len(content) > 1.5 * 2**20
    # Such a file has no name, so the server's own audit events must tell of it.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def hear(event, arguments):\n"
        f"    if event == 'open' and str(arguments[0]).startswith({str(temporary)!r}):\n"
        f"        print(arguments[0], file=open({str(tmp_path / 'opened')!r}, 'a'), flush=True)\n"
        "sys.addaudithook(hear)\n"
    )
    with Server(idle_store, TMPDIR=str(temporary), PYTHONPATH=str(tmp_path)) as server:
        page.goto(server.url)
        press(page, "Your own table")
        (tmp_path / "opened").write_text("")
        with page.expect_response(lambda response: "upload_file" in response.url) as upload:
            file = {"name": "large.csv", "mimeType": "text/csv", "buffer": content}
            page.locator("input[type=file]").first.set_input_files(file)
        assert upload.value.ok
        assert (tmp_path / "opened").read_text() == ""


@pytest.mark.parametrize(
    ("choice", "left"), [("Delete all 3 runs", 1), ("Delete only this run", 3)]
)
def test_deleting_lists_the_runs_that_hold_the_table(server, page, tmp_path, choice, left):
    store = server.store
    path, table = tmp_path / "ward.csv", clinic(60).train
    run = run_on(store, path, table)
    run_on(store, path, table, seed=1, name="Export to *x*.csv")
    run_on(store, path, table, sweep={"vary": "rows", "values": [20, 30]}, name="A sweep")
    start(store)
    for one in runs.rows_of_runs(store):
        runs.cancel(store, one["id"])
    page.goto(f"{server.url}/runs")
    button(page.locator(f".st-key-run-{run}"), "Delete").click()
    listed = page.get_by_role("dialog").get_by_role("listitem")
    expect(listed).to_have_text(["A sweep", "Export to *x*.csv"])
    button(page, choice).click()
    expect(button(page, "Rename")).to_have_count(left)
    assert len(runs.rows_of_runs(store)) == left
    assert len(list(store.tables.glob("*.train.parquet"))) == {1: 1, 3: 4}[left]
