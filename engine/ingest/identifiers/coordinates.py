"""Which columns of numbers are positions on a map."""

import re
from collections.abc import Sequence

import numpy as np

from engine.ingest.column_kinds import find_decimals
from engine.ingest.identifiers.headers import mentions
from engine.ingest.readers.values import Form, Values

AXIS = re.compile(r"(?i)\w?\d*|column\d+")
ON_A_MAP = re.compile(r"(?i)gps|geo(?![m])|utm|wgs|[ck]oord?(?!inati)(?!inator)")


def is_coordinate(values: Values, table: Sequence[Values]) -> bool:
    """Tell by name and values: `lat` is also laterality or latency, and `longitud` a length."""
    if len(values.distinct) <= 2 and values.whole and values.form is Form.NUMBER:
        return False
    if mentions(values.name, "coordinate"):
        return True
    if values.form is not Form.NUMBER:
        return False
    if ON_A_MAP.search(values.name) and (_are_degrees(values, 4) or values.distinct[0] > 1e4):
        return True
    for own, other in (("north", "east"), ("east", "north")):
        if mentions(values.name, own) and _are_degrees(values, 2):
            pairs = [v for v in table if mentions(v.name, other) and _are_degrees(v, 2)]
            if any(_is_map(values, pair) for pair in pairs):
                return True
            return _are_degrees(values, 4) and _lie_together(values, 15)
    if not AXIS.fullmatch(values.name) or not _are_degrees(values, 5, most=8):
        return False
    place = table.index(values)
    return any(
        AXIS.fullmatch(other.name)
        and _are_degrees(other, 5, most=8)
        and any(abs(v.distinct[0]) > 20 and _lie_together(v, 30) for v in (values, other))
        for other in (*table[max(place - 1, 0) : place], *table[place + 1 : place + 2])
    )


def _is_map(*pair: Values) -> bool:
    if all(_are_degrees(values, 4) and np.abs(values.distinct).max() > 10 for values in pair):
        return True
    return any(_lie_together(values, 7) for values in pair)


def _are_degrees(values: Values, decimals: int, most: int = 99) -> bool:
    if values.form is not Form.NUMBER or values.whole or np.abs(values.distinct).max() > 180:
        return False
    return decimals <= (find_decimals(values.distinct) or 99) <= most


def _lie_together(values: Values, spreads: float) -> bool:
    """Whether the values are so many standard deviations from zero, as a region's are."""
    low, middle, high = np.quantile(values.given, [0.16, 0.5, 0.84])
    return bool(abs(middle) > spreads * (high - low) / 2)
