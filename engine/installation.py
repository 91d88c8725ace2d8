"""Which installation of Synthscope this is."""

import sys
from pathlib import Path

from engine.keys import derive_key

PACKAGE = Path(__file__).resolve().parent


def stamp(package: Path = PACKAGE) -> str:
    """Give a name that changes with any of the package's source files, or with the environment.

    It starts with the time of the newest file, so a later installation's sorts last.
    """
    files = {str(path): path.stat() for path in package.rglob("[!.]*.py")}
    states = {name: (file.st_size, file.st_mtime_ns) for name, file in files.items()}
    newest = max(int(file.st_mtime) for file in files.values())
    return f"{newest:010}-{derive_key(sys.prefix, states)[:12]}"
