"""One name for each column, from a header of several rows."""

from collections.abc import Sequence

Line = Sequence[str]


def joined_names(above: Sequence[Line], main: Line, below: Sequence[Line]) -> list[str]:
    """Complete the names that `main` leaves empty or repeats, from the rows around it.

    A group's name stands over its first column alone: `Baseline` over `SBP`, `DBP` and `Pulse`.
    """
    names = list(main)
    for line in reversed(above):
        fuller = list(map(_join, _spread(line), names))
        names = [
            (full if fuller.count(full) < names.count(name) else name) if name else over
            for name, full, over in zip(names, fuller, line, strict=True)
        ]
    for line in below:
        starts_group = [bool(line[i] and not names[i]) for i in range(1, len(names))]
        starts_group.append(False)
        names = [
            _join(group, part) if part and (not name or names.count(name) > 1 or starts) else name
            for name, group, part, starts in zip(
                names, _spread(names), line, starts_group, strict=True
            )
        ]
    return names


def _spread(line: Line) -> list[str]:
    spread: list[str] = []
    for cell in line:
        spread.append(cell or "".join(spread[-1:]))
    return spread


def _join(group: str, name: str) -> str:
    return " ".join(dict.fromkeys(filter(None, (group, name))))
