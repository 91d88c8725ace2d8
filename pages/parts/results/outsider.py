"""Naming what an outsider knows of a patient, and what they must not learn."""

from engine.api.comparison import Comparison
from engine.data.outsider import Outsider
from pages.parts.shell import fields
from pages.parts.shell.view import about_table


def pick_outsider(view: Comparison) -> Outsider:
    """Ask what an outsider knows. The address holds it, so the checks and the export share it."""
    schema = view.results.schema
    names = [column.name for column in schema.used]
    known, sensitive = (
        fields.several(label, names, about_table(view, key), usual, placeholder="Any")
        for label, usual, key in (
            ("Columns an outsider could know", schema.outsider.known, "known"),
            ("Sensitive columns", schema.outsider.sensitive, "sensitive"),
        )
    )
    return Outsider(known=tuple(known), sensitive=tuple(sensitive)).among(names)
