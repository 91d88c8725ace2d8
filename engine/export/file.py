"""The file of a protected table, and what is said about it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from engine.data.dataset import Dataset
from engine.data.writers import Format, table_bytes
from engine.errors import Refusal
from engine.export.clearance import Clearance, clear
from engine.export.departures import departures
from engine.export.labels import birth_date_warning
from engine.export.note import noise_warning, recipient_note
from engine.study.results import CellResult, ExportResult, Results
from engine.verdict.disclosure import disclosable
from engine.verdict.findings import examine
from engine.verdict.privacy_checks import Mark


@dataclass(frozen=True, eq=False)
class ExportedFile:
    """`table` is the one that was scored, so the scores are those of the very file."""

    results: Results
    dataset: Dataset
    table: pd.DataFrame
    made: ExportResult
    name: str
    format: Format

    @property
    def protected(self) -> CellResult:
        return self.made.protected

    @cached_property
    def clearance(self) -> Clearance:
        """Judge the file, in words that may go to its recipient."""
        results = disclosable(self.results, self.dataset)
        more = departures(self.dataset, self.table, self.made.request)
        if noise := self.protected.facts.get("margin_noise"):
            more.append(noise_warning(self.dataset, len(self.table), float(noise)))
        more += filter(None, [birth_date_warning(self.dataset.schema)])
        return clear(results, self.protected, examine(results, self.protected), more)

    def refuse_failure(self) -> None:
        """Stop a table that fails a privacy check. This is the gate."""
        if not self.clearance.passes:
            failed = (check.sentence for check in self.clearance.checks.marked(Mark.FAIL))
            raise Refusal(" ".join(["The table was not written.", *failed, self.clearance.remedy]))

    @cached_property
    def content(self) -> bytes:
        self.refuse_failure()
        return table_bytes(self.table, self.dataset.schema, self.format)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def note(self) -> str:
        found = self.clearance
        matches = found.checks.known_matches
        remarks = dict.fromkeys([*found.remarks, *([matches.sentence] if matches else [])])
        rows, generator = len(self.table), self.protected.label
        note = recipient_note(self.dataset, rows, generator, found.headline, list(remarks))
        return f"{note}\nFile: {self.name}\nSHA-256: {self.sha256}\n"

    def what_was_done(self) -> list[str]:
        """Say what protection did: in shares, since a report holds no small counts."""
        if (changes := self.protected.replicates[0].making.changes) is None:
            return []
        done = ["No value needed smoothing or capping."]
        if changes.values_smoothed:
            share = _share(changes.values_smoothed, self.table.size)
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
