"""What a column's name suggests about its values, in English and some other languages."""

import re
from enum import Enum, auto


class Hint(Enum):
    PATIENT_NUMBER = auto()
    NUMBER = auto()
    """Of a row, a visit, a sample or something else."""
    PATIENT_NAME = auto()
    CONTACT = auto()
    """An address or telephone number, or somebody else's name."""
    NOTES = auto()
    CATEGORY = auto()
    MEASUREMENT = auto()
    NONE = auto()


_PERSON = (
    "patient|patienten|paciente|pat|pt|subject|subj|usubj|participant|person|respondent|member"
    "|client|customer|user|proband|individual|child|student|employee|donor"
)
_THING = (
    "record|rec|case|fall|study|sample|specimen|visit|encounter|admission|hospital|chart|file|lab"
    "|row|serial|seq|sl|sr|s|account|insurance|policy|order|claim|card|licen[cs]e|registration"
)
_NUMBER = "id|no|nr|nbr|num|number|nummer|code|key|ref|identifier|#"
_NAME = "name|names|nom|nombre|nome|naam"
_STAFF = "doctor|dr|physician|surgeon|nurse|gp|clinician|consultant|provider|arzt|mother|father|kin"

# The first that matches the name's words, joined by single spaces, holds.
_PATTERNS = {
    Hint.PATIENT_NUMBER: (
        rf"\b({_PERSON}) ?({_NUMBER})( \d+)?$|^id ({_PERSON})$"
        r"|^(patient|subject|subj|participant|respondent|person|proband|individual|pid|eid|rid)$"
        r"|\b(mrn|ssn|seqn|nhs (no|number)|medical record|social security|passport|pseudonym)\b"
    ),
    Hint.NUMBER: (
        rf"\b(id|ids|uid|uuid|guid|identifier|accession|barcode|iban)\b|^({_THING}) ?({_NUMBER})$"
        r"|^(no|nr|#|index|idx|row|record|case|rownames|unnamed \d+)$"
    ),
    Hint.PATIENT_NAME: (
        rf"^(({_PERSON}|first|last|full|given|family|middle|maiden|sur|fore|vor|nach|f|l|s) ?)*"
        rf"({_NAME}|initials|prénom|prenom|apellidos?|cognome)( \d+| of patient)?$"
    ),
    Hint.CONTACT: (
        r"\b(e ?mail|(tele|cell)?phone|telefon\w*|tel|fax|post(al)? ?code|zip|zipcode|plz)"
        rf"( ({_NUMBER}|address|\d+))?$|\b(address|adresse|street|stra(ss|ß)e)( line)?( \d+)?$"
        rf"|\b({_STAFF}|contact)( s)? ?({_NAME})$|^({_STAFF}|next of kin|entered by)$"
    ),
    Hint.NOTES: r"\b(notes?|comments?|remarks?|free ?text|narrative|bemerkung(en)?|kommentar)\b",
    Hint.MEASUREMENT: (
        r"\b(age|count|total|sum|amount|costs?|charges?|price|income|salary|revenue|weight|height"
        r"|volume|area|score|level|load|dose|rate|time|duration|year|days?|seconds|minutes|ms"
        r"|steps|population|platelets?|plt|wbc|rbc|cells|copies|reads|value|measure\w*"
        r"|glucose|cholesterol|ferritin|pressure|\w*marker|assay|tit(er|re)|result|lab|serum|length"
        r"|concentration|size|distance|mg|ml|ul|kg|g|mm|cm|per|usd|eur|chf)\b"
    ),
    Hint.CATEGORY: (
        r"\b(diagnos\w+|dx|icd\w*|disease|condition|procedure|drug|medication|treatment|gene|type"
        r"|category|class|group|species|organism|occupation|job|city|town|county|country|state"
        r"|region|site|cent(er|re)|hospital|clinic|ward|department|specialty|cause|reason|product)\b"
    ),
}


def hint(name: str) -> Hint:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = " ".join(re.findall(r"[^\W\d_]+|\d+|#", spaced))
    return next(
        (found for found, pattern in _PATTERNS.items() if re.search(pattern, words)), Hint.NONE
    )
