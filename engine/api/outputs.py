"""The files that a command or a program asks for."""

import os
from collections.abc import Iterable
from pathlib import Path

from engine.errors import Refusal


def check_output(file: str | Path, inputs: Iterable[object]) -> Path:
    """Give the path to write to, unless it cannot be written or is one of the inputs."""
    if not isinstance(file, str | Path) or "\0" in str(file):
        raise Refusal(f"A file to write must be given by its path, not as {file!r}.")
    path = Path(os.path.expanduser(file))  # noqa: PTH111 (Path's raises for an unknown user)
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise Refusal(f"{path} cannot be written. Name a file in a folder that you may write to.")
    read = (Path(one).expanduser() for one in inputs if isinstance(one, str | Path))
    if path.exists() and any(one.exists() and path.samefile(one) for one in read):
        raise Refusal(f"{path} is one of the inputs. Name another file.")
    return path


def write_output(path: Path, content: bytes) -> None:
    """Write a file, and replace an earlier one of that name only once the new one is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise Refusal(f"{path} could not be written: {error.strerror}.") from error
