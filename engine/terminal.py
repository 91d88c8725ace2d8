"""Writing to a terminal."""

import sys
import unicodedata
from contextlib import suppress


def say(text: str, end: str = "\n") -> None:
    """Print progress or a remark on standard error, leaving standard output to results."""
    # The work goes on, and its files are written, though nobody listens any more.
    with suppress(OSError):
        print(text, end=end, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Replace control characters, so that a user's file cannot steer the terminal."""
    return "".join("?" if unicodedata.category(c) in ("Cc", "Cf", "Cs") else c for c in text)


def note(text: str) -> None:
    say(printable(f"Note: {text}"))
