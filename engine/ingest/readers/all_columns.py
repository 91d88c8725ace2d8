"""All of a table's columns, read. What one column leaves in doubt, the others may settle."""

from collections.abc import Sequence

from engine.ingest.choices import Choices, Question
from engine.ingest.readers.column_reader import ColumnReader
from engine.ingest.readers.raw_table import RawTable
from engine.ingest.readers.values import Doubt, Values

ANSWERS = {
    "decimal": {"point": "A point, as in 1,234.5", "comma": "A comma, as in 1.234,5"},
    "date_order": {"day-first": "The day, as in 31/01", "month-first": "The month, as in 01/31"},
}
# Any value may identify a patient, so its line stands in for it.
QUESTIONS = {
    "decimal": "In {name} (see line {line}), does a point or a comma come before the decimals?",
    "date_order": "In {name} (see line {line}), does a date start with the day or the month?",
}


def column_names(table: RawTable) -> list[str]:
    """Make names unique: `column3` for a column without one, `weight (2)` for a second."""
    names: dict[str, None] = {}
    for number, column in enumerate(table.columns, 1):
        name = base = " ".join((column.header or "").split()) or f"column{number}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)


def read_columns(
    table: RawTable, readers: Sequence[ColumnReader], choices: Choices
) -> list[Values]:
    columns = [reader.read(choices.decimal, choices.date_order) for reader in readers]
    shown = {values.shows for values in columns}
    for index, (reader, values) in enumerate(zip(readers, columns, strict=True)):
        if values.doubt and not reader.choice.left_out:
            answer = _settle(values.doubt, shown, table.separator)
            if answer is None:
                setting = values.doubt.setting
                asked = QUESTIONS[setting].format(name=values.name, line=values.doubt.line)
                raise Question(asked, setting, ANSWERS[setting])
            decimal = values.doubt.setting == "decimal"
            columns[index] = reader.read(answer, None) if decimal else reader.read(None, answer)
    return columns


def _settle(doubt: Doubt, shown: set[str | None], separator: str | None) -> str | None:
    answers = [answer for answer in ANSWERS[doubt.setting] if answer in shown]
    if doubt.setting == "date_order":
        return answers[0] if len(answers) == 1 else None
    has_comma = doubt.has_comma
    if separator is None:
        # A file's true numbers say nothing of how its author spelled those kept as text.
        return (
            ("comma" if has_comma else None)
            if "comma" in answers
            else (None if has_comma else "point")
        )
    if len(answers) == 1:
        return answers[0]
    return "point" if (separator == "," if has_comma else separator != ";") else None
