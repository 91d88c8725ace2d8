"""The files that a command or a program asks for."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from engine.errors import Refusal
from engine.ingest.sources import file_of
from engine.paths import expanded


def files_read(*inputs: object) -> tuple[Path, ...]:
    """Find the files behind some tables and choices, whatever the directory is later."""
    named = (file_of(str(one)) for one in inputs if isinstance(one, str | Path))
    return tuple(path.absolute() for path in named if path)


def check_output(file: str | Path, inputs: Iterable[Path]) -> Path:
    """Give the path to write to, unless it cannot be written or is one of the inputs."""
    if not isinstance(file, str | Path) or "\0" in str(file):
        raise Refusal(f"A file to write must be given by its path, not as {file!r}.")
    path = expanded(file)
    if not _is_writable(path):
        raise Refusal(f"{path} cannot be written. Name a file in a folder that you may write to.")
    if any(_are_one_file(path, one) for one in inputs):
        raise Refusal(f"{path} is one of the inputs. Name another file.")
    return path


def check_apart(paths: Iterable[Path]) -> None:
    for one, other in combinations(paths, 2):
        # Most disks on macOS and Windows ignore case.
        is_namesake = os.path.realpath(one).lower() == os.path.realpath(other).lower()
        if is_namesake or _are_one_file(one, other):
            raise Refusal("The table, its note and the report each need a file of their own.")


def write_output(path: Path, content: bytes) -> None:
    """Write a file. One that is there keeps its permissions, owner and links, or stays a pipe."""
    try:
        if not _replaced(path, content):
            path.write_bytes(content)
    except OSError as error:
        raise Refusal(f"{path} could not be written: {error.strerror}.") from error


def _replaced(path: Path, content: bytes) -> bool:
    """Put a whole new file in its place, so that a full disk loses nothing, if one can stand in."""
    old, target = path.stat() if path.exists() else None, path.resolve()
    is_plain = not old or (stat.S_ISREG(old.st_mode) and old.st_nlink == 1)
    if not (is_plain and os.access(target.parent, os.W_OK)):
        return False
    partial = target.with_name(f".synthscope-{secrets.token_hex(4)}")
    partial.touch(0o600 if old else 0o666, exist_ok=False)
    try:
        if old:
            new = partial.stat()
            if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                return False
            shutil.copystat(target, partial)
        partial.write_bytes(content)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return True


def _is_writable(path: Path) -> bool:
    try:
        return not stat.S_ISDIR(path.stat().st_mode) and os.access(path, os.W_OK)
    except FileNotFoundError:
        return os.access(path.resolve().parent, os.W_OK)
    except OSError:
        return False


def _are_one_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)
