"""The versions and hardware that a result came from."""

import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGES = (
    "synthscope",
    "numpy",
    "numba",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "sdv",
    "torch",
    "transformers",
    "be-great",
    "pytorch-tabular",
)


@cache
def machine() -> dict[str, str]:
    xgboost = version("xgboost" if platform.system() == "Darwin" else "xgboost-cpu")
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "python": platform.python_version(),
        **{name: version(name) for name in PACKAGES},
        "xgboost": xgboost,
    }


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor()
