"""A synthetic table that is ready to be used or saved."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from engine.api.comparison import Comparison
from engine.api.frames import to_frame
from engine.api.outputs import check_apart, check_output, write_output
from engine.data.writers import Format, format_of, table_bytes
from engine.errors import Refusal
from engine.export.file import ExportedFile
from engine.export.following import HEADINGS, following
from engine.export.parts import Parts
from engine.generators.protocol import Value

__all__ = ["HEADINGS", "UNPROTECTED", "Export", "Parts", "following", "note_path"]

UNPROTECTED = (
    "They are unprotected and their privacy was not measured: they may hold real patients' values."
)


@dataclass(eq=False, repr=False)
class Export:
    comparison: Comparison
    file: ExportedFile | None
    """With the verdict on it. None for a raw table, which is neither protected nor checked."""
    frame: pd.DataFrame | None = None
    """The real table, if it was given as one."""
    _saved: list[Path] = field(default_factory=list, init=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Give the rows, with the dtypes of the DataFrame that they were made from."""
        return to_frame(self._rows, self.comparison.results.schema, self.frame)

    @property
    def note(self) -> str:
        """Give what its recipient must know."""
        return self.file.note if self.file else f"These rows are synthetic. {UNPROTECTED}\n"

    @property
    def scores(self) -> pd.DataFrame:
        """Give the table's scores as one row. Those named in `rehearsed` are its rehearsal's."""
        return pd.DataFrame(self._records)

    @property
    def rehearsed(self) -> list[str]:
        """Name the scores that need unseen patients, where the table learnt from them all."""
        return self.file.parts.record()[1] if self.file else []

    @property
    def following(self) -> pd.DataFrame:
        """Show how a changed cohort's columns, outcome and analysis follow. Otherwise empty."""
        return pd.DataFrame(self._following)

    @property
    def rows(self) -> int:
        return len(self._rows)

    def save(self, path: str | Path, *, plain: bool = False) -> None:
        """Write the table, in the format of the path's ending, and its note beside it.

        In the real file's format it is spelled as that is, unless it is to be `plain`.
        """
        path = check_output(path, self.comparison.inputs)
        form, beside = format_of(path), check_output(note_path(path), self.comparison.inputs)
        check_apart([path, beside])
        write_output(path, self._content(path.name, form, plain))
        # A raw table needs no note, but an earlier table's would vouch for it.
        if self.file or beside.exists():
            write_output(beside, self.note.encode())
        self._saved = [path.absolute(), beside.absolute()]

    def report(self, path: str | Path | None = None) -> str:
        """Render the report on this file as HTML, and write it to `path` if one is given."""
        if self.file is None:
            raise Refusal("A raw table is not checked, so it has no report.")
        if path:
            check_apart([check_output(path, ()), *self._saved])
        return self.comparison.report(path, self.file)

    def summary(self) -> dict[str, object]:
        """Give what `generate --json` prints."""
        file, told = self.file, {"rows": self.rows, "note": self.note, "scores": self._records[0]}
        if file is None:
            return {"protected": False, **told}
        found = file.clearance
        return {
            "protected": found.is_checked,
            "verdict": found.headline,
            "finding": found.finding,
            "checks": [
                asdict(check) | {"of": "rehearsal" if file.is_rehearsals(check) else "file"}
                for check in found.checks.all
            ],
            "warnings": [*found.faults, *found.warnings],
            "sha256": file.sha256,
            **told,
            "rehearsed": self.rehearsed,
            "following": self._following,
            "effective_patients": file.support and file.support.patients,
        }

    def _content(self, name: str, form: Format, plain: bool) -> bytes:
        if self.file is None:
            return table_bytes(self._rows, self.comparison.results.schema, form, plain)
        if (name, form, plain) != (self.file.name, self.file.format, self.file.is_plain):
            self.file = replace(self.file, name=name, format=form, is_plain=plain)
        return self.file.content

    @property
    def _rows(self) -> pd.DataFrame:
        if self.file is None:
            return self.comparison.table(self.comparison.results.cells[0])
        self.file.refuse_failure()
        return self.file.table

    @property
    def _following(self) -> list[dict[str, object]]:
        lines = following(self.file) if self.file else []
        return [{k: v for k, v in asdict(line).items() if k != "texts"} for line in lines]

    @property
    def _records(self) -> list[dict[str, Value]]:
        return [self.file.parts.record()[0]] if self.file else self.comparison.results.records()

    def __repr__(self) -> str:
        said = self.file.clearance.headline if self.file else UNPROTECTED
        return f"<Export of {self.rows:,} rows: {said}>"

    def _repr_html_(self) -> str:
        from engine.figures import export_tables, tables

        card = f"<p>{self.note}</p>"
        if self.file:
            card = str(export_tables.clearance_card(self.file.clearance))
            card += str(export_tables.following_table(self.file)) if self.file.support else ""
        return f"<style>{tables.stylesheet()}</style>{card}{self.table.head().to_html()}"


def note_path(path: Path) -> Path:
    return Path(f"{path}.note.txt")
