"""The wheel, installed away from the checkout. Its dependencies are this environment's."""

import subprocess
import sys

from playwright.sync_api import expect

from benchmarks.drivers.browser import Server, button, visit
from benchmarks.drivers.running import environment
from tests.api.examples import examples
from tests.tables import ROOT


def test_the_wheel_serves_the_themed_dashboard_the_commands_and_the_module(store, page, tmp_path):
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
    ]
    subprocess.run([*install, "--target", site, ROOT], check=True)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {
        "bin",
        "engine",
        "synthscope",
    }
    assert all((site / package / "py.typed").exists() for package in ("engine", "synthscope"))
    program, variables = [str(site / "bin" / "synthscope")], {"PYTHONPATH": str(site)}
    with Server(store, program=program, **variables) as server:
        page.goto(server.url)
        expect(button(page, "Run")).to_have_css("background-color", "rgb(5, 126, 146)")
        visit(page, "Paper study")
        expect(page.locator(".ss-prose tbody").first).to_contain_text("has the higher F1 on")
        arguments = [
            *program,
            "compare",
            "strong:100",
            "--generators",
            "cart",
            "--report",
            "r.html",
        ]
        printed = subprocess.check_output(
            arguments, env=environment(store) | variables, cwd=tmp_path, text=True
        )
    assert "Correlation distance" in printed
    where = "import engine; print(synthscope.__file__, engine.__file__, sep='\\n')"
    (tmp_path / "examples.py").write_text("\n".join([*examples(), where]))
    printed = subprocess.check_output(
        [sys.executable, "examples.py"], env=environment(store) | variables, cwd=tmp_path, text=True
    )
    assert all(line.startswith(str(site)) for line in printed.splitlines()[-2:])
