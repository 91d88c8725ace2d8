"""Numbers as people write them: 1.5, 1,5, 1 234,5, 12%, <0.1."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.numeric import Floats
from engine.ingest.readers.spelling import FEW_VALUES, Flags, matches

_GROUPED = r"[1-9]\d{{0,2}}([{0} '’]\d{{2,3}})*[{0} '’]\d{{3}}"
_NUMBER = r"^[-+]?((" + _GROUPED + r"|\d+)({1}\d*)?|{1}\d+)([eE][-+]?\d+)?$"
WITH_POINT = _NUMBER.format(",", r"\.")
WITH_COMMA = _NUMBER.format(".", ",")
ACCOUNTANTS_MINUS = r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$"
LIMIT = r"^([<>]=?|[≤≥]) ?"
UNIT = (
    r"^(?P<before>-?[$€£] ?)?[-+]?[\d.,'’ ]*\d(?P<after> ?[%$€£]| ?°?[a-zA-Zµμ][a-zA-Zµμ/²]{0,7})?$"
)
SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats
    """NaN where the text is no number."""
    mark: str | None = None
    """`point` or `comma`, where the values themselves show which marks the decimals."""
    doubt: int | None = None
    """A value such as 1,234 that nothing settled. It was read as if the point marked decimals."""
    limits: Flags | None = None
    """The values given as a limit, such as <0.1."""
    unit: str = ""


def plain_numbers(texts: pa.Array) -> Numbers | None:
    """Quickly read a column of nothing but empty cells and numbers that admit no doubt."""
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    some = texts.drop_null()[:SAMPLE]
    dotted = matches(some, r"\.")
    if not matches(some, WITH_POINT).all():
        return None
    try:
        values = np.asarray(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if np.isinf(values).any():
        return None
    if (dotted & ~matches(some, WITH_COMMA)).any():
        return Numbers(values, "point")
    starts = pc.and_(pc.starts_with(texts, "0"), pc.not_equal(texts, "0"))
    unusual = pc.any(pc.or_(starts, pc.match_substring(texts, "."))).as_py()
    return None if unusual else Numbers(values)


def parse_numbers(texts: pa.Array, mark: str | None) -> Numbers:
    """Read numbers. `mark` settles those that could be read with either decimal mark."""
    if not matches(texts, r"^[^a-zA-Z]{0,4}\d").any():
        return Numbers(np.full(len(texts), np.nan))
    texts = pc.replace_substring(texts, "−", "-")
    if len(texts) > FEW_VALUES and matches(texts, r"[-)]$").any():
        texts = pc.replace_substring_regex(texts, ACCOUNTANTS_MINUS, r"-\1\2")
    limits = matches(texts, LIMIT)
    if limits.any():
        texts = pc.replace_substring_regex(texts, LIMIT, "")
    point, comma = matches(texts, WITH_POINT), matches(texts, WITH_COMMA)
    if unit := _unit(texts.filter(~(point | comma)), len(texts)):
        texts = pc.utf8_trim_whitespace(pc.replace_substring(texts, unit, ""))
        point, comma = matches(texts, WITH_POINT), matches(texts, WITH_COMMA)
    shown = {
        name for name, only in (("point", point & ~comma), ("comma", comma & ~point)) if only.any()
    }
    has_comma = np.asarray(pc.match_substring(texts, ","))
    doubtful = point & comma & (has_comma | np.asarray(pc.match_substring(texts, ".")))
    if len(shown) == 2:
        # Typed by several hands: whichever mark a value has is its decimal mark.
        by_comma = comma & (~point | has_comma)
    else:
        by_comma = comma & (~point | (next(iter(shown), mark) == "comma"))
    values = np.full(len(texts), np.nan)
    for chosen, decimal, grouping in ((point & ~by_comma, ".", ","), (by_comma, ",", ".")):
        digits = texts.filter(chosen)
        for sign in (grouping, " ", "'", "’"):
            digits = pc.replace_substring(digits, sign, "")
        values[chosen] = np.asarray(pc.replace_substring(digits, decimal, ".").cast(pa.float64()))
    values[np.isinf(values)] = np.nan
    doubt = int(doubtful.argmax()) if doubtful.any() and not shown and not mark else None
    return Numbers(values, shown.pop() if len(shown) == 1 else None, doubt, limits, unit)


def _unit(others: pa.Array, total: int) -> str:
    """The one unit or currency that most of a column's values carry."""
    if len(others) <= total / 2:
        return ""
    found = pc.extract_regex(others[:SAMPLE], UNIT).drop_null().to_pylist()
    units = {(parts["before"] + parts["after"]).strip("- ") for parts in found}
    return units.pop() if len(units) == 1 else ""
