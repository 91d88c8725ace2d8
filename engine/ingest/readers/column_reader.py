"""Whether a column holds numbers, dates or labels, and which of its cells are gaps."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import CATEGORIES, NUMBERS, PRIVATE, Kind
from engine.data.numeric import Integers
from engine.errors import Refusal
from engine.ingest.choices import ColumnChoice
from engine.ingest.readers.dates import dates_in_numbers, impossible, parse_dates
from engine.ingest.readers.numbers import plain_numbers
from engine.ingest.readers.raw_table import RawColumn, Remark, counted, on_lines
from engine.ingest.readers.spelling import DASHES, FEW_VALUES, GAPS, Flags, fold, matches, tidy
from engine.ingest.readers.texts import Texts
from engine.ingest.readers.values import Form, Values

NAMED_AS_DATE = re.compile(
    r"(?i)(^|[^a-z])(date|dob|fecha|born|admitted|discharged|seen|enrolled|timestamp)"
    r"|(date|datum|_dt|_at|_on)($|[^a-z])"
)


@dataclass(frozen=True, eq=False)
class ColumnReader:
    """Reads a column as its values suggest, or as the kind that was chosen for it."""

    name: str
    raw: RawColumn
    lines: Integers
    choice: ColumnChoice

    def read(self, decimal: str | None, date_order: str | None) -> Values:
        cells = self.raw.cells
        if pa.types.is_timestamp(cells.type):
            values = Values(self.name, Form.DATE, np.asarray(cells.cast(pa.int64()), float))
        elif pa.types.is_floating(cells.type):
            numbers = np.asarray(cells)
            values = Values(self.name, Form.NUMBER, np.where(np.isinf(numbers), np.nan, numbers))
        elif plain := plain_numbers(cells):
            values = Values(self.name, Form.NUMBER, plain.values, shows=plain.mark)
        else:
            values = self._from_text(decimal, date_order)
        if values.form is Form.NUMBER:
            values = self._numbers(values)
        if values.form is Form.DATE:
            values = self._dates(values)
        wanted = Form.DATE if self.choice.kind is Kind.DATE else Form.NUMBER
        if self._must_be_measured and values.form is not wanted and len(values.given):
            raise Refusal(f"{self.name} holds {values.form.value}, not {wanted.value}.")
        return values

    @property
    def _must_be_measured(self) -> bool:
        return self.choice.kind in NUMBERS | {Kind.DATE}

    def _from_text(self, decimal: str | None, date_order: str | None) -> Values:
        encoded = self.raw.cells.fill_null("").dictionary_encode()
        texts, codes = tidy(encoded.dictionary), np.asarray(encoded.indices)
        kept = ~self._gaps(texts)
        texts = texts.filter(kept)
        if not len(texts):
            return Values(self.name, Form.NUMBER, np.full(len(codes), np.nan))
        column = Texts(self.name, texts, np.where(kept, kept.cumsum() - 1, -1)[codes], self.lines)
        if self.choice.kind in PRIVATE:
            return column.as_labels()
        try:
            dates = column.as_dates(date_order, self._accepts(column))
        except Refusal:
            if not self.choice.left_out:
                raise
            dates = None
        return (
            dates
            or column.as_numbers(decimal, self._accepts(column), insist=self._must_be_measured)
            or column.as_labels()
        )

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

    def _numbers(self, values: Values) -> Values:
        codes = [fold(code) for code in self.choice.missing or ()]
        missing = pd.to_numeric(codes, errors="coerce")
        if len(missing):
            coded = np.isin(values.numbers, missing)
            values = replace(values, numbers=np.where(coded, np.nan, values.numbers))
        if self.choice.kind not in (None, Kind.DATE):
            return values
        named = self.choice.kind is Kind.DATE or bool(NAMED_AS_DATE.search(self.name))
        seconds = dates_in_numbers(values.numbers, named_as_date=named)
        if seconds is None:
            return values
        remark = Remark(f"In {self.name}, numbers were read as dates.", column=self.name)
        return Values(self.name, Form.DATE, seconds, remarks=(*values.remarks, remark))

    def _dates(self, values: Values) -> Values:
        codes = parse_dates(pa.array([*(self.choice.missing or ()), ""]), "day-first").values
        seconds = np.where(np.isin(values.numbers, codes), np.nan, values.numbers)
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
