"""The boundary at which users' text enters Streamlit, which reads nearly everything as Markdown."""

import re

PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit finds links, emoji, icons and arrows after escapes are undone; a word joiner, which
# shows nothing, keeps it from recognising them.
PATTERNS = re.compile(
    r"(:(?=[\w/+-])|@|(?<=www)\.|<(?=[-=])|-(?=[->])|>(?==)|~(?==))", re.IGNORECASE
)
WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    text = PATTERNS.sub(rf"\1{WORD_JOINER}", " ".join(text.split()))
    return PUNCTUATION.sub(r"\\\1", text)
