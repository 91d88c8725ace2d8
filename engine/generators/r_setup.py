"""Whether R's synthpop can run here, found out without loading R into this process."""

import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from engine.versions import Version, numbers

# The package's name goes as an argument, since R on Windows strips quotes from an expression.
HAS_PACKAGE = "quit(status=!nzchar(system.file(package=commandArgs(TRUE))))"
GET_R = "install R from https://www.r-project.org"
GET_EXTRA = "run `make setup` again, or install Synthscope with its extra `r`"
GET_PACKAGE = 'run `install.packages("synthpop")` in R'


@dataclass(frozen=True)
class R:
    rscript: Path
    version: Version

    @property
    def rpy2(self) -> str:
        """Give the requirement to install for this R."""
        return "rpy2>=3.6.9,<3.7" if self.version >= (4, 5) else "rpy2>=3.5.17,<3.6"

    def runs_with(self, rpy2: Version) -> bool:
        """rpy2 supports R 4.6 from its 3.6.7 on, and its 3.6.9 needs R 4.5."""
        if self.version >= (4, 6):
            return rpy2 >= (3, 6, 7)
        return self.version >= (4, 5) or rpy2 < (3, 6, 9)

    def has_package(self, name: str) -> bool:
        command = [str(self.rscript), "--default-packages=NULL", "-e", HAS_PACKAGE, name]
        return subprocess.run(command, capture_output=True).returncode == 0


def find_r() -> R | None:
    """Find the R that rpy2 would use: the one in R_HOME, or else on the PATH."""
    home = os.environ.get("R_HOME")
    if rscript := shutil.which("Rscript", path=Path(home, "bin") if home else None):
        said = subprocess.run([rscript, "--version"], capture_output=True, text=True)
        # Before R 4.2 it answers on standard error.
        return R(Path(rscript), numbers(said.stdout + said.stderr))
    return None


@cache
def synthpop_remedy() -> str | None:
    """Say what is still needed before `synthpop` can run, or None if nothing is."""
    r, rpy2 = find_r(), _rpy2_version()
    needs = {
        GET_R: r is None,
        GET_EXTRA: rpy2 is None or (r is not None and not r.runs_with(rpy2)),
        GET_PACKAGE: r is None or not r.has_package("synthpop"),
    }
    steps = [step for step, needed in needs.items() if needed]
    if not steps:
        return None
    return (
        f"To use synthpop, {', then '.join(steps)}, then restart Synthscope. "
        "Or choose cart, which is the same method without R."
    )


def _rpy2_version() -> Version | None:
    with suppress(metadata.PackageNotFoundError):
        return numbers(metadata.version("rpy2"))
    return None
