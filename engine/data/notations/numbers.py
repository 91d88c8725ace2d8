"""Numbers as people write them: 1.5, 1,5, 1 234,5, 12%, <0.1."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.protocol import (
    FEW_VALUES,
    SAMPLE,
    Clues,
    Flags,
    Notation,
    Parsed,
    Reals,
    commonest,
    glued,
    groups,
    matches,
)

_GROUPED = r"[1-9]\d{{0,2}}([{0} '’]\d{{2,3}})*[{0} '’]\d{{3}}"
_NUMBER = r"^[-+]?((" + _GROUPED + r"|\d+)({1}\d*)?|{1}\d+)([eE][-+]?\d+)?$"
WITH_POINT = _NUMBER.format(",", r"\.")
WITH_COMMA = _NUMBER.format(".", ",")
ACCOUNTANTS_MINUS = r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$"
LIMIT = r"^([<>]=?|[≤≥]) ?"
UNIT = r" ?[%$€£]| ?°?[a-zA-Zµμ][a-zA-Zµμ/²³]{0,7}(?:/1[.,]73 ?m[2²]|/m2)?"
WITH_UNIT = rf"^-?(?P<before>[$€£] ?)?[-+]?[\d.,'’ ]*\d(?P<after>{UNIT})?$"


class Number(Notation):
    type: Literal["number"] = "number"
    mark: str = "."
    grouping: str = ""
    """What stands between thousands."""
    places: int = 0
    """The decimals that are written even where they are zeros."""
    before: str = ""
    after: str = ""
    """A unit, with the space before it."""

    @classmethod
    def read(cls, texts: pa.Array, clues: Clues) -> Parsed | None:
        if plain := cls.read_plain(texts):
            return plain
        if not matches(texts, r"^[^a-zA-Z]{0,4}\d").any():
            return None
        bare, limits = _signed(texts)
        before, after = _unit(bare)
        if unit := (before + after).strip():
            bare = pc.replace_substring_regex(bare, f"(?i) ?{re.escape(unit)} ?", "")
        # Bands (<40), doses (5 mg) and codes (07) are labels where few. So are long codes.
        few = len(texts) <= FEW_VALUES and (unit or limits.any() or matches(texts, r"^0\d+$").any())
        if not clues.is_measured and (few or matches(texts, r"^0\d{3,}$").any()):
            return None
        values, mark, shows, doubt = _parse(bare, clues.decimal)
        valid = ~np.isnan(values)
        notes: dict[str, Flags | bool] = {
            "a limit (< or >) was read as its number": valid & limits,
            "numbers were read without their unit": bool(unit),
        }
        notation = cls._of(bare.filter(valid & ~limits), mark, before, after)
        return Parsed(notation, values, shows=shows, doubt=doubt, notes=notes)

    @classmethod
    def read_plain(cls, texts: pa.Array) -> Parsed | None:
        """Quickly read a column of nothing but empty cells and numbers that admit no doubt."""
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        some = texts.drop_null()[:SAMPLE]
        if not matches(some, WITH_POINT).all() or matches(some, r"^0\d").any():
            return None
        try:
            values = np.asarray(texts.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None
        if np.isinf(values).any():
            return None
        if (matches(some, r"\.") & ~matches(some, WITH_COMMA)).any():
            return Parsed(cls(places=_places(some, ".")), values, shows="point")
        starts = pc.and_(pc.starts_with(texts, "0"), pc.not_equal(texts, "0"))
        unusual = pc.any(pc.or_(starts, pc.match_substring(texts, "."))).as_py()
        return None if unusual else Parsed(cls(), values)

    @classmethod
    def _of(cls, numerals: pa.Array, mark: str, before: str, after: str) -> "Number":
        large = numerals.filter(matches(numerals, rf"^[-+]?\d([^\d{mark}eE]?\d){{3}}"))[:SAMPLE]
        grouping = commonest(groups(large, rf"^[-+]?\d+(?P<sign>[^\d{mark}eE]?)")["sign"])
        places = _places(numerals[:SAMPLE], mark)
        return cls(mark=mark, grouping=grouping, places=places, before=before, after=after)

    def spell(self, numbers: Reals) -> pa.Array:
        texts = pa.array(numbers).cast(pa.string())
        if (far := np.asarray(pc.match_substring(texts, "e"))).any():
            written = [np.format_float_positional(x, trim="-") for x in numbers[far]]
            texts = pc.replace_with_mask(texts, far, pa.array(written))
        if self == Number():
            return texts
        part = groups(texts, r"^(?P<sign>-?)(?P<whole>\d+)\.?(?P<rest>\d*)$")
        whole, rest = part["whole"], pc.utf8_rpad(part["rest"], self.places, "0")
        if self.grouping:
            backward = pc.replace_substring_regex(pc.utf8_reverse(whole), r"\d{3}", r"\0_")
            whole = pc.utf8_ltrim(pc.utf8_reverse(backward), "_")
            whole = pc.replace_substring(whole, "_", self.grouping)
        mark = pc.if_else(pc.equal(rest, ""), "", self.mark)
        return glued(part["sign"], self.before, whole, mark, rest, self.after)


def units_of(texts: pa.Array) -> set[str]:
    """Collect the units and currencies that a column's numbers carry, in lower case."""
    part = groups(texts[:SAMPLE], WITH_UNIT)
    return {unit.strip().lower() for unit in glued(*part.values()).to_pylist()} - {""}


