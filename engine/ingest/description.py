"""A table as it was read: each column's kind and values, before any split or pooling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.data.columns import CATEGORIES, NUMBERS, PRIVATE, Column, Kind, find_name
from engine.data.notations.compounds import Pair
from engine.data.numeric import SECONDS_A_DAY
from engine.data.periods import find_period
from engine.data.spellings import Origin, second_name
from engine.errors import Refusal
from engine.ingest.choices import NO_PATIENT, Choices, ColumnChoice
from engine.ingest.column_kinds import find_decimals, find_kind
from engine.ingest.identifiers.headers import Hint, hint
from engine.ingest.identifiers.private_columns import (
    RECORD_NUMBERS,
    Private,
    find_echoes,
    find_private,
)
from engine.ingest.missing_codes import find_codes, suspicions
from engine.ingest.patients.finder import Finder, Patients
from engine.ingest.patients.traits import Trait, find_traits
from engine.ingest.readers.all_columns import column_names, read_columns
from engine.ingest.readers.column_reader import MIXED_UNITS, NAMED_AS_DIAGNOSIS, ColumnReader
from engine.ingest.readers.raw_table import RawColumn, RawTable, Remark
from engine.ingest.readers.values import Form, Values

CODES = re.compile(r"(?i)(\b|_)(code$|icd)")
WHY = {Kind.EMPTY: "empty, or nearly so", Kind.CONSTANT: "only one value"}


@dataclass(frozen=True, eq=False)
class Described:
    column: Column
    """Without levels: those depend on the training rows."""
    values: Values
    choice: ColumnChoice
    set_aside: str = ""
    """Why it is not modelled."""

    @property
    def can_be_cut(self) -> bool:
        return self.values.form is Form.NUMBER and len(self.values.distinct) > 2

    @property
    def gaps(self) -> int:
        return len(self.values.numbers) - len(self.values.given)


@dataclass(frozen=True, eq=False)
class Description:
    name: str
    columns: tuple[Described, ...]
    patients: Patients | None
    """Where some have several rows."""
    remarks: tuple[Remark, ...]
    origin: Origin
    raw: dict[str, RawColumn]
    """Each column as the file holds it."""

    @property
    def rows(self) -> int:
        return len(self.columns[0].values.numbers)

    @property
    def patient_count(self) -> int:
        return self.patients.count if self.patients else self.rows

    def find(self, name: str, role: str) -> Described:
        names = [described.column.name for described in self.columns]
        return self.columns[names.index(_resolve(name, names, role))]


def describe(table: RawTable, choices: Choices) -> Description:
    readers, values = _read(table, choices)
    remarks = list(table.remarks)
    found_codes = find_codes(values)
    for index, reader in enumerate(readers):
        if reader.name in found_codes and reader.choice.missing is None and not reader.raw.order:
            codes, what = found_codes[reader.name]
            readers[index] = replace(
                reader, choice=reader.choice.model_copy(update={"missing": codes})
            )
            read = values[index]
            detail = f"They are {' and '.join(codes)}."
            remark = Remark(f"In {reader.name}, {what} were read as gaps.", detail, reader.name)
            values[index] = replace(
                readers[index].without_codes(read), remarks=(*read.remarks, remark)
            )
    private = _private_columns(readers, values)
    traits = find_traits(values)
    patients, numbering = _patients(Finder(values, private, traits), choices.patient)
    for reader in readers:
        if reader.name in numbering and reader.choice.kind is None:
            private.setdefault(reader.name, RECORD_NUMBERS)
    columns = tuple(
        _described(reader, found, private.get(reader.name), traits.get(reader.name))
        for reader, found in zip(readers, values, strict=True)
    )
    remarks += [remark for described in columns for remark in _remarks(described)]
    if patients:
        remarks = [*(remark.uncounted() for remark in remarks), _about(patients)]
    raw = {reader.name: reader.raw for reader in readers}
    return Description(table.name, columns, patients, tuple(remarks), table.origin, raw)


def _read(table: RawTable, choices: Choices) -> tuple[list[ColumnReader], list[Values]]:
    """Each column's reader and values. A column of pairs is followed by its second numbers."""
    names = column_names(table)
    known = [*names, *filter(choices.columns.__contains__, map(second_name, names))]
    chosen = {
        _resolve(name, known, "A column in the choices"): c for name, c in choices.columns.items()
    }
    readers = [
        ColumnReader(name, raw, table.lines, chosen.get(name, ColumnChoice()))
        for name, raw in zip(names, table.columns, strict=True)
    ]
    found = []
    for reader, values in zip(readers, read_columns(table, readers, choices), strict=True):
        found.append((reader, values))
        if isinstance(values.notation, Pair) and not reader.choice.left_out:
            name, like = second_name(reader.name), Pair(is_second=True)
            choice = chosen.get(name, ColumnChoice(missing=reader.choice.missing))
            second = replace(reader, name=name, choice=choice, like=like)
            found.append((second, replace(second.read(None, None), remarks=())))
    return [reader for reader, _ in found], [values for _, values in found]


