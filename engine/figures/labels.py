"""Where users' text enters Plotly, which reads it as HTML: escaped, shortened and wrapped."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile


def text(label: str, longest: int | None = None) -> str:
    """Escape a label that stands alone, and cut it in the middle if long."""
    return html.escape(_cut(label, longest or len(label)), quote=False)


def texts(labels: Sequence[str], longest: int) -> list[str]:
    """Shorten and escape labels that stand together."""
    return [text(label) for label in shortened(labels, longest)]


def shortened(labels: Sequence[str], longest: int) -> list[str]:
    """Cut long labels, so that those which differ still do."""
    short = {label: _cut(label, longest) for label in labels}
    for cut in _repeated(short):
        alike = [label for label in short if short[label] == cut]
        short |= zip(alike, _told_apart(alike, longest), strict=True)
    taken: set[str] = set()
    for label, cut in short.items():
        number = 1
        while short[label] in taken:
            number += 1
            short[label] = f"{cut} ({number})"
        taken.add(short[label])
    return [short[label] for label in labels]


def wrapped(escaped: str, width: int) -> str:
    """Break what has been escaped already into lines of at most `width` letters."""
    lines = (html.unescape(line) for line in escaped.split("<br>"))
    return "<br>".join(text(part) for line in lines for part in textwrap.wrap(line, width))


def _cut(label: str, longest: int) -> str:
    """Keep the start and, since a level follows its column's name, as much of the end."""
    if len(label) <= longest:
        return label
    end = (longest - 1) // 2
    return f"{label[: longest - 1 - end].rstrip()}…{label[-end:].lstrip()}"


def _repeated(short: dict[str, str]) -> list[str]:
    return [cut for cut, count in Counter(short.values()).items() if count > 1]


def _told_apart(labels: list[str], longest: int) -> list[str]:
    """Keep a little of their shared start, and then the words in which they differ."""
    start = _shared_start(labels)
    end = _shared_start([label[start:][::-1] for label in labels])
    head = labels[0][: min(start, longest // 3)].rstrip() + "…" * bool(start)
    own = (label[start : len(label) - end].strip() + "…" * bool(end) for label in labels)
    return [head + _cut(words, longest - len(head)) for words in own]


def _shared_start(labels: list[str]) -> int:
    """Count the letters of the whole words with which they all begin."""
    words = zip(*(re.split(r"(?<=[\W_])", label) for label in labels), strict=False)
    return sum(len(same[0]) for same in takewhile(lambda each: len(set(each)) == 1, words))