def _signed(texts: pa.Array) -> tuple[pa.Array, Flags]:
    """The texts with a plain minus and without < or >, and which had one of those."""
    texts = pc.replace_substring(texts, "−", "-")
    if len(texts) > FEW_VALUES and matches(texts, r"[-)]$").any():
        texts = pc.replace_substring_regex(texts, ACCOUNTANTS_MINUS, r"-\1\2")
    limits = matches(texts, LIMIT)
    return (pc.replace_substring_regex(texts, LIMIT, "") if limits.any() else texts), limits


def _unit(texts: pa.Array) -> tuple[str, str]:
    """What most values have before and after them, if that is one unit or currency."""
    others = texts.filter(~matches(texts, f"{WITH_POINT}|{WITH_COMMA}"))
    if len(others) <= len(texts) / 2 or len(units_of(others)) != 1:
        return "", ""
    part = groups(others.filter(matches(others, WITH_UNIT))[:SAMPLE], WITH_UNIT)
    return commonest(part["before"]), commonest(part["after"])


def _parse(texts: pa.Array, decimal: str | None) -> tuple[Reals, str, str | None, int | None]:
    """The values; the usual mark; that which they prove; and a value that fits either."""
    point, comma = matches(texts, WITH_POINT), matches(texts, WITH_COMMA)
    proofs = {"point": point & ~comma, "comma": comma & ~point}
    shown = [name for name, only in proofs.items() if only.any()]
    has_comma = np.asarray(pc.match_substring(texts, ","))
    doubtful = point & comma & (has_comma | np.asarray(pc.match_substring(texts, ".")))
    usual = max(shown, key=lambda name: proofs[name].sum(), default=decimal)
    # Where several hands typed, whichever mark a value has is its decimal mark.
    by_comma = comma & (~point | (has_comma if len(shown) == 2 else usual == "comma"))
    values = np.full(len(texts), np.nan)
    for chosen, mark, grouping in ((point & ~by_comma, ".", ","), (by_comma, ",", ".")):
        numerals = texts.filter(chosen)
        for sign in (grouping, " ", "'", "’"):
            numerals = pc.replace_substring(numerals, sign, "")
        values[chosen] = np.asarray(pc.replace_substring(numerals, mark, ".").cast(pa.float64()))
    values[np.isinf(values)] = np.nan
    doubt = int(doubtful.argmax()) if doubtful.any() and not usual else None
    return values, "," if usual == "comma" else ".", usual if len(shown) == 1 else None, doubt


def _places(numerals: pa.Array, mark: str) -> int:
    """The decimals that nearly all have, if some show that zeros at the end are written."""
    decimals = groups(numerals, rf"[{mark}](?P<decimals>\d*)$")["decimals"]
    if not matches(decimals, "0$").any():
        return 0
    return int(np.quantile(pc.utf8_length(decimals), 0.02, method="lower"))
