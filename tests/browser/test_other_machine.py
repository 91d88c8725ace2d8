"""A teacher's and a student's machine: two network namespaces, joined to each other alone."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.browser import QUIET, button, finished, tick_only
from benchmarks.drivers.running import SYNTHSCOPE, environment, start, stop_runner, until
from engine.store.database import Store

TEACHER, STUDENT, PORT = "192.0.2.1", "192.0.2.2", 8501
ASK = """
import http.client, sys
host, port, origin = sys.argv[1:]
upgrade = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
    "Origin": origin,
}
for path, headers in (("/", {}), ("/_stcore/stream", upgrade)):
    connection = http.client.HTTPConnection(host, int(port), timeout=30)
    connection.request("GET", path, headers=headers)
    print(connection.getresponse().status)
"""


class Machine:
    def __init__(self, stack):
        # It speaks once it is inside its namespace, which lasts until its input is closed.
        command = ["unshare", "--net", "sh", "-c", "echo; cat"]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not stack.enter_context(holder).stdout.readline():
            pytest.skip("this system does not let us make a network namespace")
        self.pid = holder.pid
        self.inside = ["nsenter", f"--target={holder.pid}", "--net"]

    def ip(self, words):
        subprocess.run([*self.inside, "ip", *words.split()], check=True)

    def ask(self, host, origin=None):
        """The statuses of the page and of its WebSocket; none if nothing answers."""
        arguments = [host, str(PORT), origin or f"http://{host}:{PORT}"]
        command = [*self.inside, sys.executable, "-S", "-c", ASK, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()


@pytest.fixture
def machines():
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("needs Linux's unshare, nsenter and ip")
    with ExitStack() as stack:
        teacher, student = Machine(stack), Machine(stack)
        teacher.ip(f"link add wire type veth peer name wire netns {student.pid}")
        for machine, address in ((teacher, TEACHER), (student, STUDENT)):
            machine.ip(f"address add {address}/30 dev wire")
            machine.ip("link set wire up")
            machine.ip("link set lo up")
        yield teacher, student


@contextmanager
def serving(teacher, store, *flags):
    command = [*teacher.inside, *SYNTHSCOPE, "--no-browser", "--port", str(PORT), *flags]
    with subprocess.Popen(command, env=environment(store), cwd=store.home.parent) as server:
        try:
            until(lambda: server.poll() is not None or teacher.ask("127.0.0.1"))
            assert server.poll() is None
            yield
        finally:
            server.kill()
            for one in (store, Store(store.home.with_name("home-demo"))):
                stop_runner(one)


def test_a_demo_answers_another_machine_but_not_another_site(store, machines):
    teacher, student = machines
    with serving(teacher, store, "--demo", "--host", "0.0.0.0"):
        assert student.ask(TEACHER) == ["200", "101"]
        assert student.ask(TEACHER, origin="http://b.invalid") == ["200", "403"]


@pytest.mark.slow
def test_without_host_another_machine_gets_no_answer(store, machines):
    teacher, student = machines
    with serving(teacher, store, "--demo"):
        assert student.ask(TEACHER) == []


@pytest.mark.slow
def test_a_student_runs_a_comparison_and_sees_none_of_the_teachers(
    store, machines, browser, tmp_path
):
    """Away from localhost, a browser withholds secure cookies and much else from plain HTTP."""
    teacher, student = machines
    start(store, name="Private ward")
    chromium = tmp_path / "chromium"
    path = shutil.which("chromium") or pytest.skip("needs Debian's Chromium")
    chromium.write_text(f'#!/bin/sh\nexec {" ".join(student.inside)} {path} "$@"\n')
    chromium.chmod(0o700)
    flags = [*QUIET, "--no-proxy-server"]
    with (
        serving(teacher, store, "--demo", "--host", "0.0.0.0"),
        browser.browser_type.launch(executable_path=chromium, args=flags) as theirs,
    ):
        page = theirs.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"http://{TEACHER}:{PORT}")
        tick_only(page, "cart")
        expect(page.get_by_text("Your own table")).to_have_count(0)
        button(page, "Run").click()
        finished(page)
        expect(page.locator(".ss-verdict")).to_be_visible()
        page.goto(f"http://{TEACHER}:{PORT}/runs")
        expect(button(page, "Delete")).to_be_enabled()
        expect(page.get_by_text("Private ward")).to_have_count(0)
