"""On a Mac, XGBoost loads only once OpenMP has been installed, which pip cannot do."""

import platform
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from engine.errors import Refusal

LIBOMP = (
    "XGBoost, which every run needs, cannot load without OpenMP. Install Homebrew from "
    "https://brew.sh, run `brew install libomp`, and try again."
)
# Loading the library alone is quick. Only if that fails does the slow import have its say.
PROBE = """
import ctypes, sys
try:
    ctypes.CDLL(sys.argv[1])
except OSError:
    import xgboost
"""


def lacks_libomp(error: str) -> bool:
    return platform.system() == "Darwin" and "libomp" in error


@cache
def check_openmp() -> None:
    """Refuse before any work starts. Another process tries, so this one loads no second OpenMP."""
    if platform.system() != "Darwin" or not (spec := find_spec("xgboost")):
        return
    library = Path(str(spec.origin)).parent / "lib" / "libxgboost.dylib"
    command = [sys.executable, "-P", "-c", PROBE, str(library)]
    tried = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if tried.returncode and lacks_libomp(tried.stderr):
        raise Refusal(LIBOMP)
