"""The lists in words.toml, and the plain spelling in which texts are compared with them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files


def plain(text: str) -> list[str]:
    """Split a text into words and numbers, in lower case and without accents."""
    letters = unicodedata.normalize("NFD", text.casefold().replace("º", " "))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+|#", bare)


@cache
def words(*lists: str) -> frozenset[str]:
    """Gather those lists' entries in every language, each as its plain words joined by spaces."""
    return frozenset(
        " ".join(plain(entry))
        for language in _languages().values()
        for name in lists
        for entry in language.get(name, "").split()
    )


def any_of(*lists: str) -> str:
    """Build a pattern for any entry of those lists, with its words apart or written together."""
    return "(?:" + "|".join(sorted(words(*lists))).replace(" ", " ?") + ")"


@cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(
        files("engine.ingest.identifiers").joinpath("words.toml").read_text(encoding="utf-8")
    )
