"""Whether a column holds numbers, dates or labels, and which of its cells are gaps."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import CATEGORIES, NUMBERS, PRIVATE, Kind
from engine.data.notations.calendar import impossible
from engine.data.notations.compounds import Clock, Pair, Weeks
from engine.data.notations.dates import Date
from engine.data.notations.numbers import WITH_UNIT, Number, units_of
from engine.data.notations.numeric_dates import DayCount, DigitDate
from engine.data.notations.protocol import FEW_VALUES, SAMPLE, Clues, Flags, Notation, matches
from engine.data.numeric import Integers
from engine.errors import Refusal
from engine.ingest.choices import ColumnChoice
from engine.ingest.identifiers.headers import Hint, hint, mentions
from engine.ingest.readers.raw_table import RawColumn, Remark, counted, on_lines
from engine.ingest.readers.spelling import DASHES, GAPS, fold, tidy
from engine.ingest.readers.texts import Texts
from engine.ingest.readers.values import Form, Values

NOTATIONS = (Date, DigitDate, DayCount, Clock, Weeks, Pair, Number)
"""The first that fits is the column's."""
NUMBERING = (Hint.PATIENT_NUMBER, Hint.NUMBER, Hint.CONTACT)
LETTERS = set("abcdefhijknopqrstuvwxyz")
"""Unlike g, l and m, these after a number make it a label, as of bed 12a."""
MIXED_UNITS = "numbers have different units, so they were read as labels. Convert them to one unit"
DIAGNOSIS = r"^([VE]\d{2,3}|\d{2,3})([.]\d{1,2})?$"
NAMED_AS_DIAGNOSIS = re.compile(
    r"(?i)(^|[^a-z])(icd|cie|cim)(?![a-z])|(\b|_)code$"
    r"|^((main|primary|principal|secondary|discharge|haupt|neben)[ _]?)?"
    r"(dx|diag(nos[a-z]{1,4})?)[\W_]*(code)?[\W_]*\d*$"
)
NAMED_AS_DATE = re.compile(
    r"(?i)(^|[^a-z])(date|dob|fecha|born|admitted|discharged|seen|enrolled|timestamp)"
    r"|(date|datum|_dt|dtc|dtm|_at|_on)($|[^a-z])"
)


