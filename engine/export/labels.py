"""What an export takes from the real table word for word, for its owner to read first."""

import re

from engine.data.columns import BLANK, Column
from engine.data.dataset import Schema
from engine.ingest.readers.spelling import GAPS
from engine.wording import listed

CODE = re.compile(r"[-.,\d]*|[A-Za-z]")
"""A number, or one of the letters that Stata and SAS have for gaps."""
LOOK_THROUGH = (
    "These column names and labels leave exactly as they are in your table. If one names a person "
    "or a small place, leave its column out."
)


def verbatim_labels(schema: Schema) -> dict[str, tuple[str, ...]]:
    """List each exported column's levels, value labels, words for a gap, unit and own label."""
    return {column.name: _labels(column) for column in schema.written}


def _labels(column: Column) -> tuple[str, ...]:
    spelling = column.spelling
    meanings = dict(spelling.declared.value_labels).values() if spelling.declared else ()
    words = (
        text for text, _ in spelling.gaps if text.lower() not in GAPS and not CODE.fullmatch(text)
    )
    texts = dict.fromkeys((*column.levels, *meanings, *words, spelling.unit, spelling.label))
    return tuple(text for text in texts if text not in ("", BLANK))


def birth_date_warning(schema: Schema) -> str | None:
    names = [column.name for column in schema.used if column.is_birth_date]
    if not names:
        return None
    return (
        f"{listed(names)} {'holds' if len(names) == 1 else 'hold'} dates of birth. The file's are "
        "drawn anew, though one can equal a real one by chance."
    )
