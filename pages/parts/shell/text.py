"""Where users' text enters Streamlit, which reads nearly everything as Markdown."""

import re

PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit finds links, emoji, icons and arrows even in escaped text. Cutting the text inside each
# of them, with an empty span, keeps it from recognising them.
INSIDE_A_PATTERN = re.compile(
    r"(?<=:)(?=//|[\w/+-]+:)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE
)
EMPTY_SPAN = ":gray[]"


def literal(text: str) -> str:
    """Write Markdown that shows `text` as it is, on one line."""
    pieces = INSIDE_A_PATTERN.split(" ".join(text.split()))
    return EMPTY_SPAN.join(PUNCTUATION.sub(r"\\\1", piece) for piece in pieces)
