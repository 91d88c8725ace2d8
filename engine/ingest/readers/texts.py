"""A column of text, read by way of its distinct texts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.numeric import Floats, Integers
from engine.errors import Refusal
from engine.ingest.readers.dates import parse_dates
from engine.ingest.readers.numbers import parse_numbers, plain_numbers
from engine.ingest.readers.raw_table import Remark, counted, on_lines
from engine.ingest.readers.spelling import FEW_VALUES, Flags, matches
from engine.ingest.readers.values import Doubt, Form, Values


@dataclass(frozen=True, eq=False)
class Texts:
    """A column as its distinct texts, and each row's index among them (-1 for a gap)."""

    name: str
    texts: pa.Array
    codes: Integers
    lines: Integers

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def as_dates(self, order: str | None, accepts: Callable[[Flags], bool]) -> Values | None:
        dates = parse_dates(self.texts, order)
        valid = ~np.isnan(dates.values)
        if not accepts(dates.like_dates) or (valid.mean() < 0.5 and not dates.mixed):
            return None
        if dates.mixed:
            raise Refusal(
                f"{self.name} has some dates with the day first and some with the month first. "
                "Save them one way, best as 2024-01-31, or leave the column out."
            )
        remarks = self._tell(~valid, f"In {self.name}, entries that are no dates became gaps")
        if dates.short_years:
            note = f"In {self.name}, two-digit years were read as within the last 100 years."
            remarks += (Remark(note, column=self.name),)
        doubt = self._doubt("date_order", dates.doubt)
        return Values(
            self.name, Form.DATE, self._rows(dates.values), None, remarks, dates.order, doubt
        )

    def as_numbers(
        self, decimal: str | None, accepts: Callable[[Flags], bool], *, insist: bool
    ) -> Values | None:
        if plain := plain_numbers(self.texts):
            return Values(self.name, Form.NUMBER, self._rows(plain.values), shows=plain.mark)
        numbers = parse_numbers(self.texts, decimal)
        valid = ~np.isnan(numbers.values)
        if not accepts(valid):
            return None
        limits = valid & numbers.limits
        # Bands (<40), doses (5 mg) and codes (07) are labels where few. So are long codes.
        padded = matches(self.texts, r"^0\d+$").any()
        few = len(self.texts) <= FEW_VALUES and (padded or numbers.unit or limits.any())
        if not insist and (few or matches(self.texts, r"^0\d{3,}$").any()):
            return None
        remarks = self._tell(~valid, f"In {self.name}, entries that are no numbers became gaps")
        remarks += self._tell(limits, f"In {self.name}, a limit (< or >) was read as its number")
        if numbers.unit:
            remarks += (Remark(f"In {self.name}, the unit was dropped.", column=self.name),)
        doubt = self._doubt("decimal", numbers.doubt)
        values = self._rows(numbers.values)
        return Values(self.name, Form.NUMBER, values, None, remarks, numbers.mark, doubt)

    def as_labels(self) -> Values:
        """Read `yes`, `YES` and `Yes.` as the commonest of them. Genotypes (Aa, aa) stay apart."""
        genotypes = matches(self.texts, "^[a-zA-Z]/?[a-zA-Z]$").all() and all(
            len(set(text.lower()) - {"/"}) == 1 for text in self.texts.to_pylist()
        )
        keys = self.texts if genotypes else pc.utf8_rtrim(pc.utf8_lower(self.texts), ".")
        groups = keys.dictionary_encode()
        group = np.asarray(groups.indices)
        order = np.argsort(-self.counts, kind="stable")
        commonest = order[np.unique(group[order], return_index=True)[1]]
        remarks: tuple[Remark, ...] = ()
        if len(commonest) < len(self.texts.unique()):
            note = f"In {self.name}, spellings of one label (Yes, YES, yes.) were read as one."
            remarks = (Remark(note, column=self.name),)
        return Values(self.name, Form.LABEL, self._rows(group), self.texts.take(commonest), remarks)

    def _rows(self, values: np.ndarray) -> Floats:
        return np.append(values, np.nan)[self.codes]

    def _tell(self, which: Flags, what: str) -> tuple[Remark, ...]:
        if not which.any():
            return ()
        lines = self.lines[self._rows(which) == 1]
        examples = ", ".join(f'"{text[:40]}"' for text in self.texts.filter(which)[:3].to_pylist())
        note = f"{what} ({counted(len(lines), 'rows')})."
        return (Remark(note, f"See {examples} on {on_lines(lines)}.", self.name),)

    def _doubt(self, setting: str, index: int | None) -> Doubt | None:
        if index is None:
            return None
        has_comma = "," in self.texts[index].as_py()
        return Doubt(setting, has_comma, self.lines[np.argmax(self.codes == index)])
