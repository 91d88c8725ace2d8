"""Whether R's synthpop can run here, found out without loading R into this process."""

import importlib.util
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

HAS_PACKAGE = 'quit(status = !nzchar(system.file(package = "synthpop")))'
GET_R = "install R from https://www.r-project.org"
GET_EXTRA = "run `make setup` again, or install Synthscope with its extra `r`"
GET_PACKAGE = 'run `install.packages("synthpop")` in R'


@cache
def synthpop_remedy() -> str | None:
    """Say what is still needed before `synthpop` can run, or None if nothing is."""
    home = os.environ.get("R_HOME")
    rscript = shutil.which("Rscript", path=Path(home, "bin") if home else None)
    needs = {
        GET_R: rscript is None,
        GET_EXTRA: importlib.util.find_spec("rpy2") is None,
        GET_PACKAGE: rscript is None or not _has_package(rscript),
    }
    steps = [step for step, needed in needs.items() if needed]
    if not steps:
        return None
    return (
        f"To use synthpop, {', then '.join(steps)}, then restart Synthscope. "
        "Or choose cart, which is the same method without R."
    )


def _has_package(rscript: str) -> bool:
    command = [rscript, "--default-packages=NULL", "-e", HAS_PACKAGE]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0
