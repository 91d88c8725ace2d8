"""Version numbers that can be compared, with the standard library alone."""

import re

Version = tuple[int, ...]


def numbers(text: str) -> Version:
    """Read the first dotted number in the text. Without one, it comes before every version."""
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()
