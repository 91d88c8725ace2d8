"""The real Makefile and installer, in a clone whose pip only takes notes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.install.platforms import Platform
from engine.install.steps import FIRST_NEEDED
from tests.install.stand_ins import UNLOADABLE_XGBOOST, add_module, fake_r
from tests.tables import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

INSTALLER = ("errors.py", "openmp.py", "versions.py", "__init__.py", "generators/r_setup.py")
PIP = """
import os, sys
asked = " ".join(sys.argv[1:])
with open("pip.log", "a") as log:
    print(asked, file=log)
sys.exit(os.environ.get("FAILING", "nothing") in asked)
"""


class Clone:
    def __init__(self, folder):
        self.folder, self.venv, self.site = folder, folder / ".venv", folder / "site"
        shutil.copytree(ROOT / "engine/install", folder / "engine/install")
        for name in (*FIRST_NEEDED, "engine.generators.synthpop"):
            add_module(folder, name)
        for name in ("Makefile", "pyproject.toml", "requirements.txt"):
            shutil.copy(ROOT / name, folder)
        for name in INSTALLER:
            shutil.copy(ROOT / "engine" / name, folder / "engine" / name)
        add_module(self.site, "pip").with_name("__main__.py").write_text(PIP)

    def make(self, target="setup", *, works=True, python=sys.executable, **variables):
        """Give what pip was asked for."""
        log = self.folder / "pip.log"
        log.write_text("")
        done = subprocess.run(
            ["make", target, *([f"PYTHON={python}"] if python else [])],
            cwd=self.folder,
            env={
                "PATH": os.environ["PATH"],
                "PYTHONPATH": str(self.site),
                "R_HOME": str(self.folder / "R"),
                **variables,
            },
            capture_output=True,
            text=True,
        )
        self.said = done.stdout + done.stderr
        assert (done.returncode == 0) == works, self.said
        return log.read_text()

    def pretend(self, code):
        add_module(self.site, "sitecustomize", f"import platform, sys\n{code}")


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def test_it_installs_once_and_again_when_the_requirements_change(clone):
    assert "-r requirements.txt -e ." in clone.make()
    assert str(clone.venv) in clone.said
    assert clone.make(python=None) == ""
    (clone.folder / "requirements.txt").write_text("numpy\n")
    assert "-r requirements.txt -e ." in clone.make(python=None)


def test_rpy2_follows_r_as_it_is_installed_and_upgraded(clone):
    assert "rpy2" not in clone.make()
    for version, rpy2 in (("4.2.2", "rpy2>=3.5.17,<3.6"), ("4.6.1", "rpy2>=3.6.9,<3.7")):
        # An installer dates R's files to their build, so they are older than the environment.
        os.utime(fake_r(clone.folder / "R", version) / "bin" / "Rscript", (0, 0))
        asked = clone.make()
        assert rpy2 in asked
        assert "-e ." not in asked
        assert clone.make() == ""


def test_an_rpy2_that_does_not_build_stops_nothing_and_only_setup_tries_again(clone):
    fake_r(clone.folder / "R", "4.6.1")
    assert "uninstall" not in clone.make(FAILING="rpy2")
    assert "Everything else works" in clone.said
    assert clone.make("installed") == ""
    assert "rpy2" in clone.make("setup")


def test_an_r_that_does_not_start_is_reported_in_its_own_words(clone):
    fake_r(clone.folder / "R", "4.6.1")
    add_module(clone.folder, "engine.generators.synthpop", "raise OSError('cannot load libR')")
    clone.make()
    assert "cannot load libR" in clone.said
    assert "Everything else works" in clone.said


def test_a_failed_first_install_leaves_no_environment(clone):
    clone.make(works=False, FAILING="install")
    assert not clone.venv.exists()


def test_a_failed_update_keeps_the_environment_and_is_tried_again(clone):
    clone.make()
    (clone.venv / "mine").touch()
    (clone.folder / "requirements.txt").write_text("numpy\n")
    clone.make(works=False, FAILING="install")
    assert "-e ." in clone.make()
    assert (clone.venv / "mine").exists()


def test_an_environment_whose_python_has_gone_is_made_again(clone):
    clone.make()
    (clone.venv / "bin" / "python").unlink()
    (clone.venv / "bin" / "python").symlink_to(clone.folder / "gone")
    assert "-e ." in clone.make()


def test_an_environment_whose_python_is_away_outlasts_a_failure_to_replace_it(clone):
    clone.make()
    python, away = clone.venv / "bin" / "python", clone.folder / "unmounted"
    python.unlink()
    python.symlink_to(away)
    clone.make(works=False, FAILING="install")
    away.symlink_to(sys.executable)
    assert clone.make() == ""
    assert list(clone.folder.glob(".venv*")) == [clone.venv]


def test_a_folder_that_is_no_environment_is_left_alone(clone):
    clone.venv.mkdir()
    (clone.venv / "mine").touch()
    clone.make(works=False)
    assert "in the way" in clone.said
    assert (clone.venv / "mine").exists()


@pytest.mark.parametrize(
    ("pretence", "message"),
    [
        ("sys.version_info = (3, 9, 6)", "needs Python 3.11 to 3.14, and this is 3.9"),
        ("sys.version_info = (3, 15, 0)", "and this is 3.15"),
        ("platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'", "Intel Mac"),
    ],
)
def test_an_unfit_computer_is_told_so_before_anything_is_installed(clone, pretence, message):
    clone.pretend(pretence)
    assert clone.make(works=False) == ""
    assert message in clone.said
    assert not clone.venv.exists()


def test_a_mac_without_libomp_is_told_so_and_keeps_what_was_installed(clone):
    clone.pretend("platform.system, platform.machine = lambda: 'Darwin', lambda: 'arm64'")
    add_module(clone.folder, "xgboost", UNLOADABLE_XGBOOST)
    for _ in range(2):
        clone.make(works=False)
        assert "brew install libomp" in clone.said
        assert "Traceback" not in clone.said
        assert clone.venv.exists()


@pytest.mark.parametrize(
    ("platform", "obstacle"),
    [
        (Platform.here(), None),
        (Platform("Linux", "aarch64", (2, 28)), None),
        (Platform("Linux", "x86_64", (2, 17)), "glibc 2.28"),
        (Platform("Linux", "x86_64"), "Alpine"),
        (Platform("Linux", "32-bit", (2, 36)), "64-bit"),
        (Platform("Darwin", "arm64", (14, 0)), None),
        (Platform("Darwin", "arm64", (10, 16)), None),
        (Platform("Darwin", "arm64", (13, 6)), "macOS 14"),
        (Platform("Windows", "win-amd64"), None),
        (Platform("Windows", "win-amd64", has_long_paths=False), "too long"),
        (Platform("Windows", "win-arm64"), "Intel or AMD"),
    ],
)
def test_only_platforms_that_the_libraries_are_built_for_pass(platform, obstacle):
    found = platform.obstacle(Path("a" * 80))
    assert obstacle in found if obstacle else found is None