@dataclass(frozen=True, eq=False)
class ColumnReader:
    """Reads a column as its values suggest, or as the kind that was chosen for it."""

    name: str
    raw: RawColumn
    lines: Integers
    choice: ColumnChoice
    like: Notation | None = None
    """The notation that the column is known to have, from the real table or the rest of a pair."""

    def read(self, decimal: str | None, date_order: str | None) -> Values:
        is_birth = mentions(self.name, "birth")
        is_date = is_birth or self.choice.kind is Kind.DATE or bool(NAMED_AS_DATE.search(self.name))
        is_timed = self.raw.notation is not None and self.choice.kind is None
        is_measured = self._must_be_measured or is_timed
        clues = Clues(decimal, date_order, is_date, is_birth, is_measured, self.like)
        values = self._as_typed(clues) or self._from_text(clues)
        if values.form is Form.NUMBER:
            values = self.without_codes(values)
        if values.form is Form.DATE:
            values = self._dates(values)
        wanted = Form.DATE if self.choice.kind is Kind.DATE else Form.NUMBER
        if self._must_be_measured and values.form is not wanted and len(values.given):
            raise Refusal(f"{self.name} holds {values.form.value}, not {wanted.value}.")
        return values

    @property
    def _must_be_measured(self) -> bool:
        return self.choice.kind in NUMBERS | {Kind.DATE}

    def _as_typed(self, clues: Clues) -> Values | None:
        """The quick way, for dates and for numbers that can be nothing else."""
        cells = self.raw.cells
        if pa.types.is_timestamp(cells.type):
            seconds = np.asarray(cells.cast(pa.int64()), float)
            return Values(self.name, Form.DATE, seconds, notation=self.raw.notation)
        if pa.types.is_floating(cells.type):
            numbers = np.asarray(cells)
            values = Values(self.name, Form.NUMBER, np.where(np.isinf(numbers), np.nan, numbers))
        elif (plain := Number.read_plain(cells)) and not self._are_diagnoses:
            values = Values(
                self.name, Form.NUMBER, plain.values, shows=plain.shows, notation=plain.notation
            )
        else:
            return None
        first = values.given[:SAMPLE]
        if DigitDate not in self._notations or not len(first):
            return values
        return (
            values
            if np.median(first) < (10_000 if clues.is_date else 1_01_1900)
            else self._dated(values, clues)
        )

    def _dated(self, numbers: Values, clues: Clues) -> Values:
        """Large numbers as dates, if they are that."""
        cells = self.raw.cells
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(
                np.isnan(numbers.numbers), None, Number().spell(np.nan_to_num(numbers.numbers))
            )
        column = self._texts(cells)
        found = (column.read(one, clues, self._accepts(column)) for one in (DigitDate, DayCount))
        return next(filter(None, found), numbers) if len(column.texts) else numbers

    def _from_text(self, clues: Clues) -> Values:
        column = self._texts(self.raw.cells)
        if not len(column.texts):
            return Values(self.name, Form.NUMBER, np.full(len(self.lines), np.nan))
        if self.choice.kind in PRIVATE or self._are_diagnoses:
            return column.as_labels()
        try:
            found = (column.read(one, clues, self._accepts(column)) for one in self._notations)
            if values := next(filter(None, found), None):
                return values
        except Refusal:
            if not self.choice.left_out:
                raise
        texts = column.texts
        are_measured = (
            len(texts) > 2 * FEW_VALUES and matches(texts[:SAMPLE], WITH_UNIT).mean() > 0.9
        )
        is_mixed = are_measured and self.choice.kind is None and not units_of(texts) <= LETTERS
        return column.as_labels(*[MIXED_UNITS] * bool(is_mixed))

    @cached_property
    def _notations(self) -> tuple[type[Notation], ...]:
        if self.raw.order:
            return (Number,)
        kind = self.choice.kind
        # A record number such as 123/21 or 202401310007 is neither a pair nor a time.
        is_plain = kind in CATEGORIES if kind else hint(self.name) in NUMBERING
        if is_plain:
            return (Date, Number)
        return tuple(
            one for one in NOTATIONS if one is Date or not (one.holds_dates and kind in NUMBERS)
        )

    @cached_property
    def _are_diagnoses(self) -> bool:
        """Codes such as 038.9 and 345.10, of which every digit counts, are labels."""
        some = pc.utf8_trim_whitespace(self.raw.cells[: 10 * SAMPLE].drop_null())
        some = some.filter(~self._gaps(some))
        if self._must_be_measured or not len(some) or matches(some, DIAGNOSIS).mean() < 0.95:
            return False
        levels = self.choice.levels
        if NAMED_AS_DIAGNOSIS.search(self.name) or len(set(map(fold, levels))) < len(levels):
            return bool(matches(some, "[.]").any())
        # Numbers of varying precision have no zeros at either end, but for one as in 80.0.
        is_varied = all(matches(some, rf"[.]\d{{{n}}}$").mean() > 0.1 for n in (1, 2))
        are_few = len(some.unique()) < len(some) / 3 and matches(some, r"^\w{3}\b").all()
        has_zeros = matches(some, r"[.]\d0$").any() or all(
            matches(some, shape).any() for shape in (r"[.]0$", r"^\d+$")
        )
        return bool(is_varied and (matches(some, r"^0\d").any() or (are_few and has_zeros)))

    def _texts(self, cells: pa.Array) -> Texts:
        encoded = cells.fill_null("").dictionary_encode()
        texts, codes = tidy(encoded.dictionary), np.asarray(encoded.indices)
        kept = ~self._gaps(texts)
        places = np.where(kept, kept.cumsum() - 1, -1)
        return Texts(self.name, texts.filter(kept), places[codes], self.lines)

    def _gaps(self, texts: pa.Array) -> Flags:
        gaps = {""} if self.choice.na_is_level else set(GAPS)
        if matches(texts, r"^\(?\+[-+/]*\)?$").any():
            gaps -= DASHES
        gaps -= set(map(fold, self.choice.levels))
        gaps |= {code.strip().lower() for code in self.choice.missing or ()}
        return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(gaps))))

    def _accepts(self, column: Texts) -> Callable[[Flags], bool]:
        """Whether so many values fit a form that the rest are slips, and not further labels."""

        def accepts(fits: Flags) -> bool:
            if fits.all() or not fits.any() or self.choice.kind in CATEGORIES:
                return bool(fits.all())
            share = column.counts[fits].sum() / column.counts.sum()
            if self._must_be_measured:
                return share > 0.5
            # Slips are few, or they are a few words such as "not done"; codes such as V45 are not.
            words = (~fits).sum() <= 5 and not matches(column.texts.filter(~fits), r"\d").any()
            return fits.sum() > FEW_VALUES and (share >= 0.95 or (words and share > 0.2))

        return accepts

    def without_codes(self, values: Values) -> Values:
        """Turn the numbers that were chosen as missing into gaps."""
        codes = [fold(code) for code in self.choice.missing or ()]
        missing = pd.to_numeric(codes, errors="coerce")
        if not len(missing):
            return values
        coded = np.isin(values.numbers, missing)
        return replace(values, numbers=np.where(coded, np.nan, values.numbers))

    def _dates(self, values: Values) -> Values:
        texts = pa.array(self.choice.missing or (), pa.string())
        codes = Date.read(texts, Clues(date_order="day-first")) if len(texts) else None
        seconds = np.where(
            np.isin(values.numbers, codes.values if codes else ()), np.nan, values.numbers
        )
        wrong = impossible(seconds)
        if not wrong.any():
            return replace(values, numbers=seconds)
        examples = ", ".join(values.spelled(seconds[wrong][:3]))
        remark = Remark(
            f"In {self.name}, impossible dates became gaps ({counted(wrong.sum(), 'rows')}).",
            f"See {examples} on {on_lines(self.lines[wrong])}.",
            self.name,
        )
        seconds[wrong] = np.nan
        return replace(values, numbers=seconds, remarks=(*values.remarks, remark))
