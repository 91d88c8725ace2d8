"""Where the table is in a grid of text: under a title, between empty rows, above a footer."""

import re
from dataclasses import dataclass
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.numeric import Integers
from engine.errors import Refusal
from engine.ingest.readers.header_rows import Line, joined_names
from engine.ingest.readers.raw_table import (
    SPARE_ROWS,
    RawColumn,
    RawTable,
    Remark,
    check_size,
    on_lines,
)
from engine.ingest.readers.spelling import GAPS, SPACES, unquote

HEAD_ROWS = 200
MOST_TITLE_ROWS = 40
MOST_FOOTER_ROWS = 20
MORE_HEADER_ROWS = 2
FIGURE = re.compile(r"[-+−<>=≤≥$€£(\s]*[.,]?\d[-+\d.,:/'’\seETZ]*[%$€£)]?")
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|mean|average|median|sd):?", re.I)


@dataclass(frozen=True, eq=False)
class Grid:
    """Every row of a sheet or text file, with "" for an empty cell."""

    columns: list[pa.Array]
    widths: Integers | None = None
    """How many cells each line of a text file had."""

    def rows(self, indices: Integers) -> list[Line]:
        return list(zip(*(c.take(indices).to_pylist() for c in self.columns), strict=True))


def find_table(name: str, grid: Grid, header: bool | None) -> RawTable:
    """Cut the table out, and tell of each row left out, but for empty ones around it."""
    columns = [pc.utf8_trim(column, SPACES) for column in grid.columns]
    filled = np.array([np.asarray(pc.not_equal(column, "")) for column in columns])
    if not filled.any():
        return RawTable(name, (), np.arange(0))
    margin = int(filled.any(axis=1).argmax())
    grid = Grid(columns[margin:], None if grid.widths is None else grid.widths - margin)
    filled = filled[margin:]
    counts = filled.sum(axis=0)
    rows = np.flatnonzero(counts)
    check_size(rows=len(rows) - SPARE_ROWS)
    head = grid.rows(rows[:HEAD_ROWS])
    start, has_header = _start(head, header)
    names = list(head[start]) if has_header else None
    body = rows[start + has_header :]
    skipped = {"above the table": rows[:start]}
    more = _more_header_rows(head[start + 1 :]) if names else 0
    skipped["of units or labels under the header"], body = body[:more], body[more:]
    end = len(body) - _footer(grid, body, counts)
    skipped["of totals or notes under the table"], body = body[end:], body[:end]
    if names:
        skipped["that repeat the header"] = _repeats(grid, body, names)
    alone = body[(counts[body] == 1) & filled[0, body]]
    comments = np.asarray(pc.starts_with(grid.columns[0].take(alone), "#"))
    skipped["of comments"] = alone[comments]
    body = body[~np.isin(body, np.concatenate(list(skipped.values())))]
    if len(body):
        skipped["that are empty"] = body[0] + np.flatnonzero(counts[body[0] : body[-1]] == 0)
    remarks = [
        Remark(f"Lines {place} were not read as data.", f"See {on_lines(indices + 1)}.")
        for place, indices in skipped.items()
        if len(indices)
    ]
    width = len(grid.columns)
    if names:
        above = [
            head[i] for i in range(start)[-MORE_HEADER_ROWS:] if _adjoins(rows, counts, i, start)
        ]
        names = joined_names(above, names, head[start + 1 :][:more])
    if grid.widths is not None and len(body):
        named = grid.widths[rows[start]]
        if names and (grid.widths[body] == named + 1).all() and filled[named, body].any():
            # R's write.table gives its row names no header cell.
            names, named = ["", *names[:-1]], named + 1
        width = named if names else int(np.median(grid.widths[body]))
        remarks += _check_widths(grid.widths[body], filled[:, body], width, body + 1)
    if not names:
        remarks.append(Remark(f"There is no header, so the columns are column1 to column{width}."))
    headers = unquote(pa.array(names)).to_pylist() if names else [None] * width
    found = (RawColumn(headers[index], _take(grid.columns[index], body)) for index in range(width))
    return RawTable(name, tuple(found), body + 1, remarks=tuple(remarks))


