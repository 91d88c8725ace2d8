"""From a command's arguments to the options of the function that it calls."""

from argparse import Namespace
from typing import Any

from engine.errors import Refusal

DASHBOARD = {"port", "no_browser", "demo", "host", "clear"}
OWN = {"command", "json", "yes", "set", "share", "mean", *DASHBOARD}
"""The arguments that no function takes under the same name."""


def options_of(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments).items()
    options = {name: value for name, value in given if name not in OWN and value is not None}
    for text in getattr(arguments, "set", ()):
        name, is_set, value = text.partition("=")
        generator, has_dot, setting = name.partition(".")
        if not (is_set and has_dot):
            raise Refusal(f"--set takes GENERATOR.SETTING=VALUE, not {text!r}.")
        options.setdefault("settings", {}).setdefault(generator, {})[setting] = value
    return options | ({"ask": not arguments.yes} if "yes" in arguments else {})
