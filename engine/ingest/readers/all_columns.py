"""All of a table's columns, read. What one column leaves in doubt, the others may settle."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.numeric import SECONDS_A_DAY
from engine.data.spellings import Origin
from engine.ingest.choices import FileChoices, Question
from engine.ingest.identifiers.headers import mentions
from engine.ingest.readers.column_reader import ColumnReader
from engine.ingest.readers.raw_table import RawTable, Remark
from engine.ingest.readers.values import Doubt, Form, Values

CENTURY = 36_525 * SECONDS_A_DAY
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
    table: RawTable, readers: Sequence[ColumnReader], choices: FileChoices
) -> list[Values]:
    columns = [reader.read(choices.decimal, choices.date_order) for reader in readers]
    shown = {values.shows for values in columns}
    for index, (reader, values) in enumerate(zip(readers, columns, strict=True)):
        if values.doubt and not reader.choice.left_out:
            columns[index] = _settled(reader, values.doubt, shown, table.origin)
    return _born_first(columns)


def _settled(reader: ColumnReader, doubt: Doubt, shown: set[str | None], origin: Origin) -> Values:
    name, setting = reader.name, doubt.setting
    answer = _answer(doubt, shown, origin.separator if origin.format == "csv" else None)
    if answer is None:
        raise Question(
            QUESTIONS[setting].format(name=name, line=doubt.line), setting, ANSWERS[setting]
        )
    if setting == "date_order":
        return reader.read(None, answer)
    values = reader.read(answer, None)
    if doubt.has_comma == (answer == "comma"):
        return values
    remark = Remark(
        f"In {name}, a {'comma' if doubt.has_comma else 'point'} was read as a mark of thousands.",
        f"See line {doubt.line}. If it comes before decimals, choose the decimal mark.",
        name,
    )
    return replace(values, remarks=(*values.remarks, remark))


def _answer(doubt: Doubt, shown: set[str | None], separator: str | None) -> str | None:
    answers = [answer for answer in ANSWERS[doubt.setting] if answer in shown]
    has_comma = doubt.has_comma
    if doubt.setting == "decimal" and separator is None:
        # A file's true numbers say nothing of how its author spelled those kept as text.
        if "comma" in answers:
            return "comma" if has_comma else None
        return None if has_comma else "point"
    if answers or doubt.setting == "date_order":
        return answers[0] if len(answers) == 1 else None
    return "point" if (separator == "," if has_comma else separator != ";") else None


def _born_first(columns: list[Values]) -> list[Values]:
    """Among all ages, a two-digit birth after the row's last date was a century before."""
    dates = [v for v in columns if v.form is Form.DATE and len(v.given)]
    births = [v for v in dates if mentions(v.name, "birth")]
    past = (np.where(v.numbers < time.time(), v.numbers, np.nan) for v in dates if v not in births)
    if not (events := list(past)):
        return columns
    for born in births:
        if "%y" in getattr(born.notation, "pattern", "") and np.ptp(born.given) > CENTURY / 2:
            late = born.numbers > np.fmax.reduce(events)
            columns[columns.index(born)] = replace(born, numbers=born.numbers - late * CENTURY)
    return columns
