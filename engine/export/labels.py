"""What an export takes from the real table word for word, for its owner to read first."""

from engine.data.columns import BLANK
from engine.data.dataset import Schema
from engine.wording import listed

LOOK_THROUGH = (
    "These column names and labels leave exactly as they are in your table. If one names a person "
    "or a small place, leave its column out."
)


def verbatim_labels(schema: Schema) -> dict[str, tuple[str, ...]]:
    """List each exported column's labels. A number or a date has none, but its name leaves too."""
    return {
        column.name: tuple(level for level in column.levels if level != BLANK)
        for column in schema.written
    }


def birth_date_warning(schema: Schema) -> str | None:
    names = [column.name for column in schema.used if column.is_birth_date]
    if not names:
        return None
    return (
        f"{listed(names)} {'holds' if len(names) == 1 else 'hold'} dates of birth. The file's are "
        "drawn anew, though one can equal a real one by chance."
    )