def _remarks(described: Described) -> list[Remark]:
    """Of a column that is set aside, only what may be the cause."""
    values = described.values
    if described.set_aside:
        return [remark for remark in values.remarks if MIXED_UNITS in remark.note]
    return [*values.remarks, *suspicions(values, has_codes=described.choice.missing is not None)]


def _patients(finder: Finder, choice: str | None) -> tuple[Patients | None, tuple[str, ...]]:
    """The patients, and the columns that number them."""
    table = {values.name: values for values in finder.table}
    if choice is None or (choice not in table and choice.lower() == NO_PATIENT):
        found = finder.find()
        # Saying that rows are not linked does not make a plain record number fit to leave.
        numbering = found.identifiers if found and (choice is None or found.is_sure) else ()
        return (found if choice is None else None), numbering
    wanted = [choice] if find_name(choice, list(table)) else choice.split(",")
    names = [_resolve(name.strip(), list(table), "The patient's column") for name in wanted]
    found = finder.chosen([table[name] for name in names])
    is_number = len(names) == 1 and names[0] not in finder.traits
    return found, (*(names if is_number else ()), *(found.identifiers if found else ()))


def _about(patients: Patients) -> Remark:
    if patients.is_sure:
        return Remark(
            f"Rows with {patients.sameness} count as one patient, on one side of the split."
        )
    return Remark(
        f"Rows with {patients.sameness} may be one patient's. They are split and protected as if "
        "they were, but labels are pooled by rows. Settle it in the review, or with "
        f'--patient "{",".join(patients.columns)}" or --patient {NO_PATIENT}.'
    )


def _resolve(wanted: str, names: Sequence[str], role: str) -> str:
    name = find_name(wanted, names) or find_name(f"column{wanted}", names)
    if name is None:
        raise Refusal(f"{role} must be one of {', '.join(names)}; got {wanted}.")
    return name


def _private_columns(
    readers: Sequence[ColumnReader], table: Sequence[Values]
) -> dict[str, Private]:
    found = [_private(r.choice, values, table) for r, values in zip(readers, table, strict=True)]
    echoes = find_echoes(table, found)
    return {
        reader.name: private
        for reader, own in zip(readers, found, strict=True)
        if (private := own or (echoes.get(reader.name) if reader.choice.kind is None else None))
    }


def _private(choice: ColumnChoice, values: Values, table: Sequence[Values]) -> Private | None:
    if choice.kind is None and values.notation and values.notation.is_compound:
        return None
    if choice.kind is None:
        return find_private(values, table)
    if choice.kind not in PRIVATE:
        return None
    found = find_private(values, table)
    names_patient = found.names_patient if found else choice.kind is Kind.IDENTIFIER
    return Private(f"marked as {choice.kind}", choice.kind, names_patient)


def _described(
    reader: ColumnReader, values: Values, private: Private | None, trait: Trait | None
) -> Described:
    choice = reader.choice
    kind = private.kind if private else _kind(reader, values)
    header = reader.raw.header
    column = Column(
        name=reader.name,
        kind=kind,
        header=None if header == reader.name else header,
        decimals=find_decimals(values.distinct) if kind is Kind.CONTINUOUS else None,
        has_time=kind is Kind.DATE and bool((values.distinct % SECONDS_A_DAY).any()),
        period=find_period(values.distinct, values.notation) if kind is Kind.DATE else None,
        is_birth_date=kind is Kind.DATE and trait is Trait.BIRTH,
        left_out=choice.left_out,
        missing_codes=() if private or choice.left_out else choice.missing or (),
    )
    why = (
        private.reason
        if private
        else "left out by choice"
        if choice.left_out
        else WHY.get(kind, "")
    )
    return Described(
        column, values, choice.model_copy(update={"levels": choice.levels or reader.raw.order}), why
    )


def _kind(reader: ColumnReader, values: Values) -> Kind:
    found, chosen = find_kind(values), reader.choice.kind
    if chosen is None or found is Kind.EMPTY:
        if values.notation and values.notation.is_compound and found in CATEGORIES:
            return Kind.INTEGER if values.whole else Kind.CONTINUOUS
        if found in NUMBERS and reader.raw.declared and reader.raw.order:
            return Kind.ORDINAL
        if found is Kind.CONTINUOUS and NAMED_AS_DIAGNOSIS.search(reader.name):
            return Kind.NOMINAL
        if found is Kind.INTEGER and (
            hint(reader.name) is Hint.NUMBER or CODES.search(reader.name)
        ):
            return Kind.NOMINAL
        ordered = reader.raw.ordinal or reader.choice.levels
        return Kind.ORDINAL if found is Kind.NOMINAL and ordered else found
    faults = {
        Kind.BINARY: len(values.distinct) > 2 and "it has more than two values",
        Kind.CONSTANT: len(values.distinct) > 1 and "it has more than one value",
        Kind.INTEGER: not values.whole and "some of its values have decimals",
    }
    if fault := faults.get(chosen):
        raise Refusal(f"{reader.name} cannot be {chosen}: {fault}.")
    return chosen
