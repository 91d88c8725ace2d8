"""The file of a protected table, and what is said about it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from engine.data.courses import PATIENT
from engine.data.dataset import Dataset
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.export.clearance import Clearance, clear
from engine.export.departures import departures
from engine.export.gate import OWN_ROWS
from engine.export.labels import birth_date_warning
from engine.export.note import cohort_advice, courses_advice, recipient_note
from engine.export.parts import Parts
from engine.methods.tilting import Support, support
from engine.protection.standard_errors import standard_error_advice
from engine.study.results import CellResult, ExportResult, Results
from engine.verdict.disclosure import disclosable
from engine.verdict.privacy_checks import Check, Mark


@dataclass(frozen=True, eq=False)
class ExportedFile:
    """`table` is the one that was scored. `results` and `dataset` are the run's, with its split."""

    results: Results
    dataset: Dataset
    table: pd.DataFrame
    made: ExportResult
    name: str
    format: Format
    is_plain: bool = False
    """Whether it is written in the usual form, and not spelled as the real file is."""

    @property
    def protected(self) -> CellResult:
        return self.made.protected

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.results, self.made)

    @property
    def own(self) -> Results:
        return self.parts.own

    @property
    def tested(self) -> CellResult:
        return self.parts.tested

    @property
    def tested_name(self) -> str:
        return "the rehearsal" if self.parts.is_rehearsed else "the exported file"

    @cached_property
    def learnt(self) -> Dataset:
        """Give the dataset whose training rows the file's generator saw."""
        return self.protected.cell.seen(self.dataset)

    @cached_property
    def support(self) -> Support | None:
        """Weight the real rows to be the file's cohort, where that was changed."""
        cohort = self.made.request.cohort
        return support(self.learnt, cohort) if cohort else None

    @cached_property
    def clearance(self) -> Clearance:
        """Judge the file, in words that may go to its recipient."""
        if self.parts.error or any(table.awaited for table in self.parts.tables):
            raise Refusal(self.parts.error or "This export is still being made and checked.")
        results = disclosable(self.results, self.dataset)
        own = disclosable(self.own, self.learnt) if self.parts.is_rehearsed else results
        more = departures(self.learnt, self.table, self.made.request)
        more += filter(None, [birth_date_warning(self.dataset.schema)])
        return clear(results, own, self.parts, more)

    def is_rehearsals(self, check: Check) -> bool:
        return self.parts.is_rehearsed and check.title != OWN_ROWS

    def refuse_failure(self) -> None:
        """Stop a table that fails a privacy check. This is the gate."""
        if not self.clearance.passes:
            failed = (check.sentence for check in self.clearance.checks.marked(Mark.FAIL))
            raise Refusal(" ".join(["The table was not written.", *failed, self.clearance.remedy]))

    @cached_property
    def content(self) -> bytes:
        self.refuse_failure()
        return table_bytes(self.table, self.dataset.schema, self.format, self.is_plain)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def note(self) -> str:
        found = self.clearance
        matches = found.checks.known_matches
        said = [found.basis, *found.remarks, matches.sentence if matches else ""]
        rows, generator = len(self.table), self.protected.label
        remarks = list(dict.fromkeys(filter(None, said)))
        note = recipient_note(self.learnt, rows, generator, self._advice(), found.headline, remarks)
        return f"{note}\nFile: {self.name}\nSHA-256: {self.sha256}\n"

    def _advice(self) -> list[str]:
        made, rows, real = self.protected, len(self.table), len(self.learnt.train)
        noise = float(made.facts.get("margin_noise") or 0)
        if self.support:
            patients = self.table[PATIENT].nunique() if PATIENT in self.table else rows
            return cohort_advice(patients, self.support.patients, noise)
        if PATIENT in self.table:
            return courses_advice(rows, real, noise)
        analysis = self.dataset.schema.analysis
        return standard_error_advice(made.cell.generator, made.facts, analysis, rows, real)

    def what_was_done(self) -> list[str]:
        """Say what protection did: in shares, since a report holds no small counts."""
        if (changes := self.protected.replicates[0].making.changes) is None:
            return []
        done = ["No value needed smoothing or capping."]
        if changes.values_smoothed:
            share = _share(changes.values_smoothed, len(self.table) * len(self.dataset.schema.used))
            done = [f"{share} of the values were smoothed or capped: they pointed to few patients."]
        for count, cause in (
            (changes.rows_breaking_rules, "broke a rule that every real row obeys"),
            (changes.rows_matching_patients, "matched one patient"),
        ):
            if count:
                share = _share(count, changes.rows)
                done.append(f"{share} of the rows were replaced: they {cause}.")
        if changes.rows_of_rare_classes:
            # Their share would be that of the few patients.
            done.append("Rows with a class that few patients have were replaced.")
        if changes.matches_are_common:
            done.append(
                "Rows of this table often match a patient by chance. None was replaced for that, "
                "since the gaps would show which rows are real."
            )
        return done


def _share(count: int, total: int) -> str:
    return f"{count / total:.0%}" if count >= total / 100 else "Under 1%"
