"""How people and programs spell gaps and labels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.data.notations.protocol import matches

Flags = NDArray[np.bool_]

SPACES = " \t\r\n\v\f\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"
NOT_AVAILABLE = frozenset({"na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "(null)"})
DASHES = frozenset({"-", "--", "---", "–", "—"})
CELL_ERRORS = frozenset({"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#num!"})
GAPS = (
    NOT_AVAILABLE | DASHES | CELL_ERRORS | {"", "?", "??", ".", "..", "\\n", "missing", "(blank)"}
)
"""In lower case. `None` and `unknown` are not here: they are answers."""


def tidy(texts: pa.Array) -> pa.Array:
    """Unquote, drop stray spaces, and spell each accent in one way."""
    texts = pc.utf8_trim(texts, SPACES)
    if not matches(texts, r"""^["'=]|  |[^ -~]""").any():
        return texts
    texts = unquote(texts)
    texts = pc.replace_substring_regex(texts, rf"[{SPACES}\x00]+", " ")
    # Full-width letters and digits become plain ones; elsewhere that would turn m² into m2.
    wide = matches(texts, "[！-～]")
    texts = pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), pc.utf8_normalize(texts, "NFC"))
    return pc.utf8_trim(texts, " ")


def unquote(texts: pa.Array) -> pa.Array:
    """Drop leftover quotation marks, and the apostrophe that disarms a formula."""
    return pc.replace_substring_regex(texts, r"""(?s)^=?"([^"]*)"$|^'([-+=@].*)$""", r"\1\2")


def spell(value: float | str) -> str:
    """Write a number as a label: 1.0 is `1`."""
    return value if isinstance(value, str) else repr(float(value) + 0.0).removesuffix(".0")


def fold(label: str) -> str:
    """Reduce a label to what its like have in common: `YES ` and `yes`, `1.0` and `1`."""
    label = " ".join(label.lower().replace("−", "-").split()).rstrip(".")
    return (
        spell(float(label.replace(",", ".")))
        if re.fullmatch(r"[-+]?\d+([.,]\d+)?", label)
        else label
    )
