"""Check the computer, install what has changed, and see that it loads."""

import argparse
import hashlib
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from engine.errors import Refusal
from engine.install.environment import Environment
from engine.install.platforms import Platform
from engine.install.r_bridge import follow_r
from engine.openmp import LIBOMP, lacks_libomp
from engine.versions import Version

RECORD = "installed"
FIRST_NEEDED = (
    "xgboost",
    "streamlit",
    "engine.api.functions",
    "engine.jobs.preloading",
    "engine.generators.sdv.copula",
)
"""Importing these shows that they load, and compiles them, so that the first start is quick."""


def main(arguments: Sequence[str], pythons: tuple[Version, Version]) -> str | int:
    """Give what `sys.exit` takes: 0, or why it stopped."""
    parser = argparse.ArgumentParser("python -m engine.install", description=__doc__)
    parser.add_argument("--no-retry", action="store_true", help="leave an rpy2 that has failed")
    retry = not parser.parse_args(arguments).no_retry
    environment = Environment(Path(".venv").absolute())
    try:
        if obstacle := Platform.here().obstacle(Path.cwd()):
            raise Refusal(f"{obstacle} Nothing was installed.")
        _bring_up_to_date(environment, pythons)
        follow_r(environment, retry=retry)
    except (Refusal, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return 130
    return 0


def _bring_up_to_date(environment: Environment, pythons: tuple[Version, Version]) -> None:
    # The environment points at the clone, so it is installed again once that has been moved.
    lists = [Path(name).read_bytes() for name in ("pyproject.toml", "requirements.txt")]
    wanted = hashlib.sha256(b"".join([*lists, bytes(environment.folder)])).hexdigest()
    is_new = not pythons[0] <= environment.python_version()[:2] <= pythons[1]
    if not is_new and environment.recorded(RECORD) == wanted:
        return
    with environment.made_anew() if is_new else nullcontext():
        _install(environment)
    _load(environment)
    environment.record(RECORD, wanted)


def _install(environment: Environment) -> None:
    print(f"Installing into {environment.folder}. The first time takes minutes.", flush=True)
    environment.ensure_pip()
    # Most of the libraries' files are never imported, and Python compiles the rest as it goes.
    compiling = "--compile" if sys.dont_write_bytecode else "--no-compile"
    if not environment.pip("install", compiling, "-r", "requirements.txt", "-e", "."):
        raise Refusal("The libraries could not be installed. pip says why, above.")


def _load(environment: Environment) -> None:
    """A failure here is the system's, so what was installed is kept for the next try."""
    loaded = environment.run("-c", f"import {', '.join(FIRST_NEEDED)}")
    if loaded.returncode:
        raise Refusal(
            LIBOMP
            if lacks_libomp(loaded.stderr)
            else f"{loaded.stderr}\nThe libraries were installed, but do not load."
        )
