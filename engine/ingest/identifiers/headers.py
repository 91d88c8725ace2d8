"""What a column's name suggests about its values. The words themselves are in words.toml."""

import re
from enum import Enum, auto
from functools import cache

from engine.ingest.identifiers.words import any_of, plain, words


class Hint(Enum):
    PATIENT_NUMBER = auto()
    NUMBER = auto()
    """Of a row, a visit, a sample or something else."""
    PATIENT_NAME = auto()
    OTHER_NAME = auto()
    """Of a member of staff or a relative."""
    CONTACT = auto()
    """An address, a postcode or a telephone number."""
    NOTES = auto()
    CATEGORY = auto()
    MEASUREMENT = auto()
    NONE = auto()


def hint(name: str) -> Hint:
    spaced = _spaced(name)
    return next((found for found, fits in _patterns().items() if fits.search(spaced)), Hint.NONE)


def mentions(name: str, *lists: str) -> bool:
    """Tell whether the name has an entry of those lists among its words."""
    return bool(_as_word(*lists).search(_spaced(name)))


def is_only(name: str, *lists: str) -> bool:
    """Tell whether the name has nothing but entries of those lists."""
    return bool(re.fullmatch(rf"(?:{any_of(*lists)} ?){{1,6}}", _spaced(name)))


def is_called_number(name: str) -> bool:
    """Tell whether the name has a word for a number, alone or as in Polisnummer."""
    endings = tuple(word for word in words("number") if len(word) > 4)
    return mentions(name, "number") or _spaced(name).endswith(endings)


def _spaced(name: str) -> str:
    return " ".join(
        plain(re.sub(r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name))
    )


@cache
def _as_word(*lists: str) -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(*lists)}\b")


@cache
def _patterns() -> dict[Hint, re.Pattern[str]]:
    """The first that matches the name's words, joined by single spaces, holds."""
    person, thing, number = map(any_of, ("person", "thing", "number"))
    filler, staff, relative = map(any_of, ("filler", "staff", "relative"))

    def made_of(*parts: str) -> str:
        """Build a lookahead for a name with nothing but these, fillers and a count."""
        return rf"^(?=(?:(?:{'|'.join(parts)}|{filler}) ?){{1,6}}\d*$)"

    naming = any_of("name", "initials", "surname")
    # "N patients" and "number of patients" count them, where "numéro du patient" names one.
    numbering = rf"(?!(?:n|no|num|number) (?:of )?\w+s$){number} ?(?:{filler} )*"
    patterns = {
        Hint.OTHER_NAME: (
            rf"{made_of(staff, naming, person)}.*{staff}"
            rf"|\b(?:{staff}|{relative})(?: s)? ?{naming}$|\b{naming} (?:{filler} )*{relative}$"
        ),
        Hint.PATIENT_NUMBER: (
            rf"\b{person} ?{number}(?<! n)(?: \d+)?$|^{numbering}{person}$"
            r"|^(?:patient|paciente|paziente|subject|subj|participant|respondent|person|proband"
            rf"|individual|pid|eid|rid)$|\b{any_of('patient_number')}{number}?\b"
        ),
        Hint.NUMBER: (
            r"\b(?:id|ids|uid|uuid|guid|identifier|accession|barcode|iban)\b"
            rf"|^{thing} ?{number}(?<! n)$|^{numbering}{thing}$"
            r"|^(?:no|nr|#|index|idx|row|record|case|rownames|unnamed \d+)$"
        ),
        Hint.PATIENT_NAME: (
            rf"^(?:(?:{person}|{filler}|{naming}) ?){{0,4}}{naming}"
            rf"(?: ?(?:{person}|{filler})){{0,4}}(?: \d+)?$|\b{any_of('surname')}\b"
        ),
        Hint.CONTACT: (
            rf"\b{any_of('contact')}(?: ?(?:{number}|{any_of('contact')}|line))?"
            rf"(?: (?:{person}|{filler}))*(?: \d+)?$"
            rf"|^(?!.*\b{any_of('measurement')}\b).*\b{person}?{any_of('postcode')}\b"
        ),
        Hint.NOTES: _as_word("notes").pattern,
        Hint.MEASUREMENT: _as_word("measurement").pattern,
        Hint.CATEGORY: _as_word("category").pattern,
    }
    return {found: re.compile(pattern) for found, pattern in patterns.items()}
