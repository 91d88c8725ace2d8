"""A column of text, read by way of its distinct texts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.protocol import Clues, Flags, Notation, matches
from engine.data.numeric import Floats, Integers
from engine.errors import Refusal
from engine.ingest.readers.raw_table import Remark, counted, on_lines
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

    def read(
        self, notation: type[Notation], clues: Clues, accepts: Callable[[Flags], bool]
    ) -> Values | None:
        """Read the column in this notation, if `accepts` finds that enough of it fits."""
        parsed = notation.read(self.texts, clues)
        if parsed is None or not accepts(parsed.fits):
            return None
        if parsed.fault:
            raise Refusal(f"{self.name} {parsed.fault}")
        form, setting = (
            (Form.DATE, "date_order") if notation.holds_dates else (Form.NUMBER, "decimal")
        )
        notes = {f"entries that are no {form.value} became gaps": np.isnan(parsed.values)}
        remarks = (
            self._tell(*note) for note in {**notes, **parsed.notes}.items() if np.any(note[1])
        )
        return Values(
            self.name,
            form,
            self._rows(parsed.values),
            remarks=tuple(remarks),
            shows=parsed.shows,
            doubt=self._doubt(setting, parsed.doubt),
            notation=parsed.notation,
        )

    def as_labels(self, *notes: str) -> Values:
        """Read `yes`, `YES` and `Yes.` as the commonest of them. Genotypes (Aa, aa) stay apart."""
        genotypes = matches(self.texts, "^[a-zA-Z]/?[a-zA-Z]$").all() and all(
            len(set(text.lower()) - {"/"}) == 1 for text in self.texts.to_pylist()
        )
        keys = self.texts if genotypes else pc.utf8_rtrim(pc.utf8_lower(self.texts), ".")
        groups = keys.dictionary_encode()
        group = np.asarray(groups.indices)
        order = np.argsort(-self.counts, kind="stable")
        commonest = order[np.unique(group[order], return_index=True)[1]]
        if len(commonest) < len(self.texts.unique()):
            notes += ("spellings of one label (Yes, YES, yes.) were read as one",)
        remarks = tuple(self._tell(note, True) for note in notes)
        return Values(self.name, Form.LABEL, self._rows(group), self.texts.take(commonest), remarks)

    def _rows(self, values: np.ndarray) -> Floats:
        return np.append(values, np.nan)[self.codes]

    def _tell(self, what: str, which: Flags | bool) -> Remark:
        if not isinstance(which, np.ndarray):
            return Remark(f"In {self.name}, {what}.", column=self.name)
        lines = self.lines[self._rows(which) == 1]
        examples = ", ".join(f'"{text[:40]}"' for text in self.texts.filter(which)[:3].to_pylist())
        note = f"In {self.name}, {what} ({counted(len(lines), 'rows')})."
        return Remark(note, f"See {examples} on {on_lines(lines)}.", self.name)

    def _doubt(self, setting: str, index: int | None) -> Doubt | None:
        if index is None:
            return None
        has_comma = "," in self.texts[index].as_py()
        return Doubt(setting, has_comma, self.lines[np.argmax(self.codes == index)])
