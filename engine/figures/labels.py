"""Where users' text enters Plotly, which reads it as HTML: escaped, shortened and wrapped."""

import html
import re
from collections import defaultdict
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
    # Those that keep the same start look alike, even where a last letter differs.
    alike = defaultdict(list)
    for label in short:
        alike[label[: longest // 2]].append(label)
    for group in alike.values():
        if len(group) > 1 and max(map(len, group)) > longest:
            short |= zip(group, _told_apart(group, longest), strict=True)
    taken: set[str] = set()
    for label, cut in short.items():
        number = 1
        while short[label] in taken:
            number += 1
            short[label] = f"{cut} ({number})"
        taken.add(short[label])
    return [short[label] for label in labels]


def wrapped(escaped: str, width: int) -> str:
    """Break what has been escaped already into lines of `width`, at spaces or underscores."""
    lines = (html.unescape(line) for line in escaped.split("<br>"))
    piece = re.compile(rf"\S.{{0,{width - 1}}}(?:(?=\s|$)|(?<=[_…]))|\S{{{width}}}")
    return "<br>".join(text(part) for line in lines for part in piece.findall(line))


def _cut(label: str, longest: int) -> str:
    """Keep the start and, since a level follows its column's name, as much of the end."""
    if len(label) <= longest:
        return label
    end = (longest - 1) // 2
    return f"{label[: longest - 1 - end].rstrip()}…{label[-end:].lstrip()}"


def _told_apart(labels: list[str], longest: int) -> list[str]:
    """Keep a little of their shared start, and then the words in which they differ."""
    start = _shared_start(labels)
    end = _shared_start([label[start:][::-1] for label in labels])
    # A shared ending is kept where it is short, as it may be a unit.
    end *= end > longest // 3
    own = [label[start : len(label) - end].strip() + "…" * bool(end) for label in labels]
    room = max(longest - 1 - max(map(len, own)), longest // 4)
    head = labels[0][:start] if start <= room else f"{labels[0][:room].rstrip()}…"
    return [head + _cut(words, longest - len(head)) for words in own]


def _shared_start(labels: list[str]) -> int:
    """Count the letters of the whole words with which they all begin."""
    words = zip(*(re.split(r"(?<=[\W_])", label) for label in labels), strict=False)
    return sum(len(same[0]) for same in takewhile(lambda each: len(set(each)) == 1, words))