def _start(head: list[Line], header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    counts = [sum(map(bool, row)) for row in head]
    wide = [index for index, count in enumerate(counts) if count > max(counts) / 2]
    start = next((i for i in wide if not head[i][0].startswith("# ")), wide[0])
    if header is not False:
        # A title of several cells, or a row of group names, has a fuller header below it.
        for later in range(start + 1, min(len(head), MOST_TITLE_ROWS)):
            if counts[later] > counts[start] and _is_all_names(head[later:]):
                start = later
        if header or _is_header(head[start], head[start + 1 :]):
            return start, True
    is_title = [
        count == 1 and not any(map(_is_figure, row))
        for row, count in zip(head, counts, strict=True)
    ]
    return (is_title.index(False) if max(counts) > 1 else 0), False


def _is_header(row: Line, below: list[Line]) -> bool:
    """Each cell votes: is it like the cells under it?"""
    figures = [cell for cell in row if cell.isdecimal() and len(cell) < 10]
    counting = len(figures) > 2 and set(np.diff(list(map(int, figures)))) == {1}
    votes = 0.0
    for cell, under in _above(row, below):
        if _are_figures(under):
            if not _is_figure(cell) or (counting and cell in figures):
                votes += 1
            elif cell in under or len(cell) <= median(map(len, under)) + 1:
                votes -= 1
        elif cell in under:
            votes -= 1
        elif len(set(under)) <= len(under) / 2:
            votes += 1
        elif "@" in cell or (re.search(r"\d", cell) and len(cell) in map(len, under)):
            votes -= 1
    return votes >= 0


def _is_all_names(rows: list[Line]) -> bool:
    """Whether the first row has words over columns of figures, and nothing like its column."""
    pairs = _above(rows[0], rows[1:])
    return any(_are_figures(under) for _, under in pairs) and not any(
        (_is_figure(cell) and _are_figures(under)) or under.count(cell) > 1 for cell, under in pairs
    )


def _more_header_rows(rows: list[Line]) -> int:
    return next(
        (n for n in range(MORE_HEADER_ROWS) if not _is_second_header(rows[n:])), MORE_HEADER_ROWS
    )


def _adjoins(rows: Integers, counts: Integers, index: int, start: int) -> bool:
    """Whether a row above the header may name groups of columns. A title has a single cell."""
    return bool(counts[rows[index]] > 1 and rows[start] - rows[index] == start - index)


def _is_second_header(rows: list[Line]) -> bool:
    """Units or labels: words over several columns of figures, or over one and nothing else."""
    if len(rows) < 2 or not _is_all_names(rows):
        return False
    over_figures = [_are_figures(under) for _, under in _above(rows[0], rows[1:])]
    return sum(over_figures) > 1 or all(over_figures)


def _above(row: Line, below: list[Line]) -> list[tuple[str, list[str]]]:
    """Each value of a row, with the values under it."""
    return [
        (cell, under)
        for index, cell in enumerate(row)
        if cell.lower() not in GAPS
        and (under := [other[index] for other in below if other[index].lower() not in GAPS])
    ]


def _is_figure(cell: str) -> bool:
    return bool(FIGURE.fullmatch(cell))


def _are_figures(cells: list[str]) -> bool:
    some = cells[-30:]
    return sum(map(_is_figure, some)) >= 0.8 * len(some)


def _footer(grid: Grid, body: Integers, counts: Integers) -> int:
    """How many of the last rows are totals or notes."""
    if len(body) < 2 or len(grid.columns) < 2:
        return 0
    tail = body[-min(MOST_FOOTER_ROWS, len(body) // 2) :]
    data = grid.rows(body[: -len(tail)][-HEAD_ROWS:])
    columns = [
        [cell for cell in column if cell.lower() not in GAPS] for column in zip(*data, strict=True)
    ]
    after_break = tail[np.diff(body[-len(tail) - 1 :]) > 1]
    size = 0
    for index, row in reversed(list(zip(tail, grid.rows(tail), strict=True))):
        cells = [(cell, column) for cell, column in zip(row, columns, strict=True) if cell]
        # Notes that an empty row sets apart may take a few cells, as `Source:` and its text do.
        is_apart = (after_break <= index).any()
        is_sparse = counts[index] <= (max(len(row) // 2, 1) if is_apart else 1)
        is_note = is_sparse and any(_is_stray(*pair) for pair in cells)
        first, column = cells[0]
        if first in column or not (is_note or TOTAL.fullmatch(first)):
            break
        size += 1
    return size


def _is_stray(cell: str, column: list[str]) -> bool:
    """Whether a cell has words that its column would not hold."""
    if _is_figure(cell) or cell.lower() in GAPS:
        return False
    return len(cell) > max(map(len, column), default=0) or _are_figures(column)


def _repeats(grid: Grid, body: Integers, names: list[str]) -> Integers:
    for column, name in zip(grid.columns, names, strict=True):
        body = body[np.asarray(pc.equal(_take(column, body), name))]
    return body


def _check_widths(
    widths: Integers, filled: np.ndarray, width: int, lines: Integers
) -> list[Remark]:
    """A row with too many or too few cells may hold its values in the wrong columns."""
    if (long := filled[width:].any(axis=0)).any():
        raise Refusal(
            f"The table has {width} columns, but there are more cells on {on_lines(lines[long])}. "
            "Put quotation marks around any value that holds the separator."
        )
    last = np.flatnonzero(filled.any(axis=1))[-1]
    short = widths <= last
    if not short.any():
        return []
    # Some programs leave out the empty cells at a row's end, but then they always do.
    if not filled[last, ~short].all() or (short.sum() == 1 and widths[short][0] < last):
        raise Refusal(
            f"The table has {width} columns, but there are fewer cells on "
            f"{on_lines(lines[short])}. "
            "Add the separators that are missing, or remove what is not data."
        )
    note = "Some rows end early, and their last columns were read as gaps."
    return [Remark(note, f"See {on_lines(lines[short])}.")]


def _take(column: pa.Array, rows: Integers) -> pa.Array:
    unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return column.slice(rows[0], len(rows)) if unbroken else column.take(rows)
