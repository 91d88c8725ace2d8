"""Whether labels are people's names, by how they are spelled."""

import re
from collections.abc import Callable, Sequence

from engine.ingest.identifiers.words import plain, words

FEWEST_INITIALS = 8
"""Fewer labels such as I.V. and P.O. are more likely abbreviations."""

_WORD = r"[^\W\d_][^\W\d_'’-]*(?:['’ -][^\W\d_]+){0,2}"
INITIALS = re.compile(r"([A-ZÀ-Þ]\.[ -]?){1,3}[A-ZÀ-Þ]\.?")
WITH_INITIAL = re.compile(
    rf"(?=[^,]{{4}}){_WORD}, ?[A-Z]\.?( ?[A-Z]\.)?|(?=[^ ]{{4}}){_WORD} ([A-Z]\.){{1,2}}"
    r"|([A-Z]\. ?){1,3}((van|de|der|den|von|da|di) )*[A-ZÀ-Þ][^\W\d_]{2,}"
)
WITH_DEGREE = re.compile(rf"(?=[^ ]{{3}}){_WORD},? (MD|M\.D\.|DO|RN|NP|PhD|MBBS|FRCS|PA-C)")


def share(labels: Sequence[str], fits: Callable[[str], object]) -> float:
    return sum(bool(fits(label)) for label in labels) / len(labels)


def is_answer(label: str) -> bool:
    """Tell whether a label is plainly nobody's name: `yes`, `trainee`, `surgeon B`, `3`."""
    known = words("answers", "staff")
    parts = plain(label)
    if _is_titled(label) or INITIALS.fullmatch(label):
        return False
    return all(part in known or len(part) == 1 or part.isdecimal() for part in parts)


def are_signed(labels: Sequence[str]) -> bool:
    """Tell whether most labels have a title, a degree or initials: `Dr Ames`, `AMES, T`."""

    def is_signed(label: str) -> bool:
        if _is_titled(label):
            return True
        spelled = WITH_INITIAL.fullmatch(label) or WITH_DEGREE.fullmatch(label)
        # S. Aureus is a germ.
        return bool(spelled) and not any(len(w) > 2 and w in words("answers") for w in plain(label))

    initials = len(labels) >= FEWEST_INITIALS and share(labels, INITIALS.fullmatch) > 0.8
    return initials or share(labels, is_signed) > 0.5


def are_common_names(labels: Sequence[str]) -> bool:
    def is_known(label: str) -> bool:
        parts = plain(label)
        # A short word in capitals, such as ANA or AMY, is more likely a laboratory test.
        if len(parts) > 4 or re.search(r"\d", label) or (len(label) < 5 and not label.istitle()):
            return False
        return not words("given_names", "surnames").isdisjoint(parts)

    return share(labels, is_known) >= max(min(2 / len(labels), 1), 0.25)


def are_capitalised(labels: Sequence[str]) -> bool:
    """Tell whether nearly all are two or three capitalised words, as full names are."""
    return (
        share(labels, lambda x: re.fullmatch(r"[^\s\d]+( [^\s\d]+){1,2}", x) and x.istitle()) >= 0.8
    )


def _is_titled(label: str) -> bool:
    # In capitals, MS, MR and PD are diseases.
    found = re.match(r"([A-Z][a-zñ.]+|DR|PROF|dr\.|prof\.)(?:(?<=\.)|[. ]) ?[^\W\d]{2}", label)
    found = found or re.match(r"([A-Z][a-z]+)\.? [A-Z]\. ?[^\W\d]{2}", label)
    return bool(found) and " ".join(plain(found[1] if found else "")) in words("titles")
