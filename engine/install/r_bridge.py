"""rpy2, which is built against the installed R and so follows it."""

from tempfile import TemporaryDirectory

from engine.generators.r_setup import find_r
from engine.install.environment import Environment

PACKAGES = ("rpy2", "rpy2-rinterface", "rpy2-robjects")
RECORD = "installed-rpy2"


def follow_r(environment: Environment, *, retry: bool) -> None:
    """Install the rpy2 that suits R, unless that is done. A failure stops nothing else."""
    if (r := find_r()) is None:
        return
    name = "R " + ".".join(map(str, r.version))
    done = f"{r.rpy2} for {name} at {r.rscript.resolve()}"
    failed, recorded = f"failed: {done}", environment.recorded(RECORD)
    if recorded == done or (recorded == failed and not retry):
        return
    print(f"Installing rpy2 for {name}.", flush=True)
    works = _install(environment, r.rpy2) and _starts_r(environment)
    environment.record(RECORD, done if works else failed)
    if not works:
        print(
            f"rpy2 could not be set up for {name}, so the synthpop generator will not run. "
            "Everything else works. See docs/installing.md; `make setup` tries again."
        )


def _install(environment: Environment, requirement: str) -> bool:
    """Build before removing anything, and never from the cache, whose build is for another R."""
    wanted = ("-c", "requirements.txt", requirement)
    with TemporaryDirectory() as wheels:
        if not environment.pip("wheel", "--no-cache-dir", "--wheel-dir", wheels, *wanted):
            return False
        # rpy2 3.6 is three packages, which share their files with 3.5's one.
        environment.run("-m", "pip", "uninstall", "--yes", *PACKAGES)
        return environment.pip("install", "--no-index", "--find-links", wheels, *wanted)


def _starts_r(environment: Environment) -> bool:
    """As a worker does, after pandas, whose shared libraries may be too old for R."""
    started = environment.run("-c", "import engine.generators.synthpop")
    if started.returncode:
        print(started.stderr)
    return started.returncode == 0
