"""From a command's arguments to the engine's specs, and to the files that it may write."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from engine.errors import Refusal
from engine.ingest.choices import Choices, read_choices
from engine.study.spec import Source, Study, parse_study


def choices_of(arguments: Namespace) -> Choices:
    choices = read_choices(arguments.columns) if arguments.columns else Choices()
    given = {name: getattr(arguments, name, None) for name in ("patient", "known", "sensitive")}
    choices = choices.model_copy(update={k: v for k, v in given.items() if v is not None})
    if arguments.target is None or arguments.target == choices.target:
        return choices
    # A saved positive class or threshold belongs to the saved target.
    stale = {"positive": None, "threshold": None} if choices.target else {}
    return choices.model_copy(update={"target": arguments.target, **stale})


def study_of(arguments: Namespace, **fields: Any) -> Study:
    """The study that the arguments describe, with `fields` laid over them."""
    settings: dict[str, dict[str, str]] = {}
    for text in getattr(arguments, "set", ()):
        name, is_set, value = text.partition("=")
        generator, has_dot, setting = name.partition(".")
        if not (is_set and has_dot):
            raise Refusal(f"--set takes GENERATOR.SETTING=VALUE, not {text!r}.")
        settings.setdefault(generator, {})[setting] = value
    names = ("generators", "epochs", "classifiers", "replicates", "seed")
    given = {name: getattr(arguments, name, None) for name in names} | fields
    source = Source(data=arguments.data, columns=choices_of(arguments))
    given = {name: value for name, value in given.items() if value is not None}
    return parse_study({"datasets": [source], "settings": settings, **given})


def check_output(path: Path | None, arguments: Namespace) -> None:
    """Before any work: it can be written, and it is none of the command's inputs."""
    if path is None:
        return
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise Refusal(f"{path} cannot be written. Name a file in a folder that you may write to.")
    inputs = (getattr(arguments, name, None) for name in ("data", "synthetic", "test", "columns"))
    if path.exists() and any(Path(i).exists() and path.samefile(i) for i in inputs if i):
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
