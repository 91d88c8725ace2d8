"""The tables behind one export, and which scores belong to which."""

from dataclasses import dataclass, replace
from functools import cached_property

from engine.generators.protocol import Value
from engine.study.cells import ALL_PATIENTS, Cell
from engine.study.plan import needs_test_rows
from engine.study.results import CellResult, ExportResult, Results

PAIRED = ("known_matches",)
"""The file has these too, but only the rehearsal's can be read beside what chance gives."""


@dataclass(frozen=True, eq=False)
class Parts:
    """A file from all the patients leaves none to test it on, so a rehearsal stands in for that."""

    results: Results
    made: ExportResult

    @property
    def file(self) -> CellResult:
        return self.made.protected

    @property
    def is_rehearsed(self) -> bool:
        return self.file.cell.part is not None

    @cached_property
    def tested(self) -> CellResult:
        """Give what the test rows judged: the rehearsal or, without one, the file."""
        return self._result(self.file.cell.tested)

    @cached_property
    def own(self) -> Results:
        """Give the results with the rows that the file learnt from as the real ones."""
        if not self.is_rehearsed:
            return self.results
        results, real = self.results, self._result(ALL_PATIENTS)
        rows = results.train_rows + results.test_rows
        return replace(results, real=real, others=[self.file], train_rows=rows, test_rows=0)

    @property
    def tables(self) -> list[CellResult]:
        """List the cells that are this export's alone."""
        return list(dict.fromkeys([self.file, self.tested, self.made.untouched]))

    @property
    def rows(self) -> int:
        return self.made.request.rows or self.own.train_rows

    @property
    def is_awaited(self) -> bool:
        return any(one.awaited for one in (*self.tables, self.own.real, self.results.real))

    @property
    def error(self) -> str:
        """Say why there is no file. Empty if nothing failed."""
        if self.file.errors:
            return " ".join(self.file.errors.values())
        reasons = " ".join((self.tested.errors or self.made.untouched.errors).values())
        if reasons and self.is_rehearsed:
            return f"In the rehearsal, with fewer patients and rows in proportion: {reasons}"
        return reasons

    @property
    def named(self) -> list[tuple[str, CellResult]]:
        """Name the tables, for the lines of a table of scores."""
        before = "before the change" if self.made.request.cohort else "before protection"
        if not self.is_rehearsed:
            return [("this file", self.file), (before, self.made.untouched)]
        rehearsed = [("rehearsal", self.tested), (f"rehearsal, {before}", self.made.untouched)]
        return [("this file", self.file), *rehearsed]

    @property
    def basis(self) -> str:
        """Say which checks and scores are the file's, and which the rehearsal's."""
        if not self.is_rehearsed:
            return ""
        return (
            "This file learnt from all the patients, so none was left to test it on. Prediction, "
            "pMSE and the checks that need unseen patients are those of a rehearsal: the same "
            "export, made from the training patients and tested on the rest. The matches with "
            "patients, the correlations, the rules and the analysis are the file's own."
        )

    def record(self) -> tuple[dict[str, Value], list[str]]:
        """Give the file's scores, with the rehearsal's where it has none, and the keys of those."""
        (own,) = self.own.records([self.file])
        if not self.is_rehearsed:
            return own, []
        (rehearsed,) = self.results.records([self.tested])
        taken = {
            name: value
            for name, value in rehearsed.items()
            if own.get(name) is None or name in PAIRED
            if name not in self.tested.facts
        }
        return own | taken, [name for name, value in taken.items() if value is not None]

    def unseen(self) -> CellResult:
        """Give the rehearsal, with only the scores that the file cannot have."""
        replicates = [
            replace(one, scores={f: s for f, s in one.scores.items() if needs_test_rows(f)})
            for one in self.tested.replicates
        ]
        return replace(self.tested, replicates=replicates)

    def _result(self, cell: Cell) -> CellResult:
        lost = CellResult(cell, errors={cell.generator: "It was cancelled. Ask for it again."})
        return next((one for one in self.results.others if one.cell == cell), lost)
