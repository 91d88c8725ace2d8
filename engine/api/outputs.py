"""The files that a command or a program asks for."""

import os
from collections.abc import Iterable
from pathlib import Path

from engine.errors import Refusal


def check_output(path: Path, inputs: Iterable[object]) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of the inputs."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise Refusal(f"{path} cannot be written. Name a file in a folder that you may write to.")
    read = (Path(one).expanduser() for one in inputs if isinstance(one, str | Path))
    if path.exists() and any(one.exists() and path.samefile(one) for one in read):
        raise Refusal(f"{path} is one of this command's inputs. Name another file.")


def write_output(path: Path, content: bytes) -> None:
    """An earlier file of that name is replaced only once the new one is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise Refusal(f"{path} could not be written: {error.strerror}.") from error
